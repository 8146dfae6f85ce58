// Rewrites rules so that they still mean the same once their sketch has been changed.

const CORNER = /\b([pt])(\d+)\b/g;
// These quantities of the searched values change their sign when a shape is turned upside down.
const SIGNED = /([-+]\s*)?(?<![\w.])(before\.|after\.)?(p\d+|first|last|mean|slope|min|max)\b(?!\s*[(.])/g;
const DIRECTED = /(?<![\w.])(before\.|after\.)?(rising|falling)\b/g;
const OPPOSITES = { min: "max", max: "min", rising: "falling", falling: "rising" };
// A sign that follows an operand adds or subtracts. Any other belongs to what follows it.
const ENDS_WITH_OPERAND = /[\w)](?<!\b(?:and|or|not))\s*$/;
// A number that is no factor and has no unit is a level in the data's own units, unless it is 0.
const LEVEL = /(?<![\w.]|[*/]\s*)(?!0(?![\d.]))\.?\d[\d.]*(?:e[-+]?\d+)?(?![\w.]|\s*[*/])/;
const DEPENDS_ON_SIGN = /\*\*|\b(?:log|sqrt)\s*\(/;

export const linesOf = (text) => text.split("\n").filter((line) => line.trim());

export const namesCorner = (rule, corner) => [...rule.matchAll(CORNER)].some(([, , number]) => Number(number) === corner);

/** The rule with each corner from `first` on moved by `step`. */
export const renumbered = (rule, first, step) =>
  rule.replace(CORNER, (whole, letter, number) => (Number(number) >= first ? `${letter}${Number(number) + step}` : whole));

/** Whether a rule ties heights to the data's own level, so that it has no mirror image. */
export const isAboutLevel = (rule) => rule.search(SIGNED) >= 0 && (LEVEL.test(rule) || DEPENDS_ON_SIGN.test(rule));

/** The rule that a window passes just if its upside-down image passes this one. */
export function mirrored(rule) {
  const negated = rule.replace(SIGNED, (_, sign = "", side = "", name, at) => {
    const quantity = side + (OPPOSITES[name] ?? name);
    const isMinus = sign.startsWith("-");
    if (sign && ENDS_WITH_OPERAND.test(rule.slice(0, at))) return `${isMinus ? "+" : "-"} ${quantity}`;
    return isMinus ? quantity : `-${quantity}`;
  });
  return negated.replace(DIRECTED, (_, side = "", name) => side + OPPOSITES[name]);
}
