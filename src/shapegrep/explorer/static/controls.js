// The fields of the question: they show the state, and change it.

import { ask } from "./api.js";
import { byId, html } from "./dom.js";
import { canTravel, change, isStretch, redo, state, undo } from "./state.js";

const TYPED = ["shortest", "longest", "min_score", "top", "rules", "since", "until"];
const TICKED = ["everywhere", "ending", "log"];
const MOST_COLUMNS = 8;

export class Controls {
  constructor(about, viewed) {
    this.about = about;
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
      event.preventDefault();
      act();
    });
  }

  /** The state with columns, a key and members that the data and the catalogue have. */
  tidied = (given) => {
    const { columns: known, column: usual, patterns: catalogue } = this.about;
    const columns = [...new Set(given.columns)].filter((name) => known.some((one) => one.name === name));
    if (!columns.length) columns.push(usual);
    const keys = this.#keysOf(columns[0]);
    const isSound = (member) => (member.points ? member.points.every((p) => Number.isFinite(p.x + p.y))
      : isStretch(member) || catalogue.some((one) => one.name === member.name));
    const patterns = given.patterns.length ? given.patterns.map((like) => like.filter(isSound)) : [[]];
    return {
      ...given, columns, patterns,
      key: keys.includes(given.key) ? given.key : keys[0],
      active: given.active in patterns ? given.active : patterns.length - 1,
      unlike: given.unlike.filter(isSound),
    };
  };

  show = () => {
    for (const name of [...TYPED, "method"]) if (byId(name).value !== state[name]) byId(name).value = state[name];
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
    const like = state.patterns[state.active];
    const named = this.about.patterns.find((one) => one.name === like[0]?.name);
    const usual = like.length === 1 && named?.duration ? "its usual" : "any";
    ["shortest", "longest"].forEach((end, index) => {
      const unset = like.some(isStretch) ? `${["¾", "⁴⁄₃"][index]} of its own` : usual;
      byId(end).placeholder = state.shortest || state.longest ? "any" : unset;
    });
    byId("min_score").placeholder = named?.min_score ?? (state.top ? "none" : "automatic");
  }
}

function offer(id, names) {
  byId(id).replaceChildren(...names.map((name) => html("option", { value: name }, name)));
}
