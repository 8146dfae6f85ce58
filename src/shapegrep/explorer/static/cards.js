// The windows as cards to answer about: those beside the cut, the best, or the labels' mistakes.

import { answer, canAnswer, isSameEvent, verdictOn } from "./answers.js";
import { byId, clamp, html, thumbnail } from "./dom.js";
import { nameOf } from "./edits.js";
import { tell } from "./notice.js";
import { changeView, state, view } from "./state.js";

const MOST_LINES = 4;
const MOST_PARTS = 6;
const VIEWS = ["cut", "best", "missed", "false"];

/** A card's picture, with a band for each channel. The parts of a sequence are shaded in turn. */
export function pictureOf({ lines, patterns, parts = [], start, stop }, withPattern = true) {
  const bands = lines.slice(0, MOST_LINES).map((line, i) =>
    thumbnail([["line", line], ...(withPattern && patterns[i] ? [["pattern", patterns[i]]] : [])]));
  const percent = (length) => `${(100 * length) / (stop - start || 1)}%`;
  const shades = parts.map((part, index) => {
    const shade = html("span", { class: `shade part-${index % 2}` });
    Object.assign(shade.style, { left: percent(part.start - start), width: percent(part.stop - part.start) });
    return shade;
  });
  return html("span", { class: "picture" }, ...shades, ...bands);
}

export const placeOf = ({ key, when }) =>
  html("span", { class: "place" }, html("span", { class: "when" }, when), key && html("span", { class: "key", title: key }, key));

export class Cards {
  shown = [];
  #lists = {}; // The cards of each view that is on offer.
  #facts = {};
  #isFollowed = false; // Whether the chart goes to each card that gets the focus.

