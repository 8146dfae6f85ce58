// Joins the parts of the page, and searches whenever the question changes.

import { ask, clearErrors, forget, isPending } from "./api.js";
import { Cards } from "./cards.js";
import { Chart } from "./chart.js";
import { Controls } from "./controls.js";
import { Cut } from "./cut.js";
import { byId } from "./dom.js";
import { offerExports, setUpExports } from "./exports.js";
import { setUpMeaning, showMeaning } from "./meaning.js";
import { Pattern, startFrom } from "./pattern.js";
import { change, hasPattern, isStretch, start, state } from "./state.js";
import { hideSuggestions, showSuggestions } from "./suggestions.js";

const ERRORS = ["pattern", "duration", "min_score", "top", "method", "rules", "since", "until", "log", "general"];
const PATIENCE_MS = 120;

const chart = new Chart((from, to) => startFrom([{ key: state.key, start: from, stop: to }]));
const pointing = { onZoom: zoomTo, onHover: (hovered) => chart.redraw({ hovered }) };
const [cards, cut] = [new Cards(pointing), new Cut()];
const last = {}; // What the chart, the cards and the search were last asked for.
let [askedAt, timer, opening, answer] = [-Infinity, null, null, null];

setUpTheme();
byId("skip").onclick = () => byId("cards").focus();
const about = await ask("about");
const pattern = new Pattern(about.patterns);
const controls = new Controls(about, () => ({ ...source(), start: chart.range?.[0], stop: chart.range?.[1] }));
document.title = `${about.file} · shapegrep`;
setUpMeaning(cards);
setUpExports();
start(controls.tidied, controls.show, pattern.show, follow);

function setUpTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const use = (isDark) => {
    document.documentElement.dataset.theme = isDark ? "dark" : "light";
    byId("theme").textContent = isDark ? "Light" : "Dark";
    chart.redraw();
  };
  system.onchange = () => use(system.matches);
  byId("theme").onclick = () => use(document.documentElement.dataset.theme === "light");
  use(system.matches);
}

/** The fields that name the data to search. */
function source() {
  const { columns: [column, ...more], key, everywhere, since, until, log } = state;
  return { column, more_columns: more, key, everywhere, since, until, log };
}

function question() {
  const { patterns: [like, ...others], unlike, shortest, longest, min_score, top, method, rules, ending } = state;
  return { ...source(), like, others, unlike, shortest, longest, min_score, top, method, rules, ending };
}

function hasChanged(what, ...parts) {
  const before = last[what];
  last[what] = JSON.stringify(parts);
  return last[what] !== before;
}

/** Whatever belongs to other data goes at once, so that it never stands under this data's name. */
function follow() {
  if (hasChanged("chart", state.columns, state.key, state.log)) opening = openChart();
  const whose = hasPattern() && state.everywhere ? null : state.key;
  if (hasChanged("data", state.columns, whose)) show(null);
  if (hasChanged("question", { ...question(), key: whose })) searchSoon();
  else if (answer) pattern.showMembers(answer);
}

async function openChart() {
  byId("file").textContent = about.file;
  if (!(await chart.open(state))) return false;
  byId("file").textContent = `${about.file} · ${chart.about.samples.toLocaleString("en")} samples`;
  byId("horizon").placeholder = chart.about.horizon;
  return true;
}

/** At once, unless a search has only just begun: a stream of edits must not cancel every one. */
function searchSoon() {
  const wait = isPending("search") ? askedAt + PATIENCE_MS - performance.now() : 0;
  clearTimeout(timer);
  withdraw();
  byId("cards").setAttribute("aria-busy", true);
  byId("results").classList.add("busy");
  timer = setTimeout(search, wait);
}

/** Nothing more may be asked of, or taken from, the answer to an earlier question. */
function withdraw() {
  answer = null;
  forget("left_out");
  offerExports(null);
  showMeaning(null);
}

async function search() {
  [timer, askedAt] = [null, performance.now()];
  const examples = [...state.patterns.flat(), ...state.unlike.map((member) => ({ ...member, isCounter: true }))];
  chart.examples = examples.filter(isStretch); // Drawn with the results: it would delay them.
  clearErrors(...ERRORS);
  hideSuggestions();
  const isAsked = hasPattern();
  byId("status").textContent = isAsked ? "Searching…" : "";
  const found = await ask(isAsked ? "search" : "clear", question(), "pattern", "search");
  if (isPending("search")) return;
  const isLatest = timer === null;
  show(isAsked ? found : null, isAsked && !found);
  if (!isLatest) return; // It gives a glimpse during a drag, but is not the answer.
  byId("results").classList.remove("busy");
  if (!isAsked) showSuggestions(source(), pointing);
  else if (found) await settle(found);
  await opening;
  if (timer === null && !isPending("search")) byId("cards").setAttribute("aria-busy", false);
}

async function settle(found) {
  answer = found;
  pattern.showMembers(found);
  offerExports(found);
  showMeaning(found);
  const under = found.cut && await ask("left_out", { id: found.id });
  if (!under || answer !== found) return;
  cards.show(found, under.cards);
  cut.show(found, under.scores);
}

/** After an error the last matches stay, dimmed, so that a slip in typing does not empty the page. */
function show(found, hasFailed = false) {
  const count = found?.spans.length;
  const error = [...document.querySelectorAll(".error")].map((one) => one.textContent).find(Boolean);
  byId("status").textContent = found ? `${count ? count.toLocaleString("en") : "No"} match${count === 1 ? "" : "es"}` : hasFailed ? "Not searched" : "";
  byId("notes").textContent = hasFailed ? error ?? "" : (found?.notes ?? about.notes).join("\n");
  byId("notes").classList.toggle("failed", hasFailed);
  byId("toolbar").hidden = !hasPattern();
  byId("results").classList.toggle("stale", hasFailed);
  chart.redraw({ matches: found?.spans ?? [], cards: found ? [...found.best, ...found.last] : [] });
  if (hasFailed) return;
  cards.show(found);
  cut.show(found);
}

async function zoomTo({ key, start: from, stop: to }) {
  change({ key });
  if (!(await opening) || state.key !== key) return;
  chart.show(from - (to - from), to + (to - from));
  byId("chart").scrollIntoView({ block: "nearest" });
}
