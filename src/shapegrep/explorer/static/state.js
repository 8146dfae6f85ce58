// The question, and how it is being looked at. Both live in the page's address, so a reload and a
// copied link keep them. Only the question has a history, for Undo and Back.
//
// A member of a pattern is {name}, {points}, {sequence}, {file, member} or a stretch of the data,
// which is {key, start, stop}. An answer is a stretch with a `verdict`: "no", "skip", or the number
// of the pattern that it belongs to.

/**
 * `own_score` is the cut that a pattern came with, and `min_score` one that was set by hand.
 * `filled` holds what the page itself has put into the pattern's fields.
 */
export const BLANK_PATTERN = Object.freeze({
  number: 0, name: "", like: [], shortest: "", longest: "", min_score: "", own_score: "", rules: "", filled: {},
});
export const BLANK = Object.freeze({
  columns: [], key: "", everywhere: true, since: "", until: "", ending: false, log: false, top: "", method: "dtw",
  patterns: [BLANK_PATTERN], active: 0, answers: [], labels: {},
});
/** `work` is the name under which the server keeps all this for a later run. */
const BLANK_VIEW = Object.freeze({
  range: [], theme: "", cards: "cut", chance: false, next: false, horizon: "", percent: false, work: "",
});
const PAUSE_MS = 800;
const ADDRESS_MS = 200; // Browsers limit how often an address may change.
const SET_ASIDE = "shapegrep-before-reload";

export let state = BLANK;
export let view = BLANK_VIEW;
export const isStretch = (member) => "start" in member;
export const hasPattern = (question = state) => question.patterns.some((pattern) => pattern.like.length);
export const activePattern = () => state.patterns.find((pattern) => pattern.number === state.active);

const past = [];
const future = [];
const listeners = [];
const viewListeners = [];
let lastKind = null;
let lastAt = 0;
let addressTimer = null;
let tidy = null;

export const onChange = (...listen) => listeners.push(...listen);
export const onViewChange = (...listen) => viewListeners.push(...listen);

/** `tidied` makes any question fit the data, since an address may hold anything. */
export function start(tidied) {
  tidy = tidied;
  addEventListener("popstate", () => {
    past.push(state);
    future.length = 0;
    lastKind = null;
    use(questionIn(fromAddress()));
    writeAddress();
  });
  addEventListener("pagehide", setAside);
  const given = takeSetAside() ?? fromAddress();
  view = shaped(given.view, BLANK_VIEW);
  use(questionIn(given));
  writeAddressSoon();
  for (const listener of viewListeners) listener();
}

/** Changes of one `kind` that follow each other, as in typing or dragging, are one step to undo. */
export function change(changes, kind = null) {
  const next = tidy({ ...state, ...changes });
  if (isSame(next, state)) return;
  const continues = kind !== null && kind === lastKind && (kind.isHeld || performance.now() - lastAt < PAUSE_MS);
  lastKind = kind;
  lastAt = performance.now();
  future.length = 0;
  if (continues) {
    writeAddressSoon();
    use(next);
  } else {
    past.push(state);
    stepTo(next);
  }
}

export function changeView(changes) {
  const next = { ...view, ...changes };
  if (isSame(next, view)) return;
  view = next;
  writeAddressSoon();
  for (const listener of viewListeners) listener();
}

export const undo = () => travel(past, future);
export const redo = () => travel(future, past);
export const canTravel = () => [past.length > 0, future.length > 0];

/** The question and the view, without whatever is blank. */
export const snapshot = () => ({ ...withoutBlanks(state, BLANK), view: withoutBlanks(view, BLANK_VIEW) });

/** Goes to a snapshot, as a step that can be undone. */
export function restore(given) {
  changeView(shaped(given.view, BLANK_VIEW));
  change(questionIn(given));
}

/** The question in a snapshot, or a blank one if the snapshot makes no sense. */
export function questionIn(given) {
  try {
    return tidy(shaped(given, BLANK));
  } catch {
    return tidy(BLANK);
  }
}

/** An object with just the fields of `blank`, each as it is given if it has the right type. */
export function shaped(given, blank) {
  const fieldOf = (name) => (given?.[name]?.constructor === blank[name].constructor ? given[name] : blank[name]);
  return Object.fromEntries(Object.keys(blank).map((name) => [name, fieldOf(name)]));
}

export const isSame = (first, second) => JSON.stringify(first) === JSON.stringify(second);

const withoutBlanks = (fields, blank) =>
  Object.fromEntries(Object.entries(fields).filter(([name, value]) => !isSame(value, blank[name])));

function travel(from, to) {
  if (!from.length) return;
  lastKind = null;
  to.push(state);
  stepTo(from.pop());
}

/** Each step is an entry in the browser's history too. */
function stepTo(next) {
  if (addressTimer !== null) writeAddress();
  state = next;
  history.pushState(null, "", address());
  use(next);
}

function use(next) {
  state = next;
  for (const listener of listeners) listener();
}

const address = () => `#${encodeURIComponent(JSON.stringify(snapshot()))}`;

function writeAddress() {
  clearTimeout(addressTimer);
  addressTimer = null;
  history.replaceState(null, "", address());
}

function writeAddressSoon() {
  clearTimeout(addressTimer);
  addressTimer = setTimeout(writeAddress, ADDRESS_MS);
}

/** A reload may come before the address is due to be written, and by then it is too late to change it. */
function setAside() {
  try {
    sessionStorage.setItem(SET_ASIDE, JSON.stringify(snapshot()));
  } catch {
    // A frame may be denied storage, and then it has only its address.
  }
}

/** The snapshot that was set aside just before a reload, if any. */
function takeSetAside() {
  try {
    const given = JSON.parse(sessionStorage.getItem(SET_ASIDE));
    sessionStorage.removeItem(SET_ASIDE);
    const isReload = performance.getEntriesByType("navigation")[0]?.type === "reload";
    return isReload ? given : null;
  } catch {
    return null;
  }
}

function fromAddress() {
  try {
    return JSON.parse(decodeURIComponent(location.hash.slice(1))) ?? {};
  } catch {
    return {};
  }
}
