// Makes a question fit the data and the catalogue. It may come from an address or an earlier run.

import { BLANK_PATTERN, isStretch, shaped } from "./state.js";

export const MOST_PATTERNS = 6;
const BLANK_LABELS = { file: "", title: "", kind: "" };

/** Returns the function that tidies questions, given what the server says `about` the data. */
export function tidier(about) {
  const isSound = (member) => {
    if (member.points) return member.points.length > 1 && member.points.every(({ x, y }) => Number.isFinite(x + y));
    if (member.name) return about.patterns.some((entry) => entry.name === member.name);
    return isStretch(member) || typeof (member.sequence ?? member.file) === "string";
  };

  function tidyPatterns(given) {
    const byNumber = new Map();
    for (const fields of given) {
      const pattern = shaped(fields, BLANK_PATTERN);
      const hasColour = Number.isInteger(pattern.number) && pattern.number >= 0 && pattern.number < MOST_PATTERNS;
      if (hasColour) byNumber.set(pattern.number, { ...pattern, like: pattern.like.filter(isSound) });
    }
    return byNumber.size ? [...byNumber.values()] : [BLANK_PATTERN];
  }

  return (given) => {
    const columns = [...new Set(given.columns)].filter((name) => about.columns.some((column) => column.name === name));
    if (!columns.length) columns.push(about.column);
    const { keys } = about.columns.find((column) => column.name === columns[0]);
    const patterns = tidyPatterns(given.patterns);
    const numbers = patterns.map((pattern) => pattern.number);
    const verdicts = ["no", "skip", ...patterns.filter((pattern) => pattern.like.length).map((pattern) => pattern.number)];
    return {
      ...given,
      columns,
      patterns,
      key: keys.includes(given.key) ? given.key : keys[0],
      active: numbers.includes(given.active) ? given.active : numbers.at(-1),
      answers: given.answers.filter((answer) => isStretch(answer) && verdicts.includes(answer.verdict)),
      labels: given.labels.file ? shaped(given.labels, BLANK_LABELS) : {},
    };
  };
}
