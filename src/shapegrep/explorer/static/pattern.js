// The panel of what is being sought: the list of patterns, and the chosen one's shape and members.

import { ask, forget } from "./api.js";
import { byId, counted, html } from "./dom.js";
import { addPattern, addPoint, flip, movePoints, nameOf, removePattern, removePoint, startFrom } from "./edits.js";
import { savedPattern } from "./files.js";
import { SketchBox } from "./sketch.js";
import { activePattern, change, isSame, isStretch, state } from "./state.js";
import { filling } from "./stroke.js";
import { MOST_PATTERNS } from "./tidying.js";

const HELP = {
  empty: "Draw a shape here.",
  points: "Drag a point, or double-click to remove it. Click the line to add one.",
  example: "An example from the data. Drag across the series to add one that was missed.",
  saved: "A saved pattern. Answer about its matches to refine it.",
  sequence: "A sequence has no one shape. Each match shows its parts.",
};

export class Pattern {
  #rows = new Map(); // The row of each pattern, by its number.
  #shown = null; // What the box was last asked to show.

  constructor(catalogue) {
    this.catalogue = new Map(catalogue.map((entry) => [entry.name, entry]));
    const entry = () => this.catalogue.get(activePattern().like[0]?.name);
    this.box = new SketchBox({
      onMove: (points, kind) => movePoints(points, entry(), kind),
      onAdd: (points, index) => addPoint(points, entry(), index),
      onRemove: (points, index) => removePoint(points, entry(), index),
      onDraw: (points, kind) => startFrom([{ points }], {}, kind),
    });
    byId("flip").onclick = () => flip(this.box.points, entry());
    byId("clear").onclick = removePattern;
    byId("add-pattern").onclick = addPattern;
    // A sequence is searched once it is whole, as most of what is typed on the way is an error.
    byId("sequence").onchange = () => {
      const sequence = byId("sequence").value.trim();
      startFrom(sequence ? [{ sequence }] : []);
    };
  }

  show = () => {
    const pattern = activePattern();
    const [first] = pattern.like;
    const hasFields = ["name", "shortest", "longest", "rules"].some((field) => pattern[field]);
    byId("clear").disabled = !first && !hasFields && state.patterns.length === 1;
    byId("flip").disabled = !(first?.points || first?.name);
    byId("add-pattern").disabled = state.patterns.length >= MOST_PATTERNS || state.patterns.some(({ like }) => !like.length);
    this.#showRows();
    this.#showFirst(first);
  };

  /** Puts each pattern's number of matches beside its name. */
  showCounts(result) {
    for (const [number, { count }] of this.#rows) {
      count.textContent = result?.patterns.find((pattern) => pattern.number === number)?.count.toLocaleString("en") ?? "";
    }
  }

  /** The rows are built again only when patterns come or go, so that typing in one keeps its focus. */
  #showRows() {
    const numbers = state.patterns.map((pattern) => pattern.number);
    if (!isSame(numbers, [...this.#rows.keys()])) {
      this.#rows = new Map(numbers.map((number) => [number, this.#rows.get(number) ?? newRow(number)]));
      byId("patterns").replaceChildren(...[...this.#rows.values()].map(({ row }) => row));
    }
    for (const pattern of state.patterns) {
      const { radio, name } = this.#rows.get(pattern.number);
      radio.checked = pattern.number === state.active;
      name.value = pattern.name;
      name.placeholder = nameOf(pattern);
    }
  }

  async #showFirst(first) {
    const shown = [state.active, first, first && isStretch(first) && state.columns[0]];
    if (isSame(shown, this.#shown)) return;
    this.#shown = shown;
    forget("example");
    const entry = this.catalogue.get(first?.name);
    byId("sequence").value = first?.sequence ?? "";
    byId("sketch-help").textContent = helpFor(first);
    showSettings(entry);
    this.box.show(first?.points ?? (entry ? filling(entry.points) : []));

    if (first?.file) {
      const saved = await savedPattern(first);
      if (!saved || shown !== this.#shown) return;
      this.box.showExample(saved.points);
      showSettings(saved);
    } else if (first && isStretch(first)) {
      const line = await ask("line", { column: state.columns[0], ...first, pixels: 300 }, "pattern", "example");
      // The line reaches a sample beyond each end, which may lie across a gap.
      const points = line?.x.map((x, i) => ({ x, y: line.y[i] })).filter(({ x }) => x >= first.start && x <= first.stop);
      if (points) this.box.showExample(points);
    }
  }
}

function newRow(number) {
  const choose = () => change({ active: number });
  const radio = html("input", { type: "radio", name: "pattern", "aria-label": `Pattern ${number + 1}`, onchange: choose });
  const name = html("input", {
    class: "name", maxlength: 40, spellcheck: false, autocomplete: "off", title: "Type a name", "aria-label": `The name of pattern ${number + 1}`,
    onfocus: choose,
    onchange: () => change({ patterns: state.patterns.map((pattern) => (pattern.number === number ? { ...pattern, name: name.value.trim() } : pattern)) }),
  });
  const count = html("b", { class: "count", title: "Its matches" });
  return { radio, name, count, row: html("li", { class: `of-${number}` }, radio, name, count) };
}

function helpFor(first) {
  if (!first) return HELP.empty;
  if ("sequence" in first || first.isSequence) return HELP.sequence;
  if (first.file) return HELP.saved;
  return isStretch(first) ? HELP.example : HELP.points;
}

/** Says what a name or a saved pattern brings with it. */
function showSettings(described) {
  byId("named").hidden = !described;
  if (!described) return;
  const { description, min_score: least, duration, rules } = described;
  const facts = [
    least && `scores of ${Number(least.toFixed(4))} or more`,
    duration && `lengths of ${duration.replace(/(\d)steps/, "$1 steps")}`,
    counted(rules.length, "rule"),
  ];
  byId("named-summary").textContent = `${description ? `${description}. ` : ""}It has ${facts.filter(Boolean).join(", ")}.`;
  byId("named-rules").replaceChildren(...rules.map((rule) => html("li", {}, html("code", {}, rule))));
}
