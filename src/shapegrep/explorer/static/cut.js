// A histogram of the scores, with a cut that can be dragged. It is on the scale of the log odds.

import { byId, clamp, follow, scale, svg } from "./dom.js";
import { change, state } from "./state.js";

const [HEIGHT, TOP, BOTTOM, SIDE] = [76, 16, 58, 14];
const [LEAST, MOST] = [0.01, 0.999];
const [BAR_PIXELS, TICK_PIXELS] = [12, 36];
const TICKS = [0.05, 0.2, 0.5, 0.7, 0.8, 0.9, 0.95, 0.97, 0.98, 0.99, 0.995, 0.998];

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
      change({ min_score: scoreOf(odds(Number(state.min_score) || this.cut) + step) }, "cut");
    };
    byId("automatic").onclick = () => change({ min_score: "" });
    new ResizeObserver(() => this.#draw()).observe(this.box);
  }

  /** `under` are the scores of the best windows that the answer leaves out. */
  show(answer, under = []) {
    byId("cut").hidden = !answer?.cut;
    if (!answer?.cut) return;
    Object.assign(this, { cut: Number(answer.cut), kept: answer.spans.map((span) => span.score), under });
    byId("automatic").hidden = !state.min_score;
    const whose = answer.is_automatic ? "chosen automatically" : state.min_score ? "as given" : "the name's own";
    const isLowest = !state.min_score && state.patterns.filter((like) => like.length).length > 1;
    byId("cut-text").textContent = `The ${isLowest ? "lowest " : ""}cut is at ${answer.cut}, ${whose}. Drag it to keep more or fewer.`;
    this.box.setAttribute("aria-valuenow", answer.cut);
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
      if (last.type === "pointerup") change({ min_score: cutAt(last) });
      else this.#place(this.cut);
    });
  }
}
