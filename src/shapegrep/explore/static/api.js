// Requests to the server, and its errors beside the fields that they name.

import { byId } from "./dom.js";

const token = new URLSearchParams(location.search).get("token");
const pending = new Map();

/** The answer, or null if it failed or a newer request has been made in its `lane`. */
export async function ask(action, fields = {}, errorsAt = "general", lane = action) {
  forget(lane);
  const mine = new AbortController();
  pending.set(lane, mine);
  let answer;
  try {
    const response = await fetch(`/api/${action}`, {
      method: "POST",
      headers: { "Content-Type": "application/json", "X-Token": token },
      body: JSON.stringify(fields),
      signal: mine.signal,
    });
    answer = await response.json();
  } catch {
    answer = { error: "No answer came. See the terminal in which shapegrep explore was started.", field: "general" };
  }
  if (mine.signal.aborted) return null;
  pending.delete(lane);
  if (answer.superseded && action === "search") answer = { error: "A search in another tab took this one's place.", field: "general" };
  if (answer.error) showError(answer.error, byId(`${answer.field}-error`) ? answer.field : errorsAt);
  return answer.error || answer.superseded ? null : answer;
}

export const isPending = (lane) => pending.has(lane);

/** Drops the answer to the request that is under way. */
export function forget(lane) {
  pending.get(lane)?.abort();
  pending.delete(lane);
}

export function showError(message, field) {
  byId(`${field}-error`).textContent = message;
  for (const input of document.querySelectorAll(`[aria-describedby="${field}-error"]`)) {
    input.setAttribute("aria-invalid", Boolean(message));
  }
}

export function clearErrors(...fields) {
  for (const field of fields) showError("", field);
}
