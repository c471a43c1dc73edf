// Reloads the pipeline's file, and shows its mistakes.

import { post } from "./api.js";
import { announceChange, byId, setNotice, setText } from "./dom.js";

const SUCCESS_SHOWN_MS = 4000;

const button = byId("reload");
let timer;

button.addEventListener("click", async () => {
  clearTimeout(timer);
  byId("refused").hidden = byId("reloaded").hidden = true;
  button.disabled = true;
  try {
    const { file } = await post("reload");
    setNotice(byId("reloaded"), `Reloaded ${file}.`);
    timer = setTimeout(() => setNotice(byId("reloaded"), ""), SUCCESS_SHOWN_MS);
  } catch (error) {
    const wrongFile = error.status === 422;
    setText(byId("refused-title"), wrongFile ? "The file has mistakes, so the old pipeline runs on." : "The reload failed.");
    setText(byId("mistakes"), error.message);
    byId("refused").hidden = false;
  }
  button.disabled = false;
  announceChange();
});

byId("dismiss").addEventListener("click", () => {
  byId("refused").hidden = true;
  button.focus();
});