  constructor({ onZoom, onHover }) {
    Object.assign(this, { onZoom, onHover, list: byId("cards") });
    for (const name of VIEWS) byId(`show-${name}`).onclick = () => this.#choose(name);
    this.list.onkeydown = (event) => this.#key(event);
    addEventListener("keydown", (event) => this.#strayKey(event));
    // Once a card has been zoomed to, the chart must not stay on it while the next is being judged.
    document.addEventListener("focusin", ({ target }) => {
      this.#isFollowed &&= this.list.contains(target);
    });
    byId("chart").closest("section").addEventListener("pointerdown", () => { this.#isFollowed = false; });
  }

  /** Shows a search's result. The cards beside the cut stay until `showDoubts` replaces them. */
  show(result, hasCut) {
    this.#facts = {};
    this.#lists = result ? { ...this.#lists, best: result.best } : {};
    this.#lists.cut = hasCut ? this.#lists.cut ?? [] : null;
    this.#draw();
  }

  /** The chosen pattern has no cut, and so no cards beside one. */
  hideDoubts() {
    if (!this.#lists.cut) return;
    this.#lists.cut = null;
    this.#draw();
  }

  /**
   * The card that has the focus keeps its place, or a key that was meant for it could land on a
   * window that nobody has looked at.
   */
  showDoubts({ cards, windows }, matches) {
    const index = this.#view === "cut" ? this.#focusedIndex : -1;
    const held = this.shown[index];
    let shown = cards;
    if (held && verdictOn(held) === undefined) {
      const updated = { ...held, ...standingOf(held, windows, matches) };
      // The others follow it in the order in which they will get the focus, nearest the cut first.
      const others = cards.filter((card) => !isSameEvent(card, held)).sort((a, b) => a.turn - b.turn);
      const queue = [updated, ...others].slice(0, Math.max(cards.length, 1));
      const wrap = Math.max(queue.length - index, 1);
      shown = [...queue.slice(wrap), ...queue.slice(0, wrap)];
    }
    this.#lists.cut = shown;
    this.#draw();
  }

  /** Offers the mistakes of an evaluation, or none. */
  showMistakes(evaluation) {
    if (!evaluation && !this.#lists.missed) return;
    for (const name of ["missed", "false"]) {
      this.#lists[name] = evaluation?.[`${name}_cards`];
      byId(`${name}-count`).textContent = evaluation?.[name].length.toLocaleString("en") ?? "";
    }
    this.#draw();
  }

  /** Marks each card with its answer, without waiting for the search that follows from it. */
  showVerdicts = () => {
    this.shown.forEach((window, index) => {
      const verdict = verdictOn(window) ?? "";
      this.list.children[index].dataset.verdict = typeof verdict === "number" ? "yes" : verdict;
    });
  };

  /** Gives the focus to the first card that has no answer, as soon as there is one. */
  takeFocus = () => this.#focus(this.#unansweredFrom(0));

  /** Puts a text on the card of each rank, or takes them off. */
  annotate(name, texts = [], stressed = []) {
    this.#facts[name] = { texts, stressed };
    this.list.querySelectorAll(`.${name}`).forEach((fact, index) => {
      const place = this.shown[index].rank - 1;
      fact.textContent = texts[place] ?? "";
      fact.classList.toggle("rare", Boolean(stressed[place]));
    });
  }

  get #view() {
    return [view.cards, ...VIEWS].find((name) => this.#lists[name]);
  }

  get #focusedIndex() {
    return [...this.list.children].findIndex((card) => card.contains(document.activeElement));
  }

  #choose(name) {
    changeView({ cards: name });
    this.#draw();
  }

  #draw() {
    const offered = VIEWS.filter((name) => this.#lists[name]);
    for (const name of VIEWS) {
      byId(`show-${name}`).hidden = offered.length < 2 || !offered.includes(name);
      byId(`show-${name}`).setAttribute("aria-pressed", name === this.#view);
    }
    const hasFocus = this.list.contains(document.activeElement);
    const focusedIndex = this.#focusedIndex;
    const focused = this.shown[focusedIndex];
    this.shown = this.#lists[this.#view] ?? [];
    this.list.replaceChildren(...this.shown.map((window) => this.#card(window)));
    this.showVerdicts();
    for (const [name, { texts, stressed }] of Object.entries(this.#facts)) this.annotate(name, texts, stressed);
    byId("keys").hidden = !this.shown.length || !canAnswer();
    byId("move-keys").hidden = state.patterns.length < 2;
    if (!hasFocus) return;
    const sameIndex = focused ? this.shown.findIndex((window) => isSameEvent(window, focused)) : -1;
    if (sameIndex >= 0) this.#focus(sameIndex);
    else this.#moveTo(this.#unansweredFrom(Math.max(focusedIndex, 0)), true);
  }

  /** With no card at the index, the list takes the focus, and keys do nothing until it has one. */
  #focus(index, preventScroll = true) {
    (this.list.children[index]?.firstChild ?? this.list).focus({ preventScroll });
  }

  /** Moves the focus to another card, and takes the chart along if it is following. */
  #moveTo(index, preventScroll = false) {
    this.#focus(index, preventScroll);
    if (this.#isFollowed && this.shown[index]) this.onZoom(this.shown[index], false);
  }

  /** The index of the first card with no answer from one on, and round again. */
  #unansweredFrom(first) {
    const indices = this.shown.map((_, step) => (first + step) % this.shown.length);
    return indices.find((index) => verdictOn(this.shown[index]) === undefined);
  }

  #card(window) {
    const pattern = patternOf(window);
    const hasSeveral = state.patterns.length > 1;
    const isLabel = "kind" in window;
    const title = html("span", { class: "title" },
      html("b", { class: "rank" }, String(window.rank ?? (isLabel ? "Missed" : "Left out"))),
      window.is_example && html("span", { class: "of" }, "example"),
      html("b", { class: "score", title: "The score: 1 is a perfect match" }, window.score));
    const named = isLabel ? window.kind : hasSeveral && nameOf(pattern);
    const facts = html("span", { class: "facts" },
      named && html("span", { class: "of" }, named),
      html("span", {}, window.length), html("span", { class: "chance" }), html("span", { class: "next" }));
    const zoom = () => {
      this.#isFollowed = true;
      this.onZoom(window);
    };
    const button = (text, verdict, name = "", tip = "") =>
      html("button", { class: `quiet ${name}`, type: "button", tabindex: -1, title: tip, onclick: () => this.#judge(window, verdict) }, text);
    const moves = state.patterns.flatMap((other, index) => (other === pattern || !other.like.length ? [] : [
      button(`→ ${nameOf(other)}`, other.number, `move of-${other.number}`, `It is ${nameOf(other)} (${index + 1})`),
    ]));
    const answers = [
      html("div", { class: "row" }, button("More like this", pattern.number), button("Not this", "no")),
      moves.length && html("div", { class: "row" }, ...moves),
      this.#view === "cut" && button("Skip", "skip", "pass"),
    ];
    return html("li", {
      class: `of-${pattern.number}${window.rank ? "" : " left-out"}`,
      onpointerenter: () => this.onHover(window), onpointerleave: () => this.onHover(null),
    },
    html("button", { class: "zoom", type: "button", onclick: zoom }, title, placeOf(window), facts, pictureOf(window), partsOf(window)),
    ...(canAnswer() ? answers : []));
  }

  /** An answer is about a window and not a place in the list, so it need not wait for a search. */
  #judge(window, verdict) {
    if (!canAnswer()) return;
    if (window.is_example && verdict === window.of && verdictOn(window) !== "no") tell("That is one of the examples already.");
    else if (!answer(window, verdict)) return;
    this.#moveTo(this.#unansweredFrom(this.shown.indexOf(window) + 1));
  }

  #key(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const index = this.#focusedIndex;
    const window = this.shown[index];
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const verdicts = { y: window && patternOf(window).number, n: "no" };
    if (this.#view === "cut") verdicts.s = "skip";
    state.patterns.forEach(({ number, like }, place) => { verdicts[place + 1] = like.length ? number : undefined; });
    const verdict = verdicts[event.key.toLowerCase()];
    if (step) this.#moveTo(clamp(index + step, 0, this.shown.length - 1));
    else if (!window || verdict === undefined) return;
    // A key that is held down would answer for cards that nobody has seen.
    else if (!event.repeat) this.#judge(window, verdict);
    event.preventDefault();
  }

  /** An answer's key that is pressed away from the cards marks the card that the next will be about. */
  #strayKey(event) {
    const isAnswer = ["y", "n"].includes(event.key.toLowerCase()) && !(event.ctrlKey || event.metaKey || event.altKey);
    const isTaken = event.defaultPrevented || event.target.closest("input, textarea, select, dialog");
    if (isAnswer && !isTaken && canAnswer()) this.#moveTo(this.#unansweredFrom(0));
  }
}

/** How a card stands in a new result. Another pattern may have won what the chosen one leaves out. */
function standingOf(card, windows, matches) {
  const index = matches.findIndex((match) => isSameEvent(match, card));
  const nearTheCut = windows.find((window) => isSameEvent(window, card));
  const now = matches[index] ?? nearTheCut;
  return { rank: index < 0 ? null : index + 1, of: now?.of ?? card.of, score: now?.score.toFixed(4), asked: nearTheCut?.asked };
}

/** The pattern that found a window. A label goes to the pattern of its kind, or else to the chosen one. */
function patternOf(window) {
  const patterns = state.patterns.filter(({ like }) => like.length);
  return patterns.find((pattern) => pattern.number === window.of || nameOf(pattern) === window.kind)
    ?? patterns.find((pattern) => pattern.number === state.active)
    ?? patterns[0] ?? state.patterns[0];
}

function partsOf({ parts }) {
  if (!parts) return null;
  const rows = parts.slice(0, MOST_PARTS).map(({ what, length }, index) =>
    html("span", { class: `part part-${index % 2}` }, html("span", { class: "what", title: what }, what), html("span", {}, length)));
  return html("span", { class: "parts" }, ...rows, parts.length > MOST_PARTS && `and ${parts.length - MOST_PARTS} more`);
}
