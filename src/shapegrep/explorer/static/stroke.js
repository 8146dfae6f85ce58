// Turns the path of a pointer into the few corners that it was meant to have.
// Points are {x, y}, each from 0 to 100, with y upwards.

import { clamp, scale } from "./dom.js";

export const LEAST_GAP = 0.5;
export const MOST_POINTS = 60;
const WOBBLE = 3; // A hand strays this far from the line that it means.
const ASPECT = 2; // A step across counts this many times as much as a step up.
const LEAST_WIDTH = 5;

export const rounded = (value) => Math.round(value * 10) / 10;

export function filling(points) {
  const across = scale(points.map((p) => p.x), 0, 100);
  const up = scale(points.map((p) => p.y), 0, 100);
  return points.map(({ x, y }) => ({ x: rounded(across(x)), y: rounded(up(y)) }));
}

/** How far each point of a stroke lies from the straight line between its ends. */
export function bends(stroke) {
  const [first, last] = [stroke[0], stroke.at(-1)];
  const [width, height] = [ASPECT * (last.x - first.x), last.y - first.y];
  return stroke.map((point) => {
    const [x, y] = [ASPECT * (point.x - first.x), point.y - first.y];
    const share = clamp((x * width + y * height) / (width ** 2 + height ** 2 || 1), 0, 1);
    return Math.hypot(x - share * width, y - share * height);
  });
}

/** The corners of a stroke (Ramer, Douglas and Peucker). */
function corners(stroke) {
  const distances = bends(stroke);
  const farthest = distances.indexOf(Math.max(...distances));
  if (distances[farthest] < WOBBLE) return [stroke[0], stroke.at(-1)];
  return [...corners(stroke.slice(0, farthest + 1)).slice(0, -1), ...corners(stroke.slice(farthest))];
}

/** A stroke as a sketch, whichever way it was drawn. It fills the box, unless it is level. */
export function sketchOf(stroke) {
  const forwards = stroke.at(-1).x < stroke[0].x ? stroke.toReversed() : stroke;
  // Only the corners are moved apart. A slow stroke has many points on an upright edge, and to
  // move each of them would widen it.
  const line = [];
  for (const { x, y } of corners(forwards).slice(0, MOST_POINTS)) {
    line.push({ x: Math.max(x, (line.at(-1)?.x ?? -Infinity) + LEAST_GAP), y });
  }
  if (line.at(-1).x - line[0].x <= LEAST_WIDTH) return null;
  const { low, high } = scale(line.map((p) => p.y), 0, 1);
  return filling(high - low < 2 * WOBBLE ? [line[0], { ...line.at(-1), y: line[0].y }] : line);
}
