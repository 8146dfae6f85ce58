// The box in which a pattern is drawn. Points are {x, y}, each from 0 to 100, with y upwards.

import { byId, clamp, follow, pathData, scale, svg } from "./dom.js";

const [WIDTH, HEIGHT, MARGIN] = [300, 140, 12];
const LEAST_GAP = 0.5;
const MOST_POINTS = 60;
const WOBBLE = 3;
const HELP = {
  empty: "Draw a line here, from left to right.",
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

export class SketchBox {
  points = [];

  constructor(onEdit) {
    this.box = byId("sketch");
    this.onEdit = onEdit;
    this.box.addEventListener("pointerdown", (event) => event.button || this.#press(event));
    this.box.addEventListener("dblclick", (event) => this.#remove(this.#pointAt(event)));
    this.box.addEventListener("keydown", (event) => this.#key(event));
    this.show([]);
  }

  show(points, focused = -1) {
    this.points = points;
    const handles = points.map(({ x, y }, i) => svg("circle", {
      cx: left(x), cy: down(y), r: 5, role: "button", tabindex: 0,
      "aria-label": `Point ${i + 1} of ${points.length}, at ${x}, height ${y}. ${KEYS}`,
    }));
    this.box.replaceChildren(lineThrough(points, "pattern"), lineThrough(points, "reach"), ...handles);
    byId("sketch-help").textContent = points.length ? HELP.points : HELP.empty;
    handles[focused]?.focus();
  }

  showExample({ x, y }) {
    this.points = [];
    const points = x.map((place, i) => ({ x: place, y: y[i] })).filter((p) => p.y !== null);
    this.box.replaceChildren(lineThrough(filling(points), "pattern"));
    byId("sketch-help").textContent = HELP.example;
  }

  flip() {
    this.#edit(this.points.map(({ x, y }) => ({ x, y: rounded(100 - y) })));
  }

  #edit(points, focused = -1, isNew = false) {
    this.show(points, focused);
    this.onEdit(points, isNew);
  }

  #placeOf(event) {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(this.box.getScreenCTM().inverse());
    const share = (at, size) => rounded(clamp((100 * (at - MARGIN)) / (size - 2 * MARGIN), 0, 100));
    return { x: share(x, WIDTH), y: share(HEIGHT - y, HEIGHT) };
  }

  #pointAt(event) {
    const { x, y } = this.#placeOf(event);
    const distances = this.points.map((p) => Math.hypot(left(p.x) - left(x), down(p.y) - down(y)));
    return Math.min(...distances) < 10 ? distances.indexOf(Math.min(...distances)) : -1;
  }

  #press(event) {
    let index = this.#pointAt(event);
    if (index < 0 && event.target.matches(".reach")) index = this.#insert(this.#placeOf(event));
    if (index >= 0) follow(this.box, event, (move) => this.#move(index, this.#placeOf(move)));
    else this.#draw(event);
  }

  #draw(event) {
    const stroke = [this.#placeOf(event)];
    const trace = this.box.appendChild(svg("g"));
    follow(this.box, event, (move) => {
      const place = this.#placeOf(move);
      const last = stroke.at(-1);
      if (place.x >= last.x + LEAST_GAP) stroke.push(place);
      else if (Math.abs(place.y - last.y) > WOBBLE && last.x < 100) stroke.push({ x: rounded(last.x + LEAST_GAP), y: place.y });
      trace.replaceChildren(lineThrough(stroke, "line"));
    }, () => {
      trace.remove();
      if (stroke.at(-1).x - stroke[0].x > 5) this.#edit(filling(corners(stroke).slice(0, MOST_POINTS)), -1, true);
    });
  }

  #move(index, { x, y }, focused = -1) {
    const low = (this.points[index - 1]?.x ?? -LEAST_GAP) + LEAST_GAP;
    const high = (this.points[index + 1]?.x ?? 100 + LEAST_GAP) - LEAST_GAP;
    const place = low <= high ? rounded(clamp(x, low, high)) : this.points[index].x;
    this.#edit(this.points.with(index, { x: place, y: rounded(clamp(y, 0, 100)) }), focused);
  }

  #insert(place, takesFocus = false) {
    const index = this.points.findIndex((p) => p.x > place.x);
    const crowded = this.points.some((p) => Math.abs(p.x - place.x) < LEAST_GAP);
    if (index < 1 || crowded || this.points.length >= MOST_POINTS) return -1;
    this.#edit(this.points.toSpliced(index, 0, place), takesFocus ? index : -1);
    return index;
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
    if (step) this.#move(index, { x: here.x + size * step[0], y: here.y + size * step[1] }, index);
    else if (event.key === "Enter") this.#insert({ x: rounded((here.x + next.x) / 2), y: rounded((here.y + next.y) / 2) }, true);
    else if (event.key === "Delete" || event.key === "Backspace") this.#remove(index, true);
    else return;
    event.preventDefault();
  }
}
