// The box in which a pattern is drawn. Points are {x, y}, each from 0 to 100, with y upwards.

import { byId, clamp, follow, pathData, svg } from "./dom.js";
import { LEAST_GAP, MOST_POINTS, bends, filling, rounded, sketchOf } from "./stroke.js";

const [WIDTH, HEIGHT, MARGIN] = [300, 116, 18];
const SLIP_PIXELS = 4; // A pointer that moves less has clicked.
const HANDLE = 8;
const LONG_PULL = 20; // An end that is dragged this far inwards may be the start of a drawing.
const CLEAR_BEND = 15; // A stroke that strays this far from a straight line has a corner.
const LABEL_ROOM = 20; // The labels of two corners need to be this far apart.
const KEYS = "Arrows move it, Enter adds one after it, and Delete removes it.";

const left = (x) => MARGIN + (x / 100) * (WIDTH - 2 * MARGIN);
const down = (y) => HEIGHT - MARGIN - (y / 100) * (HEIGHT - 2 * MARGIN);
const lineThrough = (points, name) =>
  svg("path", { class: name, d: pathData(points.map((p) => left(p.x)), points.map((p) => down(p.y))) });

/** The name that rules have for each corner, beside it and on the side where the line is not. */
function cornerLabels(points) {
  const placed = [];
  return points.flatMap(({ x, y }, index) => {
    const neighbours = [points[index - 1] ?? points[index + 1], points[index + 1] ?? points[index - 1]];
    const isPeak = 2 * y > neighbours[0].y + neighbours[1].y;
    const place = { x: left(x), y: down(y) + (isPeak ? -8 : 15) };
    if (placed.some((other) => Math.abs(other.x - place.x) < LABEL_ROOM && Math.abs(other.y - place.y) < LABEL_ROOM / 2)) return [];
    placed.push(place);
    return [svg("text", { ...place, "text-anchor": "middle" }, `p${index}`)];
  });
}

/**
 * Whether a stroke that began on an end of the sketch is someone drawing over it. That is so once it
 * passes the next point, or has gone far and turned a corner. A lone line is scaled to fill the box,
 * so there is no other reason to pull its end far inwards.
 */
function isDrawing(stroke, points, index) {
  const inwards = { 0: 1, [points.length - 1]: -1 }[index];
  if (!inwards) return false;
  const pull = inwards * (stroke.at(-1).x - points[index].x);
  const room = inwards * (points[index + inwards].x - points[index].x);
  return pull > room || (pull > LONG_PULL && (points.length === 2 || Math.max(...bends(stroke)) > CLEAR_BEND));
}

export class SketchBox {
  points = [];
  #focused = -1;

  /**
   * Each callback takes the new points. `onMove` and `onDraw` also take the kind of change, and
   * `onAdd` and `onRemove` the index of the point.
   */
  constructor(callbacks) {
    Object.assign(this, { box: byId("sketch"), ...callbacks });
    this.box.addEventListener("pointerdown", (event) => event.button || this.#press(event));
    this.box.addEventListener("dblclick", (event) => this.#remove(this.#pointAt(event)));
    this.box.addEventListener("keydown", (event) => this.#key(event));
    this.show([]);
  }

  show(points) {
    this.points = points;
    const handles = points.map(({ x, y }, i) => svg("circle", {
      cx: left(x), cy: down(y), r: 5, role: "button", tabindex: 0,
      "aria-label": `Point p${i}, at ${x}, height ${y}. ${KEYS}`,
    }));
    this.box.replaceChildren(lineThrough(points, "pattern"), lineThrough(points, "reach"), ...cornerLabels(points), ...handles);
    handles[this.#focused]?.focus();
  }

  /** A point with no height breaks the line. */
  showExample(points) {
    const runs = [[]];
    const filled = filling(points.filter((p) => p.y !== null));
    for (const { y } of points) y === null ? runs.push([]) : runs.at(-1).push(filled.shift());
    this.points = [];
    this.box.replaceChildren(...runs.filter((run) => run.length).map((run) => lineThrough(run, "pattern")));
  }

  /** Makes an edit, after which the point at an index has the focus. */
  #edit(focused, edit) {
    this.#focused = focused;
    edit();
    this.#focused = -1;
  }

  /** A place may lie beyond 0 to 100, or a stroke through the margin would gain corners there. */
  #placeOf(event) {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(this.box.getScreenCTM().inverse());
    const share = (at, size) => rounded((100 * (at - MARGIN)) / (size - 2 * MARGIN));
    return { x: share(x, WIDTH), y: share(HEIGHT - y, HEIGHT) };
  }

  #pointAt(event) {
    const { x, y } = this.#placeOf(event);
    const distances = this.points.map((p) => Math.hypot(left(p.x) - left(x), down(p.y) - down(y)));
    return Math.min(...distances) < HANDLE ? distances.indexOf(Math.min(...distances)) : -1;
  }

  /** A click on the line adds a point, a drag of a point moves it, and any other stroke starts anew. */
  #press(event) {
    const [stroke, kind, points] = [[this.#placeOf(event)], { isHeld: true }, this.points];
    const isOnLine = event.target.matches(".reach");
    const trace = svg("g");
    let [index, hasMoved] = [this.#pointAt(event), false];
    follow(this.box, event, (move) => {
      stroke.push(this.#placeOf(move));
      hasMoved ||= Math.hypot(move.clientX - event.clientX, move.clientY - event.clientY) >= SLIP_PIXELS;
      if (!hasMoved) return;
      if (index >= 0 && isDrawing(stroke, points, index)) {
        index = -1;
        if (this.points !== points) this.onMove(points, kind);
      }
      if (index >= 0) this.#move(index, stroke.at(-1), -1, kind);
      else this.box.appendChild(trace).replaceChildren(lineThrough(stroke, "line"));
    }, () => {
      trace.remove();
      if (index >= 0) return;
      const drawn = hasMoved && sketchOf(stroke);
      if (drawn) this.onDraw(drawn, kind);
      else if (!hasMoved && isOnLine) this.#insert({ x: stroke[0].x, y: clamp(stroke[0].y, 0, 100) });
    });
  }

  #move(index, { x, y }, focused, kind) {
    const low = (this.points[index - 1]?.x ?? -LEAST_GAP) + LEAST_GAP;
    const high = (this.points[index + 1]?.x ?? 100 + LEAST_GAP) - LEAST_GAP;
    const place = low <= high ? rounded(clamp(x, low, high)) : this.points[index].x;
    this.#edit(focused, () => this.onMove(this.points.with(index, { x: place, y: rounded(clamp(y, 0, 100)) }), kind));
  }

  #insert(place, takesFocus = false) {
    const index = this.points.findIndex((p) => p.x > place.x);
    const crowded = this.points.some((p) => Math.abs(p.x - place.x) < LEAST_GAP);
    if (index < 1 || crowded || this.points.length >= MOST_POINTS) return;
    this.#edit(takesFocus ? index : -1, () => this.onAdd(this.points.toSpliced(index, 0, place), index));
  }

  #remove(index, takesFocus = false) {
    if (index < 0 || this.points.length <= 2) return;
    this.#edit(takesFocus ? Math.max(index - 1, 0) : -1, () => this.onRemove(this.points.toSpliced(index, 1), index));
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
