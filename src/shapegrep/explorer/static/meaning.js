// Whether the matches mean anything: their chance, and what followed them.

import { ask, clearErrors, forget, isPending } from "./api.js";
import { byId, html, pathData, scale, svg } from "./dom.js";
import { changeView, onViewChange, view } from "./state.js";

const CHANCE = "p is how often the same search finds as good a match in random series of the same texture.";
const PROGRESS_MS = 300;
const horizon = () => view.horizon || byId("horizon").placeholder;
let result = null;
let cards = null;
let hasChance = false; // Whether the cards show their p-values yet.

/** What the page shows beside the matches, and so what an export must hold too. */
export const shownMeaning = () => ({ chance: hasChance, horizon: view.next ? horizon() : "", percent: view.percent });

export function setUpMeaning(ownCards) {
  cards = ownCards;
  for (const name of ["chance", "next"]) byId(name).onclick = () => changeView({ [name]: !view[name] });
  byId("horizon").oninput = () => changeView({ horizon: byId("horizon").value });
  byId("percent").onchange = () => changeView({ percent: byId("percent").checked });

  let shown = {};
  onViewChange(() => {
    const differs = (name) => view[name] !== shown[name];
    for (const name of ["chance", "next"]) byId(name).setAttribute("aria-pressed", view[name]);
    if (byId("horizon").value !== view.horizon) byId("horizon").value = view.horizon;
    byId("percent").checked = view.percent;
    if (differs("chance")) showChance();
    if (["next", "horizon", "percent"].some(differs)) showFollowed();
    shown = view;
  });
}

export function showMeaning(latest) {
  result = latest?.spans.length ? latest : null;
  byId("chance").disabled = byId("next").disabled = !result;
  showFollowed();
  showChance();
}

async function showChance() {
  if (isPending("chance") && !view.chance) ask("stop_chance");
  forget("chance");
  hasChance = false;
  cards.annotate("chance");
  const wanted = result && view.chance;
  byId("chance-note").textContent = wanted ? "Searching random series…" : "";
  byId("chance-progress").hidden = !wanted;
  if (!wanted) return;

  byId("chance-progress").value = 0;
  const polling = setInterval(showChanceProgress, PROGRESS_MS);
  const found = await ask("chance", { id: result.id });
  clearInterval(polling);
  if (isPending("chance")) return;
  hasChance = Boolean(found);
  const written = (p) => (p === null ? "an example" : `p ${p.toFixed(3)}`);
  if (found) cards.annotate("chance", found.p.map(written), found.p.map((p) => p !== null && p <= 0.05));
  byId("chance-note").textContent = found ? CHANCE : "";
  byId("chance-progress").hidden = true;
}

async function showChanceProgress() {
  const progress = isPending("chance_progress") ? null : await ask("chance_progress");
  if (progress) byId("chance-progress").value = progress.share;
}

async function showFollowed() {
  forget("outcomes");
  byId("followed").hidden = !(result && view.next);
  cards.annotate("next");
  if (byId("followed").hidden) return;
  clearErrors("horizon", "percent");
  const found = await ask("outcomes", { id: result.id, horizon: horizon(), percent: view.percent }, "horizon");
  if (isPending("outcomes") || !result) return;
  cards.annotate("next", found?.changes.map((change) => change && `then ${change}`));
  byId("verdict").textContent = found?.verdict ?? "";
  byId("followed-notes").textContent = found?.remarks.join("\n") ?? "";
  byId("summary").replaceChildren(...(found?.table ?? []).map((row, index) =>
    html("tr", {}, ...row.map((cell) => html(index ? "td" : "th", {}, cell)))));
  byId("fan").replaceChildren(...(found?.paths.length ? fan(found) : []));
}

function fan({ paths, median, fan: usual, span }) {
  const [left, right, top, bottom] = [50, 632, 10, 168];
  const xs = median.map((_, i) => left + ((right - left) * i) / (median.length - 1));
  const up = scale([...paths.flat(), ...usual.flat()], bottom, top);
  const line = (ys, name) => svg("path", { class: name, d: pathData(xs, ys.map(up)) });
  const band = (low, high) => svg("path", {
    class: "band", d: pathData([...xs, ...xs.toReversed()], [...low, ...high.toReversed()].map(up)),
  });
  const label = (text, x, y, anchor) => svg("text", { x, y, "text-anchor": anchor }, text);
  const ticks = [0, up.low, up.high].filter((value, i) => !i || Math.abs(up(value) - up(0)) > 12);
  const number = (value) => value.toLocaleString("en", { maximumSignificantDigits: 3, signDisplay: "exceptZero" });
  return [
    band(usual[0], usual[4]), band(usual[1], usual[3]), line(usual[2], "usual"),
    ...paths.map((path) => line(path, "each")), line(median, "line"),
    ...ticks.map((value) => label(number(value), left - 6, up(value) + 4, "end")),
    label("Blue: the matches and their median. Grey: the middle 50% and 80% after any moment.", left, 186, "start"),
    label(span, right, 186, "end"),
  ];
}
