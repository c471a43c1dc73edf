// The dialogs that add and remove a source.

import { post, remove, sourcePath } from "./api.js";
import { announceChange, attempt, byId, openDialog, setText } from "./dom.js";

const adding = byId("add-dialog");
const removing = byId("remove-dialog");
const form = adding.querySelector("form");
let doomed;

function onSubmit(dialog, action, done) {
  dialog.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (!(await attempt(dialog.querySelector("[type=submit]"), dialog.querySelector(".notice"), action))) return;
    dialog.close();
    done();
    announceChange();
  });
}

const isUrl = (uri) => uri.includes("://");

function showFittingFields() {
  const uri = form.elements.uri.value;
  byId("login").hidden = !isUrl(uri);
  byId("as-camera").hidden = isUrl(uri) || !/\.\w+$/.test(uri.trim());
}

function newSource() {
  const { name, uri, username, password, replay } = Object.fromEntries(new FormData(form));
  const source = { name: name.trim(), uri: uri.trim() };
  if (isUrl(uri)) return { ...source, username: username || undefined, password: password || undefined };
  return replay && !byId("as-camera").hidden ? { ...source, realtime: true, loop: true } : source;
}

export function showAllowed({ schemes, folders }) {
  const kinds = [
    schemes.length > 0 && `${schemes.map((scheme) => `${scheme}://`).join(" or ")} URLs`,
    folders.length > 0 && `files in ${folders.join(", ")}`,
  ].filter(Boolean);
  setText(byId("allowed"), `This server takes ${kinds.join(", and ") || "no new sources"}.`);
}

export function askToRemove(source) {
  doomed = source.name;
  setText(byId("remove-title"), `Remove ${source.name}?`);
  const afterwards = source.origin === "file" ? "It comes back with the next reload." : "You can add it again later.";
  setText(byId("remove-note"), `Its events and clips are kept. ${afterwards}`);
  openDialog(removing);
}

byId("add").addEventListener("click", () => {
  showFittingFields();
  openDialog(adding);
});
form.addEventListener("input", showFittingFields);
onSubmit(adding, () => post("sources", newSource()), () => form.reset());
// The button that had the focus is about to go.
onSubmit(removing, () => remove(sourcePath(doomed)), () => byId("cameras-title").focus({ preventScroll: true }));
