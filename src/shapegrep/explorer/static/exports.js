// Taking things away: the matches, the pattern, and the code that repeats the search.

import { ask, clearErrors } from "./api.js";
import { byId, download } from "./dom.js";
import { shownMeaning } from "./meaning.js";
import { state } from "./state.js";

let answer = null;

/** They are offered only for the answer to the question as it stands. */
export function offerExports(latest) {
  answer = latest;
  byId("open-repeat").disabled = !answer;
  byId("open-save").disabled = !answer;
  byId("download").disabled = !answer?.spans.length;
  for (const dialog of answer ? [] : document.querySelectorAll("dialog")) dialog.close();
}

export function setUpExports() {
  byId("download").onclick = async () => {
    const file = await ask("csv", { id: answer.id, ...shownMeaning() });
    if (file) download("matches.csv", file.text);
  };

  byId("open-repeat").onclick = async () => {
    const asked = answer;
    const texts = await ask("repeat", { id: asked.id, ...shownMeaning() });
    if (!texts || asked !== answer) return;
    for (const kind of ["command", "code"]) byId(kind).textContent = texts[kind];
    byId("command-part").hidden = !texts.command;
    byId("copied").textContent = "";
    byId("repeat").showModal();
  };
  for (const button of document.querySelectorAll("[data-copies]")) {
    button.onclick = async () => {
      const text = byId(button.dataset.copies);
      getSelection().selectAllChildren(text);
      byId("copied").textContent = await navigator.clipboard.writeText(text.textContent)
        .then(() => "Copied.", () => "The browser refused: press Ctrl-C to copy it.");
    };
  }

  byId("open-save").onclick = () => {
    const members = [...state.patterns.flat(), ...state.unlike];
    clearErrors("name");
    byId("save-entry").hidden = members.length > 1 || "start" in members[0];
    byId("save-one").hidden = state.patterns.length < 2;
    byId("save").showModal();
  };
  byId("cancel-save").onclick = () => byId("save").close();
  byId("save-entry").onclick = () => save("entry", "toml");
  byId("save-form").onsubmit = (event) => {
    event.preventDefault();
    save("pattern", "shape");
  };
}

async function save(action, suffix) {
  clearErrors("name");
  const name = byId("name").value.trim() || byId("name").placeholder;
  const file = await ask(action, { id: answer.id, number: state.active, name }, (message) => { byId("name-error").textContent = message; });
  if (!file) return;
  download(`${name}.${suffix}`, file.text);
  byId("save").close();
}
