// What the page offers while the chosen pattern is empty. A click makes any of it the pattern.

import { stretchOf } from "./answers.js";
import { ask, forget } from "./api.js";
import { pictureOf, placeOf } from "./cards.js";
import { byId, counted, html } from "./dom.js";
import { startFrom } from "./edits.js";

const KINDS = {
  anomalies: {
    title: (card) => [html("b", {}, card.oddity), html("b", { class: "score" }, card.score)],
    choose: (card) => startFrom([stretchOf(card)]),
  },
  motifs: {
    title: (card) => [html("b", {}, counted(card.count, "time"))],
    choose: ({ pattern: { like, ...settings } }) => startFrom(like.map(stretchOf), settings),
  },
  labelled: {
    title: (card) => [html("b", { class: "key" }, card.kind ?? "labels"), html("span", { class: "score" }, counted(card.count, "time"))],
    choose: (card) => startFrom(card.like, { name: card.kind ?? "" }),
  },
};

export class Suggestions {
  #known = new Map();

  /** The callbacks say what pointing at a card and choosing one do. `labels` and `work` have more to offer. */
  constructor(parts) {
    Object.assign(this, parts);
  }

  hide() {
    byId("welcome").hidden = true;
    this.withdraw();
  }

  withdraw() {
    forget("motifs");
    forget("anomalies");
  }

  /** `fields` name the data and the lengths. It returns without waiting for the slow searches. */
  async show(fields) {
    byId("welcome").hidden = false;
    this.#discover("anomalies", fields);
    this.#discover("motifs", fields);
    const [kinds] = await Promise.all([this.labels.kinds(), this.work.offer()]);
    byId("labelled").parentNode.hidden = !kinds.length;
    byId("labelled").replaceChildren(...kinds.map((card) => this.#card("labelled", card)));
  }

  async #discover(kind, fields) {
    const name = JSON.stringify([kind, fields]);
    const [list, note] = [byId(kind), byId(`${kind}-note`)];
    forget(kind);
    list.replaceChildren();
    list.setAttribute("aria-busy", true);
    note.textContent = "Looking…";
    const found = this.#known.get(name) ?? await ask(kind, fields, (message) => {
      note.textContent = message;
      list.setAttribute("aria-busy", false);
    });
    if (!found) return;
    this.#known.set(name, found);
    note.textContent = found.notes.join("; ");
    list.setAttribute("aria-busy", false);
    list.replaceChildren(...found.cards.map((card) => this.#card(kind, card)));
  }

  #card(kind, card) {
    const { title, choose } = KINDS[kind];
    const isOdd = kind === "anomalies";
    const onclick = () => {
      this.onHover(null);
      choose(card);
      if (isOdd) this.onZoom(card);
      this.onChosen();
    };
    return html("li", { onpointerenter: () => this.onHover(card), onpointerleave: () => this.onHover(null) },
      html("button", { class: "zoom", type: "button", onclick },
        html("span", { class: "title" }, ...title(card)),
        placeOf(card),
        html("span", { class: "facts" }, card.length),
        pictureOf(card, isOdd),
        isOdd && html("span", { class: "description" }, `It ${card.description}.`)));
  }
}
