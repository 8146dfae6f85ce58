// The question. It lives in the page's address, so a reload, Back and a copied link all keep it.
// A member of a pattern is {name}, {points} or {key, start, stop}.

export const BLANK = Object.freeze({
  columns: [], key: "", everywhere: true, since: "", until: "", ending: false, log: false,
  patterns: [[]], active: 0, unlike: [],
  shortest: "", longest: "", min_score: "", top: "", method: "dtw", rules: "",
});
const PAUSE_MS = 800;
const ADDRESS_MS = 200; // Browsers limit how often an address may change.

export let state = BLANK;
export const isStretch = (member) => "start" in member;
export const hasPattern = () => state.patterns.some((like) => like.length);

const [past, future, listeners] = [[], [], []];
let [lastKind, lastAt, timer, tidy] = [null, 0, null, null];

/** `tidied` makes any state fit the data, since an address may hold anything. */
export function start(tidied, ...listen) {
  tidy = tidied;
  listeners.push(...listen);
  addEventListener("popstate", () => {
    clearTimeout(timer);
    past.push(state);
    [future.length, lastKind] = [0, null];
    use(fromAddress());
  });
  use(fromAddress());
}

/** Changes of one `kind` that follow each other, as in typing or dragging, are one step to undo. */
export function change(changes, kind = null) {
  const next = tidy({ ...state, ...changes });
  if (JSON.stringify(next) === JSON.stringify(state)) return;
  const continues = kind !== null && kind === lastKind && (kind.isHeld || performance.now() - lastAt < PAUSE_MS);
  [lastKind, lastAt, future.length] = [kind, performance.now(), 0];
  if (!continues) past.push(state);
  record(next, continues);
}

export const undo = () => travel(past, future);
export const redo = () => travel(future, past);
export const canTravel = () => [past.length > 0, future.length > 0];

function travel(from, to) {
  if (!from.length) return;
  lastKind = null;
  to.push(state);
  record(from.pop(), false);
}

function record(next, continues) {
  if (timer !== null && !continues) history.replaceState(null, "", addressOf(state));
  clearTimeout(timer);
  timer = continues ? setTimeout(() => { timer = null; history.replaceState(null, "", addressOf(state)); }, ADDRESS_MS) : null;
  if (!continues) history.pushState(null, "", addressOf(next));
  use(next);
}

function use(next) {
  state = next;
  for (const listener of listeners) listener();
}

function addressOf(question) {
  const own = Object.entries(question).filter(([name, value]) => JSON.stringify(value) !== JSON.stringify(BLANK[name]));
  return `#${encodeURIComponent(JSON.stringify(Object.fromEntries(own)))}`;
}

function fromAddress() {
  try {
    const given = JSON.parse(decodeURIComponent(location.hash.slice(1)));
    const own = Object.entries(BLANK).map(([name, blank]) => [name, given[name]?.constructor === blank.constructor ? given[name] : blank]);
    return tidy(Object.fromEntries(own));
  } catch {
    return tidy(BLANK);
  }
}
