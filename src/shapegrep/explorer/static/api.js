// Requests to the server, and its errors beside the fields that they name.

import { byId } from "./dom.js";

const STOPPED = "No answer came. If the explorer was stopped, run the same command again, and it will offer to carry on.";
const RESTARTED = "This page is from an earlier run. Open the address that shapegrep printed last, which offers to carry on.";

const token = new URLSearchParams(location.search).get("token");
const tab = crypto.getRandomValues(new Uint32Array(2)).join("-");
const pending = new Map();

/**
 * The answer, or null if it failed or a newer request has been made in its `lane`. An error goes to
 * the field that it names, or else to `errorsAt`. If that is a function, it takes every error.
 */
export async function ask(action, fields = {}, errorsAt = "general", lane = action) {
  forget(lane);
  const mine = new AbortController();
  pending.set(lane, mine);
  let answer;
  try {
    const response = await fetch(`/api/${action}`, {
      method: "POST",
      headers: { "Content-Type": "application/json", "X-Token": token },
      body: JSON.stringify({ ...fields, tab }),
      signal: mine.signal,
    });
    answer = response.status === 403 ? { error: RESTARTED, field: "general" } : await response.json();
  } catch {
    answer = { error: STOPPED, field: "general" };
  }
  if (mine.signal.aborted) return null;
  pending.delete(lane);
  // Requests can overtake each other, and then the one that is wanted may be the one cancelled.
  if (answer.superseded) return ask(action, fields, errorsAt, lane);
  if (answer.error && typeof errorsAt === "function") errorsAt(answer.error);
  else if (answer.error) showError(answer.error, byId(`${answer.field}-error`) ? answer.field : errorsAt);
  return answer.error ? null : answer;
}

export const isPending = (lane) => pending.has(lane);

/** Drops the answer to the request that is under way. */
export function forget(lane) {
  pending.get(lane)?.abort();
  pending.delete(lane);
}

export function showError(message, field) {
  byId(`${field}-error`).textContent = message;
  if (message) byId(`${field}-error`).scrollIntoView({ block: "nearest" });
  for (const input of document.querySelectorAll(`[aria-describedby="${field}-error"]`)) {
    input.setAttribute("aria-invalid", Boolean(message));
  }
}

export function clearErrors(...fields) {
  for (const field of fields) showError("", field);
}
