// The series: a zoomable chart with a pane for each column, and an overview of the whole below it.

import { ask } from "./api.js";
import { Clock, logTicks, padded } from "./axes.js";
import { byId, clamp, colour, follow, scale } from "./dom.js";
import { drawMarks } from "./marks.js";

const FEWEST_STEPS = 8;
const LEAST_DRAG = 4;
const [X_TICK_PIXELS, Y_TICK_PIXELS] = [90, 18];
const [AXIS_HEIGHT, AXIS_WIDTH] = [38, 72];
const AXIS_FONT = "12px system-ui, sans-serif";

export class Chart {
  panes = [];
  matches = [];
  cards = []; // The matches whose pattern is known.
  examples = [];
  rejected = [];
  labels = [];
  missed = [];
  falseRanks = new Set();
  hovered = null;
  opened = null; // The promise of the latest `open`.

  /** `onPick` takes the ends of a stretch that is chosen, and `onMove` each new range. */
  constructor({ onPick, onMove }) {
    Object.assign(this, { onPick, onMove });
    this.holder = byId("chart");
    this.overview = byId("overview");
    this.holder.addEventListener("keydown", (event) => this.#key(event));
    this.overview.addEventListener("pointerdown", (event) => this.#pressOverview(event));
    byId("zoom-in").onclick = () => this.zoom(1 / 2);
    byId("zoom-out").onclick = () => this.zoom(2);
    byId("zoom-all").onclick = () => this.zoom(Infinity);
    byId("use-view").onclick = () => this.panes.length && onPick(...this.range);
    new ResizeObserver(() => this.#resize()).observe(this.holder);
  }

  /** False if it failed, or if another was asked for meanwhile. Until it is there, none is shown. */
  async open({ columns, key, log }) {
    const kept = this.key === key && this.range;
    const mine = (this.opening = {});
    for (const { plot } of this.panes.splice(0)) plot.destroy();
    Object.assign(this, { key, range: kept || null });
    this.overview.width = 0;
    byId("readout").textContent = "";
    const panes = await Promise.all(columns.map(async (column, index) => {
      const about = await ask("series", { column, key }, "general", `pane ${index}`);
      if (!about || mine !== this.opening) return null;
      const [start, stop] = about.extent;
      const whole = await ask("line", { column, key, start, stop, pixels: this.#pixels }, "general", `pane ${index}`);
      return whole && { column, index, about, whole, isLog: log && about.is_positive, isLast: index === columns.length - 1 };
    }));
    if (mine !== this.opening || !panes.every(Boolean)) return false;
    Object.assign(this, { panes, about: panes[0].about, clock: new Clock(panes[0].about) });
    this.holder.style.setProperty("--panes", panes.length);
    this.range ??= this.about.extent;
    for (const pane of panes) {
      const plot = (pane.plot = new uPlot(this.#options(pane), [pane.whole.x, pane.whole.y], this.holder));
      plot.over.addEventListener("pointerdown", (event) => event.button || this.#press(plot, event));
      plot.over.addEventListener("wheel", (event) => this.#wheel(plot, event), { passive: false });
      plot.over.addEventListener("dblclick", () => this.zoom(Infinity));
    }
    this.show(...this.range);
    return true;
  }

  show(start, stop) {
    const [first, last] = this.about.extent;
    const width = Math.min(Math.max(stop - start, FEWEST_STEPS * this.about.step), last - first);
    const from = clamp((start + stop - width) / 2, first, last - width);
    this.range = [from, from + width];
    this.holder.dataset.range = this.range;
    this.onMove(width < last - first ? this.range : []);
    for (const pane of this.panes) {
      pane.plot.setScale("x", { min: from, max: from + width });
      this.#fetchDetail(pane);
    }
  }

  zoom(factor, around) {
    if (!this.panes.length) return;
    around ??= (this.range[0] + this.range[1]) / 2;
    if (factor === Infinity) this.show(...this.about.extent);
    else this.show(...this.range.map((end) => around + factor * (end - around)));
  }

  redraw(marks = {}) {
    Object.assign(this, marks);
    for (const { plot } of this.panes) plot?.redraw(false, true);
  }

  get #pixels() {
    return Math.round(this.holder.clientWidth * devicePixelRatio);
  }

  #sizeOf({ isLast }) {
    const height = (this.holder.clientHeight - AXIS_HEIGHT) / this.panes.length;
    return { width: this.holder.clientWidth, height: Math.floor(height) + (isLast ? AXIS_HEIGHT : 0) };
  }

  #resize() {
    for (const pane of this.panes) {
      pane.plot.setSize(this.#sizeOf(pane));
      this.#fetchDetail(pane);
    }
  }

  /** One request at a time. Until it is answered, the coarse line of the whole fills in. */
  async #fetchDetail(pane) {
    if (pane.isFetching) return;
    pane.isFetching = true;
    const [{ range, key }, { column, whole, plot }] = [this, pane];
    const line = await ask("line", { column, key, start: range[0], stop: range[1], pixels: this.#pixels }, "general", `detail ${pane.index}`);
    pane.isFetching = false;
    if (!line || !this.panes.includes(pane)) return;
    const before = whole.x.findIndex((x) => x >= line.x[0]);
    const after = whole.x.findLastIndex((x) => x <= line.x.at(-1)) + 1;
    const joined = (axis) => [...whole[axis].slice(0, before), ...line[axis], ...whole[axis].slice(after)];
    plot.batch(() => {
      plot.setData([joined("x"), joined("y")], false);
      plot.setScale("x", { min: this.range[0], max: this.range[1] });
    });
    if (range !== this.range) this.#fetchDetail(pane);
  }

  #options(pane) {
    const axis = {
      font: AXIS_FONT,
      stroke: () => colour("muted"),
      grid: { stroke: () => colour("grid"), width: 1 },
      ticks: { show: false },
    };
    const number = (value) => value.toLocaleString("en", { maximumSignificantDigits: 7 });
    const ticksOf = (plot) => this.clock.ticks(plot.scales.x.min, plot.scales.x.max, plot.width / X_TICK_PIXELS);
    const dates = { splits: (plot) => ticksOf(plot).instants, values: (plot) => ticksOf(plot).labels };
    const logs = {
      splits: (plot, _, low, high) => logTicks(low, high, plot.bbox.height / devicePixelRatio / Y_TICK_PIXELS),
      filter: (_, ticks) => ticks,
    };
    return {
      ...this.#sizeOf(pane),
      padding: [17, 26, pane.isLast ? 0 : 4, 0],
      legend: { show: false },
      cursor: { y: false, drag: { x: false, y: false }, points: { show: false }, bind: { dblclick: () => null } },
      scales: { x: { time: false }, y: { distr: pane.isLog ? 3 : 1, range: (_, low, high) => padded(low, high, pane.isLog) } },
      series: [{}, { stroke: () => colour("series"), width: 1, points: { show: false } }],
      axes: [
        {
          ...axis,
          space: X_TICK_PIXELS,
          ...(this.about.dated && dates),
          ...(pane.isLast ? { size: AXIS_HEIGHT } : { size: 0, values: () => [] }),
        },
        {
          ...axis,
          // A low pane needs its ticks close together, or it has just one.
          space: this.panes.length > 1 ? 12 : Y_TICK_PIXELS,
          ...(pane.isLog && logs),
          values: (_, ticks) => ticks.map((tick) => (tick === null ? "" : number(tick))),
          // Panes line up only if their axes are equally wide.
          size: (_, labels) => (this.panes.length > 1 ? AXIS_WIDTH : 16 + 7 * Math.max(3, ...(labels ?? []).map((label) => label.length))),
        },
      ],
      hooks: {
        draw: [(plot) => { drawMarks(plot, pane, this); if (!pane.index) this.#drawOverview(pane.whole); }],
        setCursor: [({ cursor: { idx }, data: [x, y] }) => {
          const place = () => (this.about.dated ? this.clock.written(x[idx]) : x[idx].toLocaleString("en", { maximumSignificantDigits: 15 }));
          byId("readout").textContent = y[idx] == null ? "" : `${place()}:  ${number(y[idx])}`;
        }],
      },
    };
  }

  #own(spans) {
    return spans.filter((span) => span.key === this.key);
  }

  #drawOverview(whole) {
    const canvas = this.overview;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight];
    Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    const ctx = canvas.getContext("2d");
    ctx.scale(devicePixelRatio, devicePixelRatio);
    const [across, up] = [scale(this.about.extent, 0, width), scale(whole.y, height - 3, 3)];
    ctx.strokeStyle = colour("series");
    whole.x.forEach((x, i) => {
      const y = whole.y[i];
      if (y !== null) ctx[whole.y[i - 1] === null ? "moveTo" : "lineTo"](across(x), up(y));
    });
    ctx.stroke();
    const mark = (spans, colourName, top) => {
      ctx.fillStyle = colour(colourName);
      for (const { start, stop } of this.#own(spans)) ctx.fillRect(across(start), top, Math.max(across(stop) - across(start), 2), 4);
    };
    for (const of of new Set(this.matches.map((match) => match.of))) {
      mark(this.matches.filter((match) => match.of === of), `of-${of}`, height - 4);
    }
    mark(this.missed, "bad", 0);
    ctx.fillStyle = ctx.strokeStyle = colour("match");
    const [from, to] = (this.range ?? this.about.extent).map(across);
    if (to - from > width - 1) return;
    ctx.strokeRect(from, 0.5, Math.max(to - from, 2), height - 1);
    ctx.globalAlpha = 0.15;
    ctx.fillRect(from, 0, Math.max(to - from, 2), height);
  }

  #press(plot, event) {
    const { range } = this;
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
    if (!this.panes.length) return;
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

  #wheel(plot, event) {
    event.preventDefault();
    const box = plot.over.getBoundingClientRect();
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
    if (!act || !this.panes.length || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    act();
  }
}
