// Small ways to build the page. Text goes in only as text, never as markup.

export const byId = (id) => document.getElementById(id);

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  node.append(...children.filter(Boolean));
  return node;
}

export const html = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** A number with its noun, as in "1 rule" or "no rules". */
export const counted = (count, noun) => `${count ? count.toLocaleString("en") : "no"} ${noun}${count === 1 ? "" : "s"}`;

export const colour = (name) =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

/** A function that maps the range of `values` onto `from` to `to`. */
export function scale(values, from, to) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) {
    if (value !== null) [low, high] = [Math.min(low, value), Math.max(high, value)];
  }
  const map = (value) => from + (to - from) * (high > low ? (value - low) / (high - low) : 0.5);
  return Object.assign(map, { low, high });
}

export const pathData = (xs, ys) =>
  xs.map((x, i) => `${i ? "L" : "M"}${x.toFixed(2)} ${ys[i].toFixed(2)}`).join("");

/** Pairs of a class and a line `{x, y}`, in one scale that fills the picture. */
export function thumbnail(lines) {
  const all = lines.map(([, line]) => line);
  const across = scale(all.flatMap((line) => line.x), 0, 100);
  const up = scale(all.flatMap((line) => line.y), 100, 0);
  const paths = lines.map(([name, { x, y }]) =>
    svg("path", { class: name, d: pathData(x.map(across), y.map(up)) }));
  return svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": true }, ...paths);
}

/** Calls `move` for each move of the pointer that `event` pressed, and `end` when it lifts. */
export function follow(target, event, move, end = () => {}) {
  const listening = new AbortController();
  target.setPointerCapture(event.pointerId);
  target.addEventListener("pointermove", move, { signal: listening.signal });
  for (const type of ["pointerup", "pointercancel"]) {
    target.addEventListener(type, (last) => { listening.abort(); end(last); }, { signal: listening.signal });
  }
}

export function download(name, text) {
  const link = html("a", { href: URL.createObjectURL(new Blob([text])), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
