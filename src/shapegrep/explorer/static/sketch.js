// The box in which a pattern is drawn. Points are {x, y}, each from 0 to 100, with y upwards.

import { byId, clamp, follow, pathData, scale, svg } from "./dom.js";

const [WIDTH, HEIGHT, MARGIN] = [300, 110, 10];
const LEAST_GAP = 0.5;
const MOST_POINTS = 60;
const WOBBLE = 3;
const SLIP_PIXELS = 4; // A pointer that moves less has clicked.
const HANDLE = 8;
const HELP = {
  empty: "Draw a shape here.",
  points: "Drag a point, or double-click to remove it. Click the line to add one.",
  example: "An example from the data. Draw here to use a sketch instead.",
};
const KEYS = "Arrows move it, Enter adds one after it, and Delete removes it.";

const left = (x) => MARGIN + (x / 100) * (WIDTH - 2 * MARGIN);
const down = (y) => HEIGHT - MARGIN - (y / 100) * (HEIGHT - 2 * MARGIN);
const rounded = (value) => Math.round(value * 10) / 10;
const lineThrough = (points, name) =>
  svg("path", { class: name, d: pathData(points.map((p) => left(p.x)), points.map((p) => down(p.y))) });

export function filling(points) {
  const across = scale(points.map((p) => p.x), 0, 100);
  const up = scale(points.map((p) => p.y), 0, 100);
  return points.map(({ x, y }) => ({ x: rounded(across(x)), y: rounded(up(y)) }));
}

/** The corners of a stroke (Ramer, Douglas and Peucker). */
function corners(stroke) {
  const [a, b] = [stroke[0], stroke.at(-1)];
  const length = Math.hypot(2 * (b.x - a.x), b.y - a.y);
  const off = stroke.map((p) => Math.abs(2 * ((b.x - a.x) * (p.y - a.y) - (b.y - a.y) * (p.x - a.x))) / length);
  const farthest = off.indexOf(Math.max(...off));
  if (off[farthest] < WOBBLE) return [a, b];
  return [...corners(stroke.slice(0, farthest + 1)).slice(0, -1), ...corners(stroke.slice(farthest))];
}

/** A stroke as a sketch, whichever way it was drawn. It fills the box, unless it is level. */
function sketchOf(stroke) {
  const [first, ...rest] = stroke.at(-1).x < stroke[0].x ? stroke.toReversed() : stroke;
  const line = [first];
  for (const place of rest) {
    const last = line.at(-1);
    if (place.x >= last.x + LEAST_GAP) line.push(place);
    else if (Math.abs(place.y - last.y) > WOBBLE && last.x < 100) line.push({ x: rounded(last.x + LEAST_GAP), y: place.y });
  }
  if (line.at(-1).x - first.x <= 5) return null;
  const { low, high } = scale(line.map((p) => p.y), 0, 1);
  return filling(high - low < 2 * WOBBLE ? [first, { ...line.at(-1), y: first.y }] : corners(line).slice(0, MOST_POINTS));
}

export class SketchBox {
  points = [];
  #focused = -1;

