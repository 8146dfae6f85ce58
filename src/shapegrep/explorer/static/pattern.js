// What is being sought: sketches, named patterns or stretches of the data, and counter-examples.

import { ask, forget } from "./api.js";
import { byId, html, thumbnail } from "./dom.js";
import { SketchBox, filling } from "./sketch.js";
import { change, hasPattern, isStretch, state } from "./state.js";

const MOST_PATTERNS = 6;
const CATALOGUE_COLUMNS = 4;
const SETTINGS = { shortest: "", longest: "", min_score: "", rules: "" };

const withLike = (like) => ({ patterns: state.patterns.with(state.active, like) });

/** Starts again from some members. The last pattern's settings go with it, unless others share them. */
export function startFrom(like, settings = {}, kind = null) {
  const isAlone = state.patterns.every((one, number) => number === state.active || !one.length);
  change({ ...withLike(like), ...(isAlone && hasPattern() && { ...SETTINGS, unlike: [] }), ...settings }, kind);
}

/** Takes a match as an example or a counter-example. The scores change, so the cut is chosen anew. */
export function answerFor({ key, start, stop, of }, isRight) {
  const others = (members) => members.filter((m) => !(m.key === key && m.start === start && m.stop === stop));
  const [patterns, unlike] = [state.patterns.map(others), others(state.unlike)];
  (isRight ? patterns[of ?? patterns.findIndex((_, n) => state.patterns[n].length)] : unlike).push({ key, start, stop });
  if (patterns.some((like) => like.length)) change({ patterns, unlike, min_score: "" });
}

export class Pattern {
  constructor(catalogue) {
    this.catalogue = new Map(catalogue.map((entry) => [entry.name, entry]));
    this.box = new SketchBox((points, kind) => this.#edit(points, kind), (points, kind) => startFrom([{ points }], {}, kind));
    byId("flip").onclick = () => {
      const points = this.box.points.map(({ x, y }) => ({ x, y: Math.round(1000 - 10 * y) / 10 }));
      change(withLike(state.patterns[state.active].with(0, { points })));
    };
    byId("clear").onclick = () => this.#clear();
    byId("add-pattern").onclick = () => change({ patterns: [...state.patterns, []], active: state.patterns.length });
    this.#showCatalogue();
  }

  show = () => {
    const [first] = state.patterns[state.active];
    byId("clear").disabled = !first && state.patterns.length === 1;
    byId("flip").disabled = !first || isStretch(first);
    byId("add-pattern").disabled = state.patterns.length >= MOST_PATTERNS || state.patterns.some((like) => !like.length);
    for (const button of byId("catalogue").children) button.setAttribute("aria-pressed", button.value === first?.name);
    byId("patterns").replaceChildren(...(state.patterns.length > 1 ? state.patterns : []).map((like, number) => html("button", {
      type: "button", class: `chip of-${number}`, "aria-pressed": number === state.active, onclick: () => change({ active: number }),
    }, like[0]?.name ?? `Pattern ${number + 1}`)));
    this.#showFirst(first);
    this.#showNamed(this.catalogue.get(first?.name));
    this.showMembers();
  };

  /** `texts` are the server's names for the members. */
  showMembers(texts = {}) {
    const like = state.patterns[state.active];
    const row = (member, side, given, remove) => {
      const text = member.name ?? (member.points ? "your sketch" : given ?? "a stretch of the data");
      return html("li", {},
        html("b", { class: side }, side === "like" ? "Like" : "Not"),
        html("span", { title: text }, text.replace(/(\d+)\.\.(\d+)rows$/, "rows $1..$2").replace("..", " to ").replace(/T(\d\d:\d\d)(:00(?!\.))?/g, " $1")),
        html("button", { class: "quiet", type: "button", "aria-label": `Remove ${text}`, onclick: remove }, "×"));
    };
    byId("members").replaceChildren(
      ...like.map((member, i) => row(member, "like", texts.like?.[state.active]?.[i],
        () => (like.length > 1 ? change(withLike(like.toSpliced(i, 1))) : this.#clear()))),
      ...state.unlike.map((member, i) => row(member, "unlike", texts.unlike?.[i], () => change({ unlike: state.unlike.toSpliced(i, 1) }))));
  }

  #clear() {
    if (state.patterns.length > 1) change({ patterns: state.patterns.toSpliced(state.active, 1) });
    else startFrom([]);
  }

  /** A name that is edited is a sketch. If it is alone, its settings move into the fields. */
  #edit(points, kind) {
    const like = state.patterns[state.active];
    const named = state.patterns.length === 1 && this.catalogue.get(like[0]?.name);
    const settings = {};
    if (named) {
      const hasSamePoints = named.points.length === points.length; // Rules count them.
      settings.rules = [...(hasSamePoints ? named.rules : []), state.rules].filter(Boolean).join("\n");
      settings.min_score = state.min_score || String(named.min_score ?? "");
      const [, shortest, longest, unit] = /^([\d.]+)\.\.([\d.]+)(\D+)$/.exec(named.duration ?? "") ?? [];
      if (unit && !state.shortest && !state.longest) Object.assign(settings, { shortest: shortest + unit, longest: longest + unit });
    }
    change({ ...withLike(like.with(0, { points })), ...settings }, kind);
  }

  async #showFirst(first) {
    const shown = JSON.stringify([first, first && isStretch(first) && state.columns[0]]);
    if (shown === this.shown) return;
    this.shown = shown;
    forget("example");
    this.box.show(first?.points ?? (first?.name ? filling(this.catalogue.get(first.name).points) : []));
    if (!first || !isStretch(first)) return;
    const line = await ask("line", { column: state.columns[0], ...first, pixels: 300 }, "pattern", "example");
    if (!line) return;
    // The line reaches a sample beyond each end, which may lie across a gap.
    this.box.showExample(line.x.map((x, i) => ({ x, y: line.y[i] })).filter(({ x }) => x >= first.start && x <= first.stop));
  }

  #showNamed(named) {
    byId("named").hidden = !named;
    if (!named) return;
    const { description, min_score: least, duration, rules } = named;
    const facts = [least && `scores of ${least} or more`, duration && `lengths of ${duration.replace("steps", " steps")}`,
      `${rules.length || "no"} rule${rules.length === 1 ? "" : "s"}`];
    byId("named-summary").textContent = `${description ? `${description}. ` : ""}It has ${facts.filter(Boolean).join(", ")}.`;
    byId("named-rules").replaceChildren(...rules.map((rule) => html("li", {}, html("code", {}, rule))));
  }

  /** One stop for Tab, with arrows inside. */
  #showCatalogue() {
    const buttons = [...this.catalogue.values()].map(({ name, description, points }, index) => html("button", {
      type: "button", tabindex: index ? -1 : 0, value: name, "aria-label": name, title: description,
      onclick: () => startFrom([{ name }]),
    }, thumbnail([["shape", { x: points.map((p) => p.x), y: points.map((p) => p.y) }]]), html("span", {}, name.replaceAll("-", " "))));
    byId("catalogue").replaceChildren(...buttons);
    byId("catalogue").onkeydown = (event) => {
      const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -CATALOGUE_COLUMNS, ArrowDown: CATALOGUE_COLUMNS }[event.key];
      const next = buttons[buttons.indexOf(event.target) + step];
      if (!next) return;
      event.preventDefault();
      for (const button of buttons) button.tabIndex = button === next ? 0 : -1;
      next.focus();
    };
  }
}
