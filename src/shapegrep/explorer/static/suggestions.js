// What recurs and what is odd, offered while there is no pattern. A click makes either the question.

import { ask, forget } from "./api.js";
import { pictureOf, placeOf } from "./cards.js";
import { byId, html } from "./dom.js";
import { startFrom } from "./pattern.js";

const KINDS = {
  anomalies: {
    title: (card) => [html("b", {}, card.oddity), html("b", { class: "score", title: "Noise seldom reaches 0.5" }, card.score)],
    choose: (card) => startFrom([stretchOf(card)]),
  },
  motifs: {
    title: (card) => [html("b", {}, `${card.count.toLocaleString("en")} times`)],
    choose: ({ question: { like, ...settings } }) => startFrom(like.map(stretchOf), settings),
  },
};
const stretchOf = ({ key, start, stop }) => ({ key, start, stop });
const known = new Map();

export function hideSuggestions() {
  byId("welcome").hidden = true;
  for (const kind of Object.keys(KINDS)) forget(kind);
}

/** `source` holds the fields that name the data. */
export function showSuggestions(source, { onZoom, onHover }) {
  byId("welcome").hidden = false;
  Object.entries(KINDS).forEach(async ([kind, { title, choose }]) => {
    const name = JSON.stringify([kind, source]);
    const [list, note] = [byId(kind), byId(`${kind}-note`)];
    forget(kind);
    list.replaceChildren();
    list.setAttribute("aria-busy", true);
    note.textContent = "Looking…";
    const found = known.get(name) ?? await ask(kind, source, (message) => {
      note.textContent = message;
      list.setAttribute("aria-busy", false);
    });
    if (!found) return;
    known.set(name, found);
    note.textContent = found.notes.join("; ");
    list.setAttribute("aria-busy", false);
    list.replaceChildren(...found.cards.map((card) => html("li", { onpointerenter: () => onHover(card), onpointerleave: () => onHover(null) },
      html("button", { class: "zoom", type: "button", onclick: () => { onHover(null); choose(card); if (card.oddity) onZoom(card); } },
        html("span", { class: "title" }, ...title(card)), placeOf(card),
        html("span", { class: "facts" }, card.length), pictureOf(card, Boolean(card.oddity))))));
  });
}
