// Says what the page has just done on the user's behalf, until the question next changes.

import { byId, html } from "./dom.js";

/** `actions` maps the label of each button that follows the text to what it does. */
export function tell(text, actions = {}) {
  const buttons = Object.entries(actions).map(([label, onclick]) => html("button", { type: "button", onclick }, label));
  const close = html("button", { type: "button", class: "quiet", "aria-label": "Close", onclick: hideNotice }, "×");
  byId("notice").replaceChildren(html("span", {}, text), ...buttons, close);
}

export function hideNotice() {
  byId("notice").replaceChildren();
}
