// The matches, as ranked cards.

import { byId, html, thumbnail } from "./dom.js";

export function showCards(matches, { onZoom, onHover, onLike, onUnlike }) {
  const list = byId("cards");
  const hadFocus = list.contains(document.activeElement);
  list.replaceChildren(...matches.map((match, index) => {
    const title = html("span", { class: "title" },
      html("b", { class: "rank" }, String(index + 1)),
      match.key && html("span", { class: "key", title: match.key }, match.key),
      html("span", { class: "when", title: match.when }, match.when),
      html("b", { class: "score", title: "The score: 1 is a perfect match" }, match.score));
    const facts = html("span", { class: "facts" },
      html("span", {}, match.length), html("span", { class: "chance" }), html("span", { class: "next" }));
    const choose = () => {
      for (const other of list.children) other.classList.toggle("chosen", other === card);
      onZoom(match);
    };
    const button = (text, act) => html("button", { class: "quiet", type: "button", onclick: () => act(match) }, text);
    const card = html("li", { onpointerenter: () => onHover(match), onpointerleave: () => onHover(null) },
      html("button", { class: "zoom", type: "button", onclick: choose },
        title, facts, thumbnail({ line: match.line, pattern: match.pattern })),
      html("div", { class: "row" }, button("More like this", onLike), button("Not this", onUnlike)));
    return card;
  }));
  if (hadFocus) list.focus({ preventScroll: true });
}

/** Puts one of `texts` on each card, or takes them off. */
export function annotate(name, texts = [], stressed = []) {
  byId("cards").querySelectorAll(`.${name}`).forEach((fact, index) => {
    fact.textContent = texts[index] ?? "";
    fact.classList.toggle("rare", Boolean(stressed[index]));
  });
}
