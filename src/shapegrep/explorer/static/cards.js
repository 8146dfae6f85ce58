// The matches as cards: the best, or those on both sides of the cut, to accept or reject.

import { byId, html, thumbnail } from "./dom.js";
import { answerFor } from "./pattern.js";
import { state } from "./state.js";

const MOST_LINES = 4;
const TALL_WINDOW = 800;

/** A card's picture, with a band for each channel. */
export const pictureOf = ({ lines, patterns }, withPattern = true) => html("span", { class: "picture" },
  ...lines.slice(0, MOST_LINES).map((line, i) => thumbnail([["line", line], ...(withPattern ? [["pattern", patterns[i]]] : [])])));

export const placeOf = ({ key, when }) =>
  html("span", { class: "place" }, html("span", { class: "when" }, when), key && html("span", { class: "key", title: key }, key));

export class Cards {
  shown = [];
  #facts = {};
  #focus = -1; // The place of the card to focus once the answer to a key has come.

  constructor({ onZoom, onHover }) {
    Object.assign(this, { onZoom, onHover, list: byId("cards") });
    for (const id of ["show-cut", "show-best"]) {
      byId(id).onclick = () => {
        for (const other of ["show-cut", "show-best"]) byId(other).setAttribute("aria-pressed", other === id);
        this.#draw();
      };
    }
    this.list.onkeydown = (event) => this.#key(event);
  }

  /** `answer` is the search's, and `leftOut` the cards under its cut. */
  show(answer, leftOut = []) {
    if (answer !== this.answer) this.#facts = {};
    Object.assign(this, { answer, leftOut });
    this.#draw();
  }

  /** Puts a text on the card of each rank, or takes them off. */
  annotate(name, texts = [], stressed = []) {
    this.#facts[name] = { texts, stressed };
    this.list.querySelectorAll(`.${name}`).forEach((fact, index) => {
      const place = this.shown[index].rank - 1;
      fact.textContent = texts[place] ?? "";
      fact.classList.toggle("rare", Boolean(stressed[place]));
    });
  }

  #draw() {
    const { answer, list } = this;
    const hasCut = Boolean(answer?.cut);
    byId("views").hidden = !hasCut;
    const atTheCut = hasCut && byId("show-cut").getAttribute("aria-pressed") === "true";
    const each = innerHeight < TALL_WINDOW ? 3 : 6; // So that both sides of the cut are in sight.
    const near = atTheCut ? [...answer.last.slice(-each), ...this.leftOut.slice(0, each)] : [];
    this.shown = [near, answer?.best ?? [], this.leftOut].find((some) => some.length) ?? [];
    const focused = [...list.children].findIndex((card) => card.contains(document.activeElement));
    if (focused >= 0) this.#focus = focused;
    else if (document.activeElement !== list) this.#focus = -1;
    list.replaceChildren(...this.shown.map((match) => this.#card(match)));
    byId("keys").hidden = !this.shown.length || state.method === "pip";
    for (const [name, { texts, stressed }] of Object.entries(this.#facts)) this.annotate(name, texts, stressed);
    if (this.#focus >= 0) (list.children[Math.min(this.#focus, this.shown.length - 1)]?.firstChild ?? list).focus({ preventScroll: true });
  }

  #card(match) {
    const named = match.of !== null && (state.patterns[match.of]?.[0]?.name ?? `Pattern ${match.of + 1}`);
    const title = html("span", { class: "title" },
      html("b", { class: "rank" }, match.rank ? String(match.rank) : "Left out"),
      match.is_example && html("span", { class: "of" }, "example"),
      html("b", { class: "score", title: "The score: 1 is a perfect match" }, match.score));
    const facts = html("span", { class: "facts" },
      named && html("span", { class: "of" }, named), html("span", {}, match.length), html("span", { class: "chance" }), html("span", { class: "next" }));
    const choose = () => {
      for (const other of this.list.children) other.classList.toggle("chosen", other === card);
      this.onZoom(match);
    };
    const button = (text, isRight) => html("button", { class: "quiet", type: "button", onclick: () => this.#judge(match, isRight) }, text);
    const card = html("li", {
      class: `of-${match.of ?? 0}${match.rank ? "" : " left-out"}`,
      onpointerenter: () => this.onHover(match), onpointerleave: () => this.onHover(null),
    },
    html("button", { class: "zoom", type: "button", onclick: choose }, title, placeOf(match), facts, pictureOf(match)),
    state.method !== "pip" && html("div", { class: "row" }, button("More like this", true), button("Not this", false)));
    return card;
  }

  /** A card that is about to be replaced takes no answer, which would be meant for its successor. */
  #judge(match, isRight) {
    if (this.list.getAttribute("aria-busy") !== "true" && state.method !== "pip") answerFor(match, isRight);
  }

  #key(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const index = [...this.list.children].findIndex((card) => card.contains(event.target));
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const isRight = { y: true, n: false }[event.key.toLowerCase()];
    if (step) this.list.children[Math.max(index + step, 0)]?.firstChild.focus();
    else if (isRight !== undefined && index >= 0) this.#judge(this.shown[index], isRight);
    else return;
    event.preventDefault();
  }
}
