// Opens a saved pattern or a file of labels. The server is sent its content, and never a path.

import { ask } from "./api.js";
import { byId, counted } from "./dom.js";
import { tell } from "./notice.js";
import { BLANK_PATTERN, change, hasPattern, state, undo } from "./state.js";

const MOST_MEGABYTES = 32;
const described = new Map(); // The patterns of each file, by its name on the server.

/** `source` gives the fields that name the data, and `columns` are all that it has. */
export function setUpFiles(source, columns) {
  whenChosen("pattern", (file, title, refuse) => openPattern(file, title, refuse, columns));
  whenChosen("labels", async (file, title, refuse) => {
    if (await ask("labels", { ...source(), file }, refuse, "open")) change({ labels: { file, title } });
  });
}

/** What the server says of a member of a pattern that came from a file. */
export async function savedPattern({ file, member }) {
  const patterns = await patternsOf(file, "pattern");
  return patterns?.find((pattern) => pattern.name === member);
}

async function patternsOf(file, errorsAt) {
  const patterns = described.get(file) ?? (await ask("saved", { file }, errorsAt))?.patterns;
  described.set(file, patterns);
  return patterns;
}

function whenChosen(kind, open) {
  const input = byId(`${kind}-file`);
  byId(`open-${kind}`).onclick = () => input.click();
  input.onchange = async () => {
    const [chosen] = input.files;
    if (!chosen) return;
    const refuse = (reason) => tell(`${chosen.name} was not opened: ${reason}`);
    const opened = await send(chosen, refuse);
    input.value = ""; // Otherwise the same file could not be chosen again.
    if (opened) await open(opened.file, chosen.name, refuse);
  };
}

async function send(chosen, refuse) {
  if (chosen.size > MOST_MEGABYTES * 1e6) return refuse(`it is over ${MOST_MEGABYTES} MB`);
  const reader = new FileReader();
  await new Promise((done) => {
    reader.onloadend = done;
    reader.readAsDataURL(chosen);
  });
  if (reader.error) return refuse("it cannot be read");
  return ask("open", { content: reader.result.split("base64,")[1] ?? "" }, refuse);
}

/** The file's patterns take the place of all that are there, with the columns that they were learned from. */
async function openPattern(file, title, refuse, knownColumns) {
  const saved = await patternsOf(file, refuse);
  if (!saved) return;
  const patterns = saved.map(({ name, is_sequence: isSequence }, number) => ({
    ...BLANK_PATTERN, number, name: name || title.replace(/\.\w+$/, ""), like: [{ file, member: name, title, isSequence }],
  }));
  const [{ columns = [], method = "dtw", log }] = saved;
  const hasColumns = columns.length && columns.every((name) => knownColumns.includes(name));
  const replaced = hasPattern() && `${title} has taken the place of what was there, which had ${counted(state.answers.length, "answer")}.`;
  change({ patterns, active: 0, answers: [], top: "", method, log, columns: hasColumns ? columns : state.columns });
  if (replaced) tell(replaced, { Undo: undo });
}
