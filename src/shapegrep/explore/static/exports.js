// Taking things away: the matches, the sketch, and the code that repeats the search.

import { ask, clearErrors } from "./api.js";
import { byId, download } from "./dom.js";

export function setUpExports(currentAnswer, currentQuestion) {
  byId("download").onclick = async () => {
    const file = await ask("csv", { id: currentAnswer().id });
    if (file) download("matches.csv", file.text);
  };

  byId("open-repeat").onclick = () => {
    for (const kind of ["command", "code"]) byId(kind).textContent = currentAnswer()[kind];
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

  byId("open-save").onclick = () => byId("save").showModal();
  byId("cancel-save").onclick = () => byId("save").close();
  byId("save-form").onsubmit = async (event) => {
    event.preventDefault();
    clearErrors("name");
    const name = byId("name").value.trim();
    const file = await ask("entry", { ...currentQuestion(), name }, "name");
    if (file) download(`${name}.toml`, file.text);
    if (!byId("name-error").textContent) byId("save").close();
  };
}
