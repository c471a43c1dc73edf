// The dialog in which a line or a zone is drawn on a snapshot, and becomes YAML.

import { apiUrl, sourcePath } from "./api.js";
import { byId, openDialog, setNotice, setText, svg } from "./dom.js";
import { faultOf } from "./shapes.js";
import { Sketch } from "./sketch.js";
import { stageYaml } from "./yaml.js";

const nameField = byId("figure-name");
const snapshot = byId("snapshot");
const sketch = new Sketch(byId("surface"), render);
let source;
let stages = [];

const taken = (name) => [...stages, ...source.figures].some((other) => other.name === name);

function freeName(kind) {
  let name = kind;
  for (let number = 2; taken(name); number++) name = `${kind}_${number}`;
  return name;
}

const chosenName = () => nameField.value.trim() || freeName(sketch.kind);

function nextStep() {
  const tracks = stages.some(({ type }) => type === "track");
  const place = tracks ? "right after the track stage" : "after a new stage {type: track}";
  const unknown = source.origin === "api" && byId("only-here").checked;
  return `Paste this into the pipeline’s file ${place}, or over the one that it replaces, and reload.${unknown ? " List the source in that file too." : ""}`;
}

function render() {
  const { kind, points } = sketch;
  const missing = faultOf(sketch) || (taken(chosenName()) ? "The pipeline has this name already. Choose another." : "");
  const only = byId("only-here").checked ? source.name : null;
  nameField.placeholder = freeName(kind);
  setText(byId("editor-hint"), missing || nextStep());
  setNotice(byId("yaml"), missing ? "" : stageYaml({ kind, points, name: chosenName(), source: only }));
  setText(byId("copy"), "Copy YAML");
  byId("copy").disabled = Boolean(missing);
  byId("add-point").disabled = sketch.full;
  byId("flip").hidden = kind !== "line";
  byId("flip").disabled = !sketch.full;
  byId("clear").disabled = points.length === 0;
}

async function copy() {
  const yaml = byId("yaml");
  getSelection().selectAllChildren(yaml);
  // Over plain HTTP from another machine, there is only the older way.
  const copied = await (navigator.clipboard?.writeText(yaml.textContent).then(() => true, () => false) ?? document.execCommand("copy"));
  setText(byId("copy"), copied ? "Copied" : "Press Ctrl+C");
}

export function setStages(latest) {
  stages = latest;
}

export function openEditor(chosen) {
  source = chosen;
  setText(byId("editor-title"), `Draw on ${source.name}`);
  byId("surface").style.setProperty("--aspect", source.width / source.height);
  const outline = ({ kind, points }) => svg(kind === "line" ? "polyline" : "polygon", { points: points.join(" ") });
  byId("existing").replaceChildren(...source.figures.map(outline));
  byId("only-here").checked = source.origin !== "api";
  nameField.value = "";
  // Without this, the last camera's picture would show until the new one has come.
  snapshot.removeAttribute("src");
  // A page reuses an image whose address it knows, whatever the server says of caching.
  snapshot.src = apiUrl(`${sourcePath(source.name)}/snapshot.jpg`, [["width", 1920], ["at", Date.now()]]);
  openDialog(byId("editor"));
  sketch.reset();
}

snapshot.addEventListener("error", () => setNotice(byId("editor-error"), "This source has no picture to show."));
nameField.addEventListener("input", render);
byId("only-here").addEventListener("change", render);
byId("kind").addEventListener("change", ({ target }) => sketch.reset(target.value));
byId("add-point").addEventListener("click", () => sketch.addPoint());
byId("flip").addEventListener("click", () => sketch.flip());
byId("clear").addEventListener("click", () => sketch.reset());
byId("copy").addEventListener("click", copy);
