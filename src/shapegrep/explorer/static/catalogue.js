// The named patterns, as thumbnails. They are one stop for Tab, with arrows inside.

import { byId, html, thumbnail } from "./dom.js";
import { startFrom } from "./edits.js";
import { activePattern, onChange } from "./state.js";

const COLUMNS = 4;

export function setUpCatalogue(entries) {
  const buttons = entries.map(({ name, description, points }, index) => {
    const line = { x: points.map((p) => p.x), y: points.map((p) => p.y) };
    return html("button", {
      type: "button", tabindex: index ? -1 : 0, value: name, "aria-label": name, title: description,
      onclick: () => startFrom([{ name }]),
    }, thumbnail([["shape", line]]), html("span", {}, name.replaceAll("-", " ")));
  });
  byId("catalogue").replaceChildren(...buttons);
  byId("catalogue").onkeydown = (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -COLUMNS, ArrowDown: COLUMNS }[event.key];
    const next = buttons[buttons.indexOf(event.target) + step];
    if (!next) return;
    event.preventDefault();
    for (const button of buttons) button.tabIndex = button === next ? 0 : -1;
    next.focus();
  };
  onChange(() => {
    for (const button of buttons) button.setAttribute("aria-pressed", button.value === activePattern().like[0]?.name);
  });
}
