// Shows the pipeline's state, its totals, and where its time goes.

import { byId, html, keyedList, setText } from "./dom.js";
import { counted, decimal, duration, whole } from "./format.js";

const TONES = { running: "good", "signed out": "", offline: "bad" };

const milliseconds = (value) => `${decimal(value, value < 1 ? 2 : value < 100 ? 1 : 0)} ms`;

function stageView(stage) {
  const detail = html("span", { class: "quiet clipped grow" });
  const time = html("span", { class: "time", title: "For each frame" });
  const bar = html("div");
  const node = html(
    "li",
    {},
    html("div", { class: "row" }, html("span", { class: "name clipped" }, stage.name), detail, time),
    html("div", { class: "meter" }, bar),
  );
  const update = ({ name, type, inputs, sources, ms_per_frame: perFrame, previous, share }) => {
    const branches = inputs.length > 1 || (inputs.length === 1 && inputs[0] !== previous);
    const notes = [
      !name.startsWith(type) && type,
      branches && `after ${inputs.join(", ")}`,
      sources.length > 0 && `for ${sources.join(", ")}`,
    ];
    detail.title = notes.filter(Boolean).join(" · ");
    setText(detail, detail.title);
    setText(time, milliseconds(perFrame));
    bar.style.width = `${share * 100}%`;
  };
  return { node, update };
}

const showStages = keyedList(byId("stages"), (stage) => stage.name, stageView);

export function showState(state) {
  setText(byId("state"), state);
  byId("state").dataset.tone = TONES[state] ?? "warn";
}

export function showPipeline(pipeline, sources) {
  showState(pipeline.state);
  document.title = `${pipeline.file} · MxBase`;
  setText(byId("file"), pipeline.file);
  setText(byId("running"), `${sources.filter(({ state }) => state === "running").length} of ${sources.length}`);
  setText(byId("fps"), decimal(pipeline.fps));
  setText(byId("latency"), pipeline.fps > 0 ? milliseconds(pipeline.latency_ms.p50) : "–");
  setText(byId("dropped"), whole(pipeline.dropped));
  setText(byId("uptime"), duration(pipeline.seconds));

  const { stages } = pipeline;
  const load = stages.reduce((sum, stage) => sum + stage.load, 0);
  const slowest = Math.max(...stages.map((stage) => stage.ms_per_frame)) || 1;
  setText(byId("load"), `${decimal(load)} of ${counted(pipeline.workers, "core")} busy`);
  showStages(stages.map((stage, at) => ({ ...stage, previous: stages[at - 1]?.name, share: stage.ms_per_frame / slowest })));
}
