// The series: a zoomable chart, and an overview of the whole below it.

import { ask } from "./api.js";
import { byId, clamp, colour, follow, scale } from "./dom.js";

const FEWEST_STEPS = 8;
const LEAST_DRAG = 4;
const AXIS_FONT = "12px system-ui, sans-serif";

export class Chart {
  matches = [];
  examples = [];
  hovered = null;

  constructor(onPick) {
    this.onPick = onPick;
    this.holder = byId("chart");
    this.overview = byId("overview");
    this.holder.addEventListener("keydown", (event) => this.#key(event));
    this.overview.addEventListener("pointerdown", (event) => this.#pressOverview(event));
    byId("zoom-in").onclick = () => this.zoom(1 / 2);
    byId("zoom-out").onclick = () => this.zoom(2);
    byId("zoom-all").onclick = () => this.zoom(Infinity);
    byId("use-view").onclick = () => onPick(...this.range);
    new ResizeObserver(() => this.#resize()).observe(this.holder);
  }

  /** `source` is `{column, key}`. False if another was asked for meanwhile. */
  async open(source) {
    const about = await ask("series", source);
    if (!about) return false;
    const [start, stop] = about.extent;
    const whole = await ask("line", { ...source, start, stop, pixels: this.#pixels }, "general", "whole");
    if (!whole) return false;
    const kept = this.source?.key === source.key ? this.range : about.extent;
    Object.assign(this, { source, about, whole });
    this.plot?.destroy();
    this.plot = new uPlot(this.#options(), [whole.x, whole.y], this.holder);
    this.plot.over.addEventListener("pointerdown", (event) => event.button || this.#press(event));
    this.plot.over.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    this.plot.over.addEventListener("dblclick", () => this.zoom(Infinity));
    this.show(...kept);
    return true;
  }

  show(start, stop) {
    const [first, last] = this.about.extent;
    const width = Math.min(Math.max(stop - start, FEWEST_STEPS * this.about.step), last - first);
    const from = clamp((start + stop - width) / 2, first, last - width);
    this.range = [from, from + width];
    this.holder.dataset.range = this.range;
    this.plot.setScale("x", { min: from, max: from + width });
    this.#fetchDetail();
  }

  zoom(factor, around = (this.range[0] + this.range[1]) / 2) {
    if (factor === Infinity) this.show(...this.about.extent);
    else this.show(...this.range.map((end) => around + factor * (end - around)));
  }

  redraw(marks = {}) {
    Object.assign(this, marks);
    this.plot?.redraw(false, true);
  }

  get #pixels() {
    return Math.round(this.holder.clientWidth * devicePixelRatio);
  }

  #resize() {
    if (!this.plot) return;
    this.plot.setSize({ width: this.holder.clientWidth, height: this.holder.clientHeight });
    this.#fetchDetail();
  }

  /** One request at a time. Until it is answered, the coarse line of the whole fills in. */
  async #fetchDetail() {
    if (this.isFetching) return;
    this.isFetching = true;
    const { range, source, whole } = this;
    const line = await ask("line", { ...source, start: range[0], stop: range[1], pixels: this.#pixels });
    this.isFetching = false;
    if (line && source === this.source) {
      const before = whole.x.findIndex((x) => x >= line.x[0]);
      const after = whole.x.findLastIndex((x) => x <= line.x.at(-1)) + 1;
      const joined = (axis) => [...whole[axis].slice(0, before), ...line[axis], ...whole[axis].slice(after)];
      this.plot.batch(() => {
        this.plot.setData([joined("x"), joined("y")], false);
        this.plot.setScale("x", { min: this.range[0], max: this.range[1] });
      });
    }
    if (range !== this.range) this.#fetchDetail();
  }

  #dateAt(seconds) {
    return uPlot.tzDate(new Date((seconds + this.about.offset) * 1000), this.about.zone ?? "Etc/UTC");
  }

  #options() {
    const axis = {
      font: AXIS_FONT,
      stroke: () => colour("muted"),
      grid: { stroke: () => colour("grid"), width: 1 },
      ticks: { show: false },
    };
    const number = (value) => value.toLocaleString("en", { maximumSignificantDigits: 7 });
    const day = this.about.step >= 86_400 ? "" : " {HH}:{mm}:{ss}" + (this.about.step < 1 ? ".{fff}" : "");
    const date = uPlot.fmtDate(`{YYYY}-{MM}-{DD}${day}`);
    const [DAY, none] = [86_400, null];
    const dated = (tick, template) => [tick, template, "\n{YYYY}-{MM}-{DD}", none, "\n{YYYY}-{MM}-{DD}", none, none, none, 1];
    const dates = [
      [365 * DAY, "{YYYY}", none, none, none, none, none, none, 1],
      [28 * DAY, "{MMM}", "\n{YYYY}", none, none, none, none, none, 1],
      [DAY, "{D} {MMM}", "\n{YYYY}", none, none, none, none, none, 1],
      dated(60, "{HH}:{mm}"),
      dated(1, "{HH}:{mm}:{ss}"),
      dated(0.001, "{mm}:{ss}.{fff}"),
    ];
    return {
      width: this.holder.clientWidth,
      height: this.holder.clientHeight,
      padding: [18, 14, 0, 0],
      legend: { show: false },
      cursor: { y: false, drag: { x: false, y: false }, points: { show: false }, bind: { dblclick: () => null } },
      tzDate: (seconds) => this.#dateAt(seconds),
      scales: { x: { time: this.about.dated } },
      series: [{}, { stroke: () => colour("series"), width: 1, points: { show: false } }],
      axes: [
        { ...axis, size: 38, space: 90, ...(this.about.dated && { values: dates }) },
        {
          ...axis,
          values: (_, ticks) => ticks.map(number),
          size: (_, labels) => 16 + 7 * Math.max(3, ...(labels ?? []).map((label) => label.length)),
        },
      ],
      hooks: {
        draw: [(plot) => { this.#drawMarks(plot); this.#drawOverview(); }],
        setCursor: [({ cursor: { idx }, data: [x, y] }) => {
          const place = () => (this.about.dated ? date(this.#dateAt(x[idx])) : x[idx].toLocaleString("en"));
          byId("readout").textContent = y[idx] == null ? "" : `${place()}:  ${number(y[idx])}`;
        }],
      },
    };
  }

  #own(spans) {
    return spans.filter((span) => span.key === this.source.key);
  }

  #drawMarks(plot) {
    const { ctx, bbox: { left, top, width, height } } = plot;
    const pixel = devicePixelRatio;
    const extent = (span) => {
      const [from, to] = [span.start, span.stop].map((x) => clamp(plot.valToPos(x, "x", true), left, left + width));
      return [from, Math.max(to - from, 2 * pixel)];
    };
    const visible = (spans) => this.#own(spans).filter((s) => s.stop >= this.range[0] && s.start <= this.range[1]);
    const labelled = [];
    ctx.save();
    Object.assign(ctx, { font: `600 ${11 * pixel}px system-ui, sans-serif`, textAlign: "center", textBaseline: "bottom" });
    for (const match of visible(this.matches)) {
      const [from, size] = extent(match);
      ctx.fillStyle = ctx.strokeStyle = colour("match");
      ctx.globalAlpha = match === this.hovered ? 0.35 : size < 6 * pixel ? 0.3 : 0.12;
      ctx.fillRect(from, top, size, height);
      ctx.globalAlpha = 1;
      if (labelled.every((x) => Math.abs(x - from - size / 2) > 16 * pixel)) {
        labelled.push(from + size / 2);
        ctx.fillText(this.matches.indexOf(match) + 1, from + size / 2, top - 3 * pixel);
      }
      ctx.save();
      ctx.beginPath();
      ctx.rect(from, top, size, height);
      ctx.clip();
      ctx.lineWidth = 1.3 * pixel;
      this.#trace(plot, match, ...plot.data);
      if (size > 120 * pixel) {
        Object.assign(ctx, { strokeStyle: colour("pattern"), lineWidth: 1.6 * pixel });
        ctx.setLineDash([6 * pixel, 4 * pixel]);
        this.#trace(plot, match, match.pattern.x.map((x) => match.start + x * (match.stop - match.start)), match.pattern.y);
      }
      ctx.restore();
    }
    for (const example of visible(this.examples)) {
      const [from, size] = extent(example);
      ctx.fillStyle = colour(example.isCounter ? "bad" : "pattern");
      ctx.fillRect(from, top + height - 5 * pixel, size, 5 * pixel);
    }
    ctx.restore();
  }

  #trace(plot, { start, stop }, xs, ys) {
    plot.ctx.beginPath();
    let draws = false;
    xs.forEach((x, i) => {
      const inside = ys[i] !== null && (xs[i + 1] ?? x) >= start && (xs[i - 1] ?? x) <= stop;
      if (inside) plot.ctx[draws ? "lineTo" : "moveTo"](plot.valToPos(x, "x", true), plot.valToPos(ys[i], "y", true));
      draws = inside;
    });
    plot.ctx.stroke();
  }

  #drawOverview() {
    const canvas = this.overview;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight];
    Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    const ctx = canvas.getContext("2d");
    ctx.scale(devicePixelRatio, devicePixelRatio);
    const [across, up] = [scale(this.about.extent, 0, width), scale(this.whole.y, height - 3, 3)];
    ctx.strokeStyle = colour("series");
    this.whole.x.forEach((x, i) => {
      const y = this.whole.y[i];
      if (y !== null) ctx[this.whole.y[i - 1] === null ? "moveTo" : "lineTo"](across(x), up(y));
    });
    ctx.stroke();
    ctx.fillStyle = ctx.strokeStyle = colour("match");
    for (const { start, stop } of this.#own(this.matches)) {
      ctx.fillRect(across(start), height - 4, Math.max(across(stop) - across(start), 2), 4);
    }
    const [from, to] = (this.range ?? this.about.extent).map(across);
    if (to - from > width - 1) return;
    ctx.strokeRect(from, 0.5, Math.max(to - from, 2), height - 1);
    ctx.globalAlpha = 0.15;
    ctx.fillRect(from, 0, Math.max(to - from, 2), height);
  }

  #press(event) {
    const { plot, range } = this;
    const box = plot.over.getBoundingClientRect();
    const at = (pointer) => clamp(pointer.clientX - box.left, 0, box.width);
    const ends = (pointer) => [at(event), at(pointer)].sort((a, b) => a - b);
    if (event.shiftKey) {
      const shift = (pointer) => ((event.clientX - pointer.clientX) / box.width) * (range[1] - range[0]);
      follow(plot.over, event, (move) => this.show(...range.map((end) => end + shift(move))));
      return;
    }
    follow(plot.over, event, (move) => {
      const [left, right] = ends(move);
      plot.setSelect({ left, width: right - left, top: 0, height: box.height }, false);
    }, (last) => {
      plot.setSelect({ width: 0 }, false);
      const [left, right] = ends(last);
      if (last.type === "pointerup" && right - left >= LEAST_DRAG) this.onPick(plot.posToVal(left, "x"), plot.posToVal(right, "x"));
    });
  }

  /** Dragging the frame pans. Dragging anywhere else chooses a range. */
  #pressOverview(event) {
    const box = this.overview.getBoundingClientRect();
    const [[first, last], range] = [this.about.extent, this.range];
    const at = (pointer) => first + clamp((pointer.clientX - box.left) / box.width, 0, 1) * (last - first);
    const slack = (4 * (last - first)) / box.width;
    const pans = range[1] - range[0] < last - first && at(event) > range[0] - slack && at(event) < range[1] + slack;
    follow(this.overview, event, (move) => {
      if (pans) this.show(...range.map((end) => end + at(move) - at(event)));
      else this.show(...[at(event), at(move)].sort((a, b) => a - b));
    });
  }

  #pan(share) {
    const shift = share * (this.range[1] - this.range[0]);
    this.show(...this.range.map((end) => end + shift));
  }

  #wheel(event) {
    event.preventDefault();
    const box = this.plot.over.getBoundingClientRect();
    const [start, stop] = this.range;
    const pixels = event.deltaMode ? 30 : 1;
    if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) this.#pan((event.deltaX * pixels) / box.width);
    else this.zoom(Math.exp(clamp((event.deltaY * pixels) / 350, -1, 1)), start + ((event.clientX - box.left) / box.width) * (stop - start));
  }

  #key(event) {
    const act = {
      ArrowLeft: () => this.#pan(-0.1),
      ArrowRight: () => this.#pan(0.1),
      ArrowUp: () => this.zoom(2 / 3),
      ArrowDown: () => this.zoom(3 / 2),
      "+": () => this.zoom(2 / 3),
      "-": () => this.zoom(3 / 2),
      0: () => this.zoom(Infinity),
      Enter: () => this.onPick(...this.range),
    }[event.key];
    if (!act || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    act();
  }
}
