// Joins the parts of the page, and searches whenever the question changes.

import { ask, clearErrors, forget, isPending } from "./api.js";
import { showCards } from "./cards.js";
import { Chart } from "./chart.js";
import { byId, html } from "./dom.js";
import { setUpExports } from "./exports.js";
import { setUpMeaning, showMeaning } from "./meaning.js";
import { Pattern, isStretch } from "./pattern.js";

const FIELDS = ["shortest", "longest", "min_score", "top", "method", "rules"];
const ERRORS = ["pattern", "duration", "min_score", "top", "method", "rules", "general"];
const PATIENCE_MS = 120;

const source = () => ({ column: byId("column").value, key: byId("key").value });
const chart = new Chart((start, stop) => pattern.start({ key: chart.source.key, start, stop }));
let [answer, askedAt, timer] = [null, -Infinity, null];

setUpTheme();
const about = await ask("about");
const pattern = new Pattern(about.patterns, searchSoon);
setUpSources();
setUpMeaning();
setUpExports(() => answer, question);
byId("controls").oninput = searchSoon;
byId("controls").onsubmit = (event) => event.preventDefault();
await openColumn();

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

function setUpSources() {
  document.title = `${about.file} · shapegrep`;
  offer("column", about.columns.map((column) => column.name), about.column);
  byId("by").textContent = about.by.join(", ");
  for (const part of document.querySelectorAll(".grouped")) part.hidden = !about.by.length;
  byId("column").onchange = openColumn;
  byId("key").onchange = async () => (await openSeries()) && !byId("everywhere").checked && searchSoon();
  byId("everywhere").onchange = searchSoon;
}

function offer(id, names, chosen) {
  byId(id).replaceChildren(...names.map((name) => html("option", { value: name }, name)));
  if (names.includes(chosen)) byId(id).value = chosen;
}

async function openColumn() {
  offer("key", about.columns[byId("column").selectedIndex].keys, byId("key").value);
  if (!(await openSeries())) return;
  pattern.showFirst();
  searchSoon();
}

async function openSeries() {
  if (!(await chart.open(source()))) return false;
  byId("file").textContent = `${about.file} · ${chart.about.samples.toLocaleString("en")} samples`;
  byId("horizon").placeholder = chart.about.horizon;
  return true;
}

function question() {
  const fields = Object.fromEntries(FIELDS.map((name) => [name, byId(name).value]));
  const hasOwnLength = pattern.like.some(isStretch);
  const free = pattern.like.length === 1 && pattern.like[0].name ? "its usual" : "any";
  ["shortest", "longest"].forEach((end, index) => {
    const unset = hasOwnLength ? `${["¾", "⁴⁄₃"][index]} of its own` : free;
    byId(end).placeholder = fields.shortest || fields.longest ? "the same" : unset;
  });
  return { ...fields, ...source(), everywhere: byId("everywhere").checked, like: pattern.like, unlike: pattern.unlike };
}

/** At once, unless a search has only just begun: a stream of edits must not cancel every one. */
function searchSoon() {
  clearTimeout(timer);
  byId("cards").setAttribute("aria-busy", true);
  timer = setTimeout(search, isPending("search") ? askedAt + PATIENCE_MS - performance.now() : 0);
}

async function search() {
  [timer, askedAt] = [null, performance.now()];
  const fields = question();
  const examples = [...pattern.like, ...pattern.unlike.map((member) => ({ ...member, isCounter: true }))];
  chart.examples = examples.filter(isStretch); // Drawn with the results: it would delay them.
  forget("search");
  clearErrors(...ERRORS);
  if (fields.like.length) byId("status").textContent = "Searching…";
  const found = fields.like.length ? await ask("search", fields, "pattern") : null;
  if (isPending("search")) return;
  byId("cards").setAttribute("aria-busy", timer !== null);
  if (found && fields.like === pattern.like && fields.unlike === pattern.unlike) pattern.showMembers(found);
  show(found, !found && fields.like.length > 0);
}

/** After an error the last matches stay, dimmed, so that a slip in typing does not empty the page. */
function show(found, hasFailed) {
  answer = found;
  const matches = found?.matches ?? [];
  const count = `${matches.length || "No"} match${matches.length === 1 ? "" : "es"}`;
  byId("status").textContent = found ? count : hasFailed ? "Not searched: see the message in red" : "Matches";
  byId("notes").textContent = (found?.notes ?? (hasFailed ? [] : about.notes)).join("\n").replaceAll("`", "");
  byId("welcome").hidden = Boolean(found) || hasFailed;
  byId("cards").classList.toggle("stale", hasFailed);
  byId("open-repeat").disabled = !found;
  for (const id of ["chance", "next", "download"]) byId(id).disabled = !matches.length;
  chart.redraw({ matches });
  if (!hasFailed) {
    showCards(matches, {
      onZoom: zoomTo,
      onHover: (hovered) => chart.redraw({ hovered }),
      onLike: (match) => pattern.refine("like", match),
      onUnlike: (match) => pattern.refine("unlike", match),
    });
  }
  showMeaning(found);
}

async function zoomTo({ key, start, stop }) {
  if (key !== chart.source.key) {
    byId("key").value = key;
    if (!(await openSeries())) return;
  }
  chart.show(start - (stop - start), stop + (stop - start));
  byId("chart").scrollIntoView({ block: "nearest" });
}
