// The ways in which patterns change: they are started, reshaped, added and removed.

import { counted } from "./dom.js";
import { tell } from "./notice.js";
import { isAboutLevel, linesOf, mirrored, namesCorner, renumbered } from "./rules.js";
import { BLANK_PATTERN, activePattern, change, isSame, state, undo } from "./state.js";

/** A pattern's name as it was typed, or else one that tells it from the others. */
export function nameOf(pattern) {
  const own = pattern.like[0]?.name;
  const isTaken = state.patterns.some((other) => other !== pattern && (other.name || other.like[0]?.name) === own);
  return pattern.name || (own && !isTaken ? own : `pattern-${pattern.number + 1}`);
}

/** The patterns, with some changes to the one that is chosen. */
const withActive = (changes) =>
  state.patterns.map((pattern) => (pattern.number === state.active ? { ...pattern, ...changes } : pattern));

export const changePattern = (changes, kind = null) => change({ patterns: withActive(changes) }, kind);

export function addPattern() {
  const taken = state.patterns.map((pattern) => pattern.number);
  let number = 0;
  while (taken.includes(number)) number += 1;
  change({ patterns: [...state.patterns, { ...BLANK_PATTERN, number }], active: number });
}

/** Removes the chosen pattern with its fields. */
export function removePattern() {
  setAsideAnswers({ patterns: state.patterns.filter((pattern) => pattern.number !== state.active) });
}

/**
 * Starts the chosen pattern again from some members. What the user has typed stays, and what the
 * page had filled in goes. The `offered` settings fill whatever is then empty.
 */
export function startFrom(like, offered = {}, kind = null) {
  const pattern = activePattern();
  if (isSame(like, pattern.like)) return;
  const filledRules = linesOf(pattern.filled.rules ?? "");
  const typed = { rules: linesOf(pattern.rules).filter((rule) => !filledRules.includes(rule)).join("\n") };
  for (const field of ["name", "shortest", "longest"]) {
    typed[field] = pattern[field] === pattern.filled[field] ? "" : pattern[field];
  }
  // A cut means nothing for another pattern, whose scores differ.
  const started = withFilled({ ...pattern, ...typed, like, min_score: "", own_score: "", filled: {} }, offered);
  setAsideAnswers({ patterns: withActive(started) }, kind);
}

/** Changes the patterns, and drops the answers that were about the chosen one alone. */
function setAsideAnswers(changes, kind = null) {
  const hasOthers = state.patterns.some((pattern) => pattern.number !== state.active && pattern.like.length);
  const others = hasOthers ? state.answers.filter((answer) => answer.verdict !== state.active) : [];
  const answers = others.map(({ asked, ...answer }) => (asked?.of === state.active ? answer : { ...answer, asked }));
  const dropped = state.answers.length - answers.length;
  change({ ...changes, answers }, kind);
  if (dropped) tell(`The pattern's ${counted(dropped, "answer")} went with it.`, { Undo: undo });
}

/** A pattern with its empty fields filled in. Rules are added to any that it has. */
function withFilled(pattern, { rules = "", ...offered }) {
  const hasLengths = pattern.shortest || pattern.longest;
  const isEmpty = (field) => (["shortest", "longest"].includes(field) ? !hasLengths : !pattern[field]);
  const filled = Object.fromEntries(Object.entries(offered).filter(([field]) => isEmpty(field)));
  const allRules = [...linesOf(rules), ...linesOf(pattern.rules)].join("\n");
  return { ...pattern, ...filled, rules: allRules, filled: { ...pattern.filled, ...filled, rules } };
}

/** The chosen pattern as a sketch. The settings of a name, which is `entry`, move into the fields. */
function asSketch(points, entry) {
  const pattern = { ...activePattern(), like: activePattern().like.with(0, { points }) };
  if (!entry) return pattern;
  return withFilled(pattern, { rules: entry.rules.join("\n"), own_score: String(entry.min_score ?? ""), ...endsOf(entry.duration) });
}

/** The two fields for a duration like "30..2000steps", "4steps.." or "1h". */
function endsOf(duration) {
  if (!duration) return {};
  const [shortest, longest = shortest] = duration.split("..");
  const unit = /\d$/.test(shortest) ? /\D*$/.exec(longest)[0] : "";
  return { shortest: shortest + unit, longest };
}

/** A pattern with each rule rewritten, or dropped if `rewrite` gives nothing for it. */
function withRules(pattern, rewrite) {
  const rewritten = (text) => linesOf(text).map(rewrite).filter(Boolean).join("\n");
  const filled = { ...pattern.filled, rules: rewritten(pattern.filled.rules ?? "") };
  return { ...pattern, rules: rewritten(pattern.rules), filled };
}

export function movePoints(points, entry, kind) {
  changePattern(asSketch(points, entry), kind);
}

/** `points` have a new one at `index`. */
export function addPoint(points, entry, index) {
  changePattern(withRules(asSketch(points, entry), (rule) => renumbered(rule, index, 1)));
}

/** `points` have lost the one that was at `index`. */
export function removePoint(points, entry, index) {
  const pattern = asSketch(points, entry);
  const lost = linesOf(pattern.rules).filter((rule) => namesCorner(rule, index));
  changePattern(withRules(pattern, (rule) => !lost.includes(rule) && renumbered(rule, index, -1)));
  if (lost.length) tell(`That point took ${counted(lost.length, "rule")} with it: ${lost.join("; ")}`, { Undo: undo });
}

export function flip(points, entry) {
  const pattern = asSketch(points.map(({ x, y }) => ({ x, y: Math.round(1000 - 10 * y) / 10 })), entry);
  const unturned = linesOf(pattern.rules).filter(isAboutLevel);
  const flipped = withRules(pattern, (rule) => (isAboutLevel(rule) ? rule : mirrored(rule)));
  // The windows that were accepted show the shape the other way up, so they cannot stay.
  setAsideAnswers({ patterns: withActive(flipped) });
  if (unturned.length) tell(`These rules name a level, and were not flipped: ${unturned.join("; ")}`, { Undo: undo });
}
