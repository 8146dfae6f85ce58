// A histogram of the chosen pattern's scores, with a cut that can be dragged. It is on the scale of the log odds.

import { byId, clamp, follow, scale, svg } from "./dom.js";
import { changePattern, nameOf } from "./edits.js";
import { activePattern, state } from "./state.js";

const [HEIGHT, TOP, BOTTOM, SIDE] = [76, 16, 58, 14];
const [LEAST, MOST] = [0.01, 0.999];
const [BAR_PIXELS, TICK_PIXELS] = [12, 36];
const TICKS = [0.05, 0.2, 0.5, 0.7, 0.8, 0.9, 0.95, 0.97, 0.98, 0.99, 0.995, 0.998];
const SOURCES = { automatic: "chosen automatically", answers: "by your answers", given: "as you set it", own: "the pattern's own" };

const odds = (score) => -Math.log(1 / clamp(score, LEAST, MOST) - 1);
const scoreOf = (place) => clamp(1 / (1 + Math.exp(-place)), LEAST, MOST).toFixed(4);

export class Cut {
  constructor() {
    this.box = byId("scores");
    this.box.onpointerdown = (event) => event.button || this.#press(event);
    this.box.onkeydown = (event) => {
      const step = { ArrowLeft: -0.1, ArrowDown: -0.1, ArrowRight: 0.1, ArrowUp: 0.1 }[event.key];
      if (!step) return;
      event.preventDefault();
      changePattern({ min_score: scoreOf(odds(Number(activePattern().min_score) || this.cut) + step) }, "cut");
    };
    byId("automatic").onclick = () => changePattern({ min_score: "" });
    new ResizeObserver(() => this.#draw()).observe(this.box);
  }

  /** `standing` is the pattern's part of a result, and `under` are the best windows that it leaves out. */
  show(standing, matches, under = []) {
    byId("cut").hidden = !standing?.cut;
    if (!standing?.cut) return;
    this.cut = Number(standing.cut);
    this.kept = matches.filter((match) => match.of === standing.number).map((match) => match.score);
    this.under = under.map((window) => window.score);
    byId("cut").className = `panel of-${standing.number}`;
    byId("automatic").hidden = standing.cut_source !== "given";
    const subject = state.patterns.length > 1 ? `The cut of ${nameOf(activePattern())}` : "The cut";
    byId("cut-text").textContent = `${subject} is at ${standing.cut}, ${SOURCES[standing.cut_source]}. Drag it to keep more or fewer.`;
    this.box.setAttribute("aria-valuenow", standing.cut);
    this.#draw();
  }

  #draw() {
    const width = this.box.clientWidth;
    if (!this.kept || !width) return;
    const { low, high } = scale([...this.kept, ...this.under, this.cut].map(odds), 0, 1);
    this.across = scale([low - 0.4, high + 0.4], SIDE, width - SIDE);
    const at = this.across(odds(this.cut));
    const bars = new Map();
    for (const [side, scores] of [["under", this.under], ["kept", this.kept]]) {
      for (const score of scores) {
        const place = `${side} ${Math.floor((this.across(odds(score)) - at) / BAR_PIXELS)}`;
        bars.set(place, (bars.get(place) ?? 0) + 1);
      }
    }
    const most = Math.log1p(Math.max(...bars.values(), 3));
    const rects = [...bars].map(([place, count]) => {
      const [side, bar] = place.split(" ");
      const height = ((BOTTOM - TOP) * Math.log1p(count)) / most;
      return svg("rect", { class: side, x: at + bar * BAR_PIXELS + 0.5, y: BOTTOM - height, width: BAR_PIXELS - 1, height },
        svg("title", {}, `${count} window${count === 1 ? "" : "s"}`));
    });
    let free = SIDE;
    const hasRoom = (x) => x >= free && x <= width - SIDE && (free = x + TICK_PIXELS);
    const ticks = TICKS.filter((tick) => hasRoom(this.across(odds(tick))))
      .map((tick) => svg("text", { x: this.across(odds(tick)), y: HEIGHT - 4, "text-anchor": "middle" }, String(tick)));
    this.label = svg("text", { x: 9, y: 12 });
    this.handle = svg("g", { class: "handle" }, svg("path", { d: `M0 8V${BOTTOM}` }), svg("circle", { cy: 8, r: 5 }), this.label);
    this.box.replaceChildren(svg("path", { class: "axis", d: `M${SIDE} ${BOTTOM}H${width - SIDE}` }), ...rects, ...ticks, this.handle);
    this.#place(this.cut);
  }

  #place(cut) {
    this.handle.setAttribute("transform", `translate(${this.across(odds(cut))})`);
    this.label.textContent = `keeps ${[...this.kept, ...this.under].filter((score) => score >= cut).length.toLocaleString("en")}`;
    if (cut < Math.min(this.cut, ...this.under)) this.label.textContent += " or more";
    if (cut === this.cut) this.label.textContent = `keeps ${this.kept.length.toLocaleString("en")}`;
  }

  #press(event) {
    const box = this.box.getBoundingClientRect();
    const { low, high } = this.across;
    const cutAt = ({ clientX }) => scoreOf(low + clamp((clientX - box.left - SIDE) / (box.width - 2 * SIDE), 0, 1) * (high - low));
    this.#place(Number(cutAt(event)));
    follow(this.box, event, (move) => this.#place(Number(cutAt(move))), (last) => {
      if (last.type === "pointerup") changePattern({ min_score: cutAt(last) });
      else this.#place(this.cut);
    });
  }
}
