// The list of what the chosen pattern rests on: its examples, and the answers that bear on it.

import { stretchOf } from "./answers.js";
import { byId, counted, html } from "./dom.js";
import { changePattern, startFrom } from "./edits.js";
import { activePattern, change, isStretch, state } from "./state.js";

export class Members {
  #spans = new Map(); // The server's words for each stretch.

  constructor({ onZoom }) {
    this.onZoom = onZoom;
  }

  /** Learns what the stretches of a `question` are called, from its result. */
  name(question, result) {
    const stretches = [...question.patterns.flatMap(({ like }) => like), ...question.answers];
    const spans = [...result.patterns.flatMap(({ like }) => like), ...result.answers];
    stretches.forEach((member, index) => isStretch(member) && this.#spans.set(JSON.stringify(stretchOf(member)), spans[index]));
    this.show();
  }

  show = () => {
    const list = byId("members");
    const without = (dropped) => change({ answers: state.answers.filter((answer) => !dropped.includes(answer)) });
    const rows = activePattern().like.map((member) => this.#row("Like", member, () => removeExample(member)));
    for (const answer of state.answers) {
      if (answer.verdict === state.active) rows.push(this.#row("Like", answer, () => without([answer])));
      if (answer.verdict === "no") rows.push(this.#row("Not", answer, () => without([answer])));
    }
    const skipped = state.answers.filter((answer) => answer.verdict === "skip");
    if (skipped.length) rows.push(this.#row("Skipped", { title: counted(skipped.length, "window") }, () => without(skipped)));

    const hasGrown = rows.length > list.children.length;
    list.replaceChildren(...rows);
    if (hasGrown) list.scrollTop = list.scrollHeight;
  };

  #row(side, member, remove) {
    const text = this.#textOf(member);
    const words = html("span", { title: text }, text);
    return html("li", {},
      html("b", { class: side.toLowerCase() }, side),
      isStretch(member) ? html("button", { class: "quiet go", type: "button", onclick: () => this.onZoom(member) }, words) : words,
      html("button", { class: "quiet", type: "button", "aria-label": `Remove ${text}`, onclick: remove }, "×"));
  }

  #textOf(member) {
    if (!isStretch(member)) return member.name ?? member.sequence ?? member.title ?? "your sketch";
    const span = this.#spans.get(JSON.stringify(stretchOf(member))) ?? "a stretch of the data";
    return span.replace(/(\d+)\.\.(\d+)rows$/, "rows $1..$2").replace("..", " to ").replace(/T(\d\d:\d\d)(:00(?!\.))?/g, " $1");
  }
}

/** If the pattern started from nothing else, the first window that was accepted takes its place. */
function removeExample(member) {
  const pattern = activePattern();
  const like = pattern.like.filter((other) => other !== member);
  const heir = state.answers.find((answer) => answer.verdict === pattern.number);
  if (like.length) changePattern({ like });
  else if (!heir) startFrom([]);
  else {
    const patterns = state.patterns.map((other) => (other === pattern ? { ...pattern, like: [stretchOf(heir)] } : other));
    change({ patterns, answers: state.answers.filter((answer) => answer !== heir) });
  }
}
