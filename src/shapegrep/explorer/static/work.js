// Has the server keep the work as it changes, and offers to carry on with what it kept before.

import { ask } from "./api.js";
import { byId, counted, html } from "./dom.js";
import { changeView, hasPattern, onChange, onViewChange, questionIn, restore, snapshot, state, view } from "./state.js";

const KEEP_MS = 250; // A drag changes the question many times a second.

export class Work {
  #timer = null;
  #answers = 0; // How many there were before the latest change.

  /** `onRestore` is called when earlier work has been taken up. */
  constructor(onRestore) {
    this.onRestore = onRestore;
    onChange(() => this.#follow());
    onViewChange(() => this.#keepSoon());
  }

  /** Lists the earlier work, as long as there is no pattern. */
  async offer() {
    const kept = hasPattern() ? null : await ask("kept");
    const pieces = hasPattern() ? [] : (kept?.pieces ?? []).filter((piece) => hasPattern(questionIn(piece.state)));
    byId("earlier").hidden = !pieces.length;
    byId("pieces").replaceChildren(...pieces.map((piece) => this.#row(piece)));
  }

  #follow() {
    // A fresh start is kept under a new name, so that it does not overwrite the answers before it.
    const isFreshStart = !hasPattern() || (this.#answers > 1 && !state.answers.length);
    this.#answers = state.answers.length;
    if (isFreshStart) changeView({ work: "" });
    this.#keepSoon();
  }

  #keepSoon() {
    this.#timer ??= setTimeout(() => this.#keep(), KEEP_MS);
  }

  /** One request at a time, so that an older state cannot overtake a newer one. */
  async #keep() {
    if (hasPattern() && !view.work) changeView({ work: newName() });
    const [keptState, keptView] = [state, view];
    if (hasPattern()) {
      const showError = (message) => { byId("keep-warning").textContent = message; };
      if (await ask("keep", { name: view.work, state: snapshot() }, showError)) showError("");
    }
    this.#timer = null;
    if (state !== keptState || view !== keptView) this.#keepSoon();
  }

  #row({ name, time, state: kept }) {
    const { patterns, answers } = questionIn(kept);
    const names = patterns.filter(({ like }) => like.length).map(titleOf);
    const when = new Date(1000 * time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
    const carryOn = () => {
      restore(kept);
      this.onRestore();
    };
    const forget = async () => {
      if (await ask("forget", { name })) this.offer();
    };
    return html("li", { class: "row" },
      html("button", { class: "primary", type: "button", onclick: carryOn }, "Carry on"),
      html("b", {}, names.join(", ")),
      html("span", { class: "help" }, `${counted(answers.length, "answer")}, ${when}`),
      html("button", { class: "quiet", type: "button", onclick: forget }, "Forget"));
  }
}

/** A pattern's name, or else what it started from, since "pattern-1" would tell no work apart. */
function titleOf({ name, like: [first] }) {
  return name || first.name || first.sequence || (first.points ? "A sketch" : "An example");
}

const newName = () => [...crypto.getRandomValues(new Uint8Array(8))].map((byte) => byte.toString(16).padStart(2, "0")).join("");
