// Whether the matches mean anything: their chance, and what followed them.

import { ask, clearErrors, forget, isPending } from "./api.js";
import { byId, html, pathData, scale, svg } from "./dom.js";

const CHANCE = "p is how often the same search finds as good a match in random series of the same texture.";
const isOn = (id) => byId(id).getAttribute("aria-pressed") === "true";
const horizon = () => byId("horizon").value || byId("horizon").placeholder;
let [answer, cards] = [null, null];

/** What the page shows beside the matches, and so what an export must hold too. */
export const shownMeaning = () =>
  ({ chance: isOn("chance"), horizon: isOn("next") ? horizon() : "", percent: byId("percent").checked });

export function setUpMeaning(ownCards) {
  cards = ownCards;
  for (const [id, show] of [["chance", showChance], ["next", showFollowed]]) {
    byId(id).onclick = () => {
      byId(id).setAttribute("aria-pressed", !isOn(id));
      show();
    };
  }
  byId("horizon").oninput = byId("percent").onchange = showFollowed;
}

export function showMeaning(latest) {
  answer = latest?.spans.length ? latest : null;
  byId("chance").disabled = byId("next").disabled = !answer;
  showFollowed();
  showChance();
}

async function showChance() {
  forget("chance");
  cards.annotate("chance");
  const wanted = answer && isOn("chance");
  byId("chance-note").textContent = wanted ? "Searching random series…" : "";
  if (!wanted) return;
  const found = await ask("chance", { id: answer.id });
  const written = (p) => (p === null ? "an example" : `p ${p.toFixed(3)}`);
  if (found) cards.annotate("chance", found.p.map(written), found.p.map((p) => p !== null && p <= 0.05));
  if (!isPending("chance")) byId("chance-note").textContent = found ? CHANCE : "";
}

async function showFollowed() {
  forget("outcomes");
  byId("followed").hidden = !(answer && isOn("next"));
  cards.annotate("next");
  if (byId("followed").hidden) return;
  clearErrors("horizon", "percent");
  const found = await ask("outcomes", { id: answer.id, horizon: horizon(), percent: byId("percent").checked }, "horizon");
  if (isPending("outcomes") || !answer) return;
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
