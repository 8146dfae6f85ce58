// What the user says about windows of the data: that they are events, or are not.

import { nameOf, startFrom } from "./edits.js";
import { tell } from "./notice.js";
import { activePattern, change, isStretch, state, undo } from "./state.js";

const MOST_EXAMPLES = 100; // A pattern takes this many examples and answers together.
const CLEARANCE = 0.001; // A window that is trimmed keeps this share of its length clear of its neighbour.

export const stretchOf = ({ key, start, stop }) => ({ key, start, stop });
const lengthOf = ({ start, stop }) => stop - start;
const overlapOf = (first, second) =>
  (first.key === second.key ? Math.min(first.stop, second.stop) - Math.max(first.start, second.start) : -Infinity);

/** Whether two windows show the same event, since they share most of the shorter one. */
export const isSameEvent = (first, second) => overlapOf(first, second) >= Math.min(lengthOf(first), lengthOf(second)) / 2;

export const verdictOn = (window) => state.answers.find((answer) => isSameEvent(answer, window))?.verdict;

const isSequence = (member) => "sequence" in member || Boolean(member.isSequence);

/** Neither a sequence nor a search by PIPs can learn. */
export const canAnswer = () => state.method !== "pip" && !state.patterns.some((pattern) => pattern.like.some(isSequence));

/**
 * Takes a verdict on a window, in place of whatever was said of the same event. A card that was put
 * to the user says how it was `asked`, which is what moves the cut. Returns whether it was taken.
 */
export function answer(window, verdict) {
  const isElsewhere = (member) => !isStretch(member) || !isSameEvent(member, window);
  const replaced = state.answers.find((earlier) => !isElsewhere(earlier));
  const answers = state.answers.filter(isElsewhere);
  const patterns = state.patterns.map((pattern) => ({ ...pattern, like: pattern.like.filter(isElsewhere) }));
  const settled = [...answers, ...patterns.flatMap((pattern) => pattern.like.filter(isStretch))];
  answers.push({ ...clearOf(window, settled), verdict, asked: window.asked ?? replaced?.asked });

  for (const [index, pattern] of patterns.entries()) {
    if (pattern.like.length || !state.patterns[index].like.length) continue;
    // The pattern has lost the example that it started from, so an accepted window takes its place.
    const heir = answers.findIndex((accepted) => accepted.verdict === pattern.number);
    if (heir < 0) return refuse(`That is the only example of ${nameOf(state.patterns[index])}. Accept another one first, or clear the pattern.`);
    pattern.like = answers.splice(heir, 1).map(stretchOf);
  }
  const sizeOf = ({ number, like }) => like.length + answers.filter((given) => [number, "no"].includes(given.verdict)).length;
  if (patterns.some((pattern) => sizeOf(pattern) > MOST_EXAMPLES)) {
    return refuse(`A pattern takes at most ${MOST_EXAMPLES} examples and answers. Remove one first, or drag the cut.`);
  }
  change({ patterns, answers });
  return true;
}

function refuse(reason) {
  tell(reason);
  return false;
}

/** A window without the edges that it shares with its neighbours, whose answers it would replace. */
function clearOf(window, neighbours) {
  const trimmed = stretchOf(window);
  const clearance = CLEARANCE * lengthOf(window);
  for (const neighbour of neighbours.filter((other) => overlapOf(other, window) >= 0)) {
    if (neighbour.start < window.start) trimmed.start = Math.max(trimmed.start, neighbour.stop + clearance);
    else trimmed.stop = Math.min(trimmed.stop, neighbour.start - clearance);
  }
  return trimmed;
}

/**
 * Takes a stretch that was dragged across. Once a pattern rests on the data, that is a missed event.
 * Before then it is a new example. The notice offers the other meaning.
 */
export function pick(stretch) {
  const pattern = activePattern();
  const name = nameOf(pattern);
  const add = () => answer(stretch, pattern.number);
  const startAgain = () => startFrom([stretch]);
  const instead = (act) => () => {
    undo();
    act();
  };
  const isDrawn = pattern.like.every((member) => !isStretch(member) && !member.file);
  const canAdd = pattern.like.length && canAnswer() && !(isDrawn && state.columns.length > 1);
  const before = state;
  if (canAdd && (!isDrawn || state.answers.length)) {
    add();
    const others = {};
    for (const other of state.patterns.filter(({ number, like }) => number !== pattern.number && like.length)) {
      others[`It is ${nameOf(other)}`] = instead(() => answer(stretch, other.number));
    }
    others["It is not one"] = instead(() => answer(stretch, "no"));
    others["Start again from it"] = instead(startAgain);
    if (state !== before) tell(`Added to ${name}.`, others);
  } else {
    startAgain();
    if (canAdd) tell(`That is the pattern now, in place of ${name}.`, { [`Add it to ${name} instead`]: instead(add) });
  }
}
