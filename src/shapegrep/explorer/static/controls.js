// The fields of the question: they show the state, and change it.

import { ask } from "./api.js";
import { byId, html } from "./dom.js";
import { changePattern } from "./edits.js";
import { activePattern, canTravel, change, isStretch, redo, state, undo } from "./state.js";

const OF_PATTERN = ["shortest", "longest", "min_score", "rules"];
const TYPED = ["top", "since", "until"];
const TICKED = ["everywhere", "ending", "log"];
const MOST_COLUMNS = 8;

export class Controls {
  constructor(about, viewed) {
    this.about = about;
    for (const name of OF_PATTERN) byId(name).oninput = () => changePattern({ [name]: byId(name).value }, name);
    for (const name of TYPED) byId(name).oninput = () => change({ [name]: byId(name).value }, name);
    for (const name of TICKED) byId(name).onchange = () => change({ [name]: byId(name).checked });
    for (const name of ["method", "key"]) byId(name).onchange = () => change({ [name]: byId(name).value });
    byId("column").onchange = () => change({ columns: state.columns.with(0, byId("column").value) });
    byId("add-column").onchange = () => change({ columns: [...state.columns, byId("add-column").value] });
    byId("controls").onsubmit = (event) => event.preventDefault();
    byId("limit-to-view").onclick = async () => {
      const ends = await ask("range", viewed(), "since");
      if (ends) change(ends);
    };
    byId("by").textContent = about.by.join(", ");
    for (const part of document.querySelectorAll(".grouped")) part.hidden = !about.by.length;
    offer("column", about.columns.map((column) => column.name));

    Object.assign(byId("undo"), { onclick: undo });
    Object.assign(byId("redo"), { onclick: redo });
    addEventListener("keydown", (event) => {
      const act = { z: event.shiftKey ? redo : undo, y: redo }[event.key.toLowerCase()];
      if (!act || !(event.ctrlKey || event.metaKey) || document.querySelector("dialog[open]")) return;
      // In a field, these keys undo the typing.
      if (event.target.matches("textarea, input:not([type])")) return;
      event.preventDefault();
      act();
    });
  }

  show = () => {
    const texts = { ...state, ...activePattern() };
    for (const name of [...OF_PATTERN, ...TYPED, "method"]) if (byId(name).value !== texts[name]) byId(name).value = texts[name];
    fitToText(byId("rules"));
    for (const name of TICKED) byId(name).checked = state[name];
    [byId("undo").disabled, byId("redo").disabled] = canTravel().map((can) => !can);
    this.#showColumns();
    this.#showDefaults();
  };

  #keysOf(name) {
    return this.about.columns.find((column) => column.name === name).keys;
  }

  #showColumns() {
    const [first, ...more] = state.columns;
    if (this.shown !== state.columns.join("\n")) {
      this.shown = state.columns.join("\n");
      const others = this.about.columns.map((column) => column.name).filter((name) => !state.columns.includes(name));
      offer("key", this.#keysOf(first));
      offer("add-column", others);
      byId("add-column").prepend(html("option", { value: "", selected: "", disabled: "" }, "Add a column"));
      byId("add-column").hidden = !others.length || state.columns.length >= MOST_COLUMNS;
      byId("more-columns").replaceChildren(...more.map((name) => html("button", {
        type: "button", class: "chip", "aria-label": `Remove the column ${name}`,
        onclick: () => change({ columns: state.columns.filter((one) => one !== name) }),
      }, `${name} ×`)));
    }
    [byId("column").value, byId("key").value, byId("add-column").value] = [first, state.key, ""];
  }

  /** What each empty field means for this pattern. */
  #showDefaults() {
    const { like, shortest, longest, own_score } = activePattern();
    const named = this.about.patterns.find((one) => one.name === like[0]?.name);
    const isSaved = Boolean(like[0]?.file);
    const usual = isSaved || named?.duration ? "its usual" : "any";
    ["shortest", "longest"].forEach((end, index) => {
      const unset = like.some(isStretch) ? `${["¾", "⁴⁄₃"][index]} of its own` : usual;
      byId(end).placeholder = shortest || longest ? "any" : unset;
    });
    const own = isSaved || like[0]?.sequence ? "its own" : own_score || named?.min_score;
    const hasAnswers = state.answers.some(({ verdict }) => verdict !== "skip");
    byId("min_score").placeholder = hasAnswers ? "by your answers" : own ?? (state.top ? "none" : "automatic");
  }
}

/** Makes a box as tall as its text, lines that wrap included. */
function fitToText(box) {
  const panel = box.closest("aside");
  const { scrollTop } = panel;
  box.style.height = "auto";
  box.style.height = `${box.scrollHeight + box.offsetHeight - box.clientHeight}px`;
  panel.scrollTop = scrollTop; // The panel was shorter for a moment, and may have scrolled.
}

function offer(id, names) {
  byId(id).replaceChildren(...names.map((name) => html("option", { value: name }, name)));
}