  /** Both take the points and a kind of change: those of an edit, and those of a new sketch. */
  constructor(onEdit, onDraw) {
    Object.assign(this, { box: byId("sketch"), onEdit, onDraw });
    this.box.addEventListener("pointerdown", (event) => event.button || this.#press(event));
    this.box.addEventListener("dblclick", (event) => this.#remove(this.#pointAt(event)));
    this.box.addEventListener("keydown", (event) => this.#key(event));
    this.show([]);
  }

  show(points) {
    this.points = points;
    const handles = points.map(({ x, y }, i) => svg("circle", {
      cx: left(x), cy: down(y), r: 5, role: "button", tabindex: 0,
      "aria-label": `Point ${i + 1} of ${points.length}, at ${x}, height ${y}. ${KEYS}`,
    }));
    this.box.replaceChildren(lineThrough(points, "pattern"), lineThrough(points, "reach"), ...handles);
    byId("sketch-help").textContent = points.length ? HELP.points : HELP.empty;
    handles[this.#focused]?.focus();
  }

  /** A point with no height breaks the line. */
  showExample(points) {
    const runs = [[]];
    const filled = filling(points.filter((p) => p.y !== null));
    for (const { y } of points) y === null ? runs.push([]) : runs.at(-1).push(filled.shift());
    this.points = [];
    this.box.replaceChildren(...runs.filter((run) => run.length).map((run) => lineThrough(run, "pattern")));
    byId("sketch-help").textContent = HELP.example;
  }

  #edit(points, focused = -1, kind = null) {
    this.#focused = focused;
    this.onEdit(points, kind);
    this.#focused = -1;
  }

  #placeOf(event) {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(this.box.getScreenCTM().inverse());
    const share = (at, size) => rounded(clamp((100 * (at - MARGIN)) / (size - 2 * MARGIN), 0, 100));
    return { x: share(x, WIDTH), y: share(HEIGHT - y, HEIGHT) };
  }

  #pointAt(event) {
    const { x, y } = this.#placeOf(event);
    const distances = this.points.map((p) => Math.hypot(left(p.x) - left(x), down(p.y) - down(y)));
    return Math.min(...distances) < HANDLE ? distances.indexOf(Math.min(...distances)) : -1;
  }

  /**
   * A click on the line adds a point, a drag of a point moves it, and any other stroke starts anew.
   * So does a drag of an end that passes the next point, which is someone drawing over the sketch.
   */
  #press(event) {
    const [stroke, kind, points] = [[this.#placeOf(event)], { isHeld: true }, this.points];
    const isOnLine = event.target.matches(".reach");
    const trace = svg("g");
    let [index, hasMoved] = [this.#pointAt(event), false];
    const passes = ({ x }) => (index === 0 ? x > points[1].x : index === points.length - 1 && x < points.at(-2).x);
    follow(this.box, event, (move) => {
      stroke.push(this.#placeOf(move));
      hasMoved ||= Math.hypot(move.clientX - event.clientX, move.clientY - event.clientY) >= SLIP_PIXELS;
      if (!hasMoved) return;
      if (index >= 0 && passes(stroke.at(-1))) index = -1;
      if (index >= 0) this.#move(index, stroke.at(-1), -1, kind);
      else this.box.appendChild(trace).replaceChildren(lineThrough(stroke, "line"));
    }, () => {
      trace.remove();
      if (index >= 0) return;
      const drawn = hasMoved && sketchOf(stroke);
      if (drawn) this.onDraw(drawn, kind);
      else if (!hasMoved && isOnLine) this.#insert(stroke[0]);
    });
  }

  #move(index, { x, y }, focused, kind) {
    const low = (this.points[index - 1]?.x ?? -LEAST_GAP) + LEAST_GAP;
    const high = (this.points[index + 1]?.x ?? 100 + LEAST_GAP) - LEAST_GAP;
    const place = low <= high ? rounded(clamp(x, low, high)) : this.points[index].x;
    this.#edit(this.points.with(index, { x: place, y: rounded(clamp(y, 0, 100)) }), focused, kind);
  }

  #insert(place, takesFocus = false) {
    const index = this.points.findIndex((p) => p.x > place.x);
    const crowded = this.points.some((p) => Math.abs(p.x - place.x) < LEAST_GAP);
    if (index < 1 || crowded || this.points.length >= MOST_POINTS) return;
    this.#edit(this.points.toSpliced(index, 0, place), takesFocus ? index : -1);
  }

  #remove(index, takesFocus = false) {
    if (index < 0 || this.points.length <= 2) return;
    this.#edit(this.points.toSpliced(index, 1), takesFocus ? Math.max(index - 1, 0) : -1);
  }

  #key(event) {
    const index = [...this.box.querySelectorAll("circle")].indexOf(event.target);
    if (index < 0) return;
    const [here, next] = [this.points[index], this.points[index + 1] ?? this.points[index - 1]];
    const step = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 2], ArrowDown: [0, -2] }[event.key];
    const size = event.shiftKey ? 10 : 2;
    if (step) this.#move(index, { x: here.x + size * step[0], y: here.y + size * step[1] }, index, "arrows");
    else if (event.key === "Enter") this.#insert({ x: rounded((here.x + next.x) / 2), y: rounded((here.y + next.y) / 2) }, true);
    else if (event.key === "Delete" || event.key === "Backspace") this.#remove(index, true);
    else return;
    event.preventDefault();
  }
}
