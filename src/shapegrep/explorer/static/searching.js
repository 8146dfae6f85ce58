// Searches whenever the question changes, and hands the result to the parts that show it.

import { ask, clearErrors, forget, isPending } from "./api.js";
import { byId } from "./dom.js";
import { nameOf } from "./edits.js";
import { offerExports } from "./exports.js";
import { showMeaning } from "./meaning.js";
import { activePattern, hasPattern, isSame, isStretch, state } from "./state.js";

const ERRORS = ["pattern", "duration", "min_score", "top", "method", "rules", "since", "until", "log", "general"];
const PATIENCE_MS = 120;
const TALL_WINDOW = 800;

/** The fields that name the data to search. */
export function source() {
  const { columns: [column, ...more], key, everywhere, since, until, log } = state;
  return { column, more_columns: more, key, everywhere, since, until, log };
}

function question() {
  const { top, method, ending } = state;
  const patterns = state.patterns.filter(({ like }) => like.length).map((pattern) => {
    const { number, like, shortest, longest, min_score, own_score, rules } = pattern;
    return { number, name: nameOf(pattern), like, shortest, longest, min_score, own_score, rules };
  });
  const answers = state.answers.filter(({ verdict }) => verdict !== "skip");
  return { ...source(), patterns, answers, top, method, ending };
}

const skipped = () => state.answers.filter(({ verdict }) => verdict === "skip");

/** How the chosen pattern fared in a result, unless it is still empty. */
const standingIn = (result) => result?.patterns.find(({ number }) => number === state.active);

export class Searching {
  #last = {}; // What each step was last asked for.
  #askedAt = -Infinity;
  #timer = null;
  #result = null; // The result of the question as it stands.
  #settling = null;

  /** `parts` are those of the page that show a result, and what the server says `about` the data. */
  constructor(parts) {
    Object.assign(this, parts);
  }

  /** Whatever belongs to other data goes at once, so that it never stands under this data's name. */
  follow = () => {
    const whose = hasPattern() && state.everywhere ? null : state.key;
    if (this.#hasChanged("data", state.columns, whose)) this.#show(null);
    this.#markAnswers();
    this.labels.place(source());
    const { like, shortest, longest } = activePattern();
    if (like.length) this.suggestions.hide();
    byId("results").hidden = !like.length;

    const isNewQuestion = this.#hasChanged("question", { ...question(), key: whose });
    const hasNewDetails = this.#hasChanged("details", state.active, skipped(), state.labels, !like.length && [shortest, longest, state.key]);
    if (isNewQuestion) this.#searchSoon();
    else if (hasNewDetails && !this.#isSearching) this.#settle();
  };

  get #isSearching() {
    return this.#timer !== null || isPending("search");
  }

  #hasChanged(step, ...parts) {
    const before = this.#last[step];
    this.#last[step] = parts;
    return !isSame(parts, before);
  }

  #markAnswers() {
    const examples = state.patterns.flatMap(({ number, like }) => {
      const accepted = state.answers.filter(({ verdict }) => verdict === number);
      return [...like.filter(isStretch), ...accepted].map((stretch) => ({ ...stretch, of: number }));
    });
    const rejected = state.answers.filter(({ verdict }) => verdict === "no");
    if (this.#hasChanged("marks", examples, rejected)) this.chart.redraw({ examples, rejected });
  }

  /** At once, unless a search has only just begun: a stream of edits must not cancel every one. */
  #searchSoon() {
    const wait = isPending("search") ? this.#askedAt + PATIENCE_MS - performance.now() : 0;
    clearTimeout(this.#timer);
    this.#withdraw();
    byId("cards").setAttribute("aria-busy", true);
    byId("results").classList.add("busy");
    this.#timer = setTimeout(() => this.#search(), wait);
  }

  /** Nothing more may be asked of, or taken from, the result of an earlier question. */
  #withdraw() {
    this.#result = null;
    this.#settling = null;
    forget("doubts");
    this.labels.withdraw();
    this.suggestions.withdraw();
    offerExports(null);
    showMeaning(null);
  }

  async #search() {
    this.#timer = null;
    this.#askedAt = performance.now();
    clearErrors(...ERRORS);
    const asked = question();
    const isAsked = hasPattern();
    byId("status").textContent = isAsked ? "Searching…" : "";
    const answer = await ask(isAsked ? "search" : "clear", asked, "pattern", "search");
    if (isPending("search")) return;
    const result = isAsked ? answer : null;
    if (result) this.members.name(asked, result);
    this.#show(result, isAsked && !result);
    if (this.#timer !== null) return; // It gives a glimpse during a drag, but is not the result.
    byId("results").classList.remove("busy");
    this.#result = result;
    offerExports(result);
    showMeaning(result);
    await this.#settle();
  }

  /** Fetches all that depends on the chosen pattern and the labels, but needs no new search. */
  async #settle() {
    const mine = (this.#settling = {});
    byId("cards").setAttribute("aria-busy", true);
    const { like, shortest, longest } = activePattern();
    const offering = !like.length && this.suggestions.show({ ...source(), shortest, longest });
    await Promise.all([offering, this.#showDoubts(), this.labels.compare(this.#result), this.chart.opened]);
    if (mine === this.#settling) byId("cards").setAttribute("aria-busy", false);
  }

  async #showDoubts() {
    forget("doubts");
    const result = this.#result;
    const standing = standingIn(result);
    if (!result) return;
    if (!standing?.cut) {
      this.cards.hideDoubts();
      this.cut.show(null);
      return;
    }
    const count = innerHeight < TALL_WINDOW ? 6 : 12; // So that both sides of the cut are in sight.
    const doubts = await ask("doubts", { id: result.id, number: state.active, skipped: skipped(), count });
    if (!doubts) return;
    this.cards.showDoubts(doubts, result.spans);
    this.cut.show(standing, result.spans, doubts.windows.filter(({ rank }) => !rank));
    this.chart.redraw({ cards: [...result.best, ...doubts.cards] });
  }

  /** After an error the last matches stay, dimmed, so that a slip in typing does not empty the page. */
  #show(result, hasFailed = false) {
    const error = [...document.querySelectorAll(".error")].map((message) => message.textContent).find(Boolean);
    byId("status").textContent = hasFailed ? "Not searched" : statusOf(result);
    byId("notes").textContent = hasFailed ? error ?? "" : (result?.notes ?? this.about.notes).join("\n");
    byId("notes").classList.toggle("failed", hasFailed);
    byId("toolbar").hidden = !hasPattern();
    byId("results").classList.toggle("stale", hasFailed);
    this.chart.redraw({ matches: result?.spans ?? [], cards: result?.best ?? [] });
    this.pattern.showCounts(result);
    if (hasFailed) return;
    this.cards.show(result, Boolean(standingIn(result)?.cut));
    this.cut.show(standingIn(result), result?.spans);
  }
}

function statusOf(result) {
  if (!result) return "";
  const count = result.spans.length;
  return `${count ? count.toLocaleString("en") : "No"} ${count === 1 ? "match" : "matches"}`;
}
