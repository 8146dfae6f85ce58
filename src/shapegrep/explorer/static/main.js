// Joins the parts of the page.

import { pick } from "./answers.js";
import { ask } from "./api.js";
import { Cards } from "./cards.js";
import { setUpCatalogue } from "./catalogue.js";
import { Chart } from "./chart.js";
import { Controls } from "./controls.js";
import { Cut } from "./cut.js";
import { byId } from "./dom.js";
import { setUpExports } from "./exports.js";
import { setUpFiles } from "./files.js";
import { Labels } from "./labels.js";
import { setUpMeaning } from "./meaning.js";
import { Members } from "./members.js";
import { hideNotice, tell } from "./notice.js";
import { Pattern } from "./pattern.js";
import { Searching, source } from "./searching.js";
import { change, changeView, isSame, onChange, onViewChange, start, state, view } from "./state.js";
import { Suggestions } from "./suggestions.js";
import { tidier } from "./tidying.js";
import { Work } from "./work.js";

let charted = null; // What the chart was last asked to show.

const about = await ask("about");
document.title = `${about.file} · shapegrep`;

const chart = new Chart({ onPick, onMove: (range) => changeView({ range }) });
const pointing = { onZoom: zoomTo, onHover: (hovered) => chart.redraw({ hovered }) };
const cards = new Cards(pointing);
const labels = new Labels(chart, cards);
const members = new Members(pointing);
const pattern = new Pattern(about.patterns);
const controls = new Controls(about, () => ({ ...source(), start: chart.range?.[0], stop: chart.range?.[1] }));
const work = new Work(() => {
  restoreZoom();
  cards.takeFocus();
});
const suggestions = new Suggestions({ ...pointing, onChosen: cards.takeFocus, labels, work });
const searching = new Searching({ about, chart, cards, cut: new Cut(), labels, members, pattern, suggestions });

byId("skip").onclick = cards.takeFocus;
setUpCatalogue(about.patterns);
setUpFiles(source, about.columns.map((column) => column.name));
setUpMeaning(cards);
setUpExports();
setUpTheme();
onChange(hideNotice, controls.show, pattern.show, members.show, cards.showVerdicts, followChart, searching.follow);
start(tidier(about));
restoreZoom();

function setUpTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const root = document.documentElement;
  const show = () => {
    const theme = view.theme || (system.matches ? "dark" : "light");
    if (root.dataset.theme === theme) return;
    root.dataset.theme = theme;
    byId("theme").textContent = theme === "dark" ? "Light" : "Dark";
    chart.redraw();
  };
  system.onchange = show;
  onViewChange(show);
  byId("theme").onclick = () => changeView({ theme: root.dataset.theme === "dark" ? "light" : "dark" });
}

function followChart() {
  const wanted = [state.columns, state.key, state.log];
  if (isSame(wanted, charted)) return;
  charted = wanted;
  chart.opened = openChart();
}

async function openChart() {
  byId("file").textContent = about.file;
  if (!(await chart.open(state))) return false;
  byId("file").textContent = `${about.file} · ${chart.about.samples.toLocaleString("en")} samples`;
  byId("horizon").placeholder = chart.about.horizon;
  return true;
}

async function restoreZoom() {
  const { range } = view;
  const isRange = range.length === 2 && range.every(Number.isFinite);
  if (isRange && await chart.opened) chart.show(...range);
}

function onPick(from, to) {
  if (to - from < 2 * chart.about.step) tell("That stretch holds under 3 samples: choose a longer one.");
  else pick({ key: state.key, start: from, stop: to });
}

async function zoomTo({ key, start: from, stop: to }, scrolls = true) {
  change({ key });
  if (!(await chart.opened) || state.key !== key) return;
  chart.show(from - (to - from), to + (to - from));
  if (scrolls) byId("chart").scrollIntoView({ block: "nearest" });
}
