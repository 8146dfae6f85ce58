// Taking things away: the matches, the pattern, and the code that repeats the search.

import { ask, clearErrors } from "./api.js";
import { byId, download } from "./dom.js";
import { shownMeaning } from "./meaning.js";
import { tell } from "./notice.js";
import { state, view } from "./state.js";

let result = null;

/** They are offered only for the result of the question as it stands. */
export function offerExports(latest) {
  result = latest;
  byId("open-repeat").disabled = !result;
  byId("open-save").disabled = !result;
  byId("download").disabled = !result?.spans.length;
  for (const dialog of result ? [] : document.querySelectorAll("dialog")) dialog.close();
}

export function setUpExports() {
  byId("download").onclick = async () => {
    const meaning = shownMeaning();
    const file = await ask("csv", { id: result.id, ...meaning });
    if (!file) return;
    download("matches.csv", file.text);
    if (view.chance && !meaning.chance) tell("The file has no column for the chance, which had not been worked out yet.");
  };

  byId("open-repeat").onclick = async () => {
    const asked = result;
    const texts = await ask("repeat", { id: asked.id, name: fileName(), ...shownMeaning(), chance: view.chance });
    if (!texts || asked !== result) return;
    for (const kind of ["command", "code"]) byId(kind).textContent = texts[kind];
    byId("command-part").hidden = !texts.command;
    byId("file-part").hidden = !texts.file;
    byId("repeat-file").textContent = `Download ${fileName()}.shape`;
    byId("copied").textContent = "";
    byId("repeat").showModal();
  };
  byId("repeat-file").onclick = () => save("pattern", "shape", "copied");
  for (const button of document.querySelectorAll("[data-copies]")) {
    button.onclick = async () => {
      const text = byId(button.dataset.copies);
      getSelection().selectAllChildren(text);
      byId("copied").textContent = await navigator.clipboard.writeText(text.textContent)
        .then(() => "Copied.", () => "The browser refused: press Ctrl-C to copy it.");
    };
  }

  byId("open-save").onclick = () => {
    const members = state.patterns.flatMap(({ like }) => like);
    const isLoneSketch = members.length === 1 && !state.answers.length && (members[0].points || members[0].name);
    clearErrors("name");
    byId("name").placeholder = usualName();
    byId("save-entry").hidden = !isLoneSketch;
    byId("save").showModal();
  };
  byId("cancel-save").onclick = () => byId("save").close();
  byId("save-entry").onclick = () => save("entry", "toml", "name-error");
  byId("save-form").onsubmit = (event) => {
    event.preventDefault();
    save("pattern", "shape", "name-error");
  };
}

const usualName = () => state.patterns.map(({ name }) => name).filter(Boolean).join("-") || "my-shape";

/** A browser would replace any other characters, and the code would then name the wrong file. */
const fileName = () => (byId("name").value.trim() || usualName()).replace(/[^\p{L}\p{N}_ -]/gu, "_");

/** Any error is shown in the element whose id is `errorsAt`. */
async function save(action, suffix, errorsAt) {
  const showError = (message) => { byId(errorsAt).textContent = message; };
  showError("");
  const name = fileName();
  const file = await ask(action, { id: result.id, name }, showError);
  if (!file) return;
  download(`${name}.${suffix}`, file.text);
  byId("save").close();
}
