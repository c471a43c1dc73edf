// Asks the server for its state while the page is in view, and hands that to the panels.

import { ApiError, get } from "./api.js";
import { showCameras } from "./cameras.js";
import { fetchCounts, showCounts } from "./counts.js";
import { byId, onChange, setNotice } from "./dom.js";
import { setStages } from "./editor.js";
import { followEvents, offerSources } from "./events.js";
import { showPipeline, showState } from "./pipeline.js";
import { enablePreviews } from "./previews.js";
import "./reload.js";
import { showSession } from "./session.js";
import { showAllowed } from "./sources.js";

const PERIOD_MS = 1000;
const QUIET_WAIT_MS = 3000;

let lastAnswer = 0;
let wake = () => {};

// A browser has six connections to a server for all its tabs, so a hidden tab holds none.
function stream(enabled) {
  enablePreviews(enabled);
  followEvents(enabled);
}

function showTrouble(text) {
  setNotice(byId("trouble"), text);
  byId("dashboard").classList.toggle("stale", Boolean(text));
}

async function refresh() {
  const session = await get("session");
  if (session.authenticated) {
    const [pipeline, { sources }, counts] = await Promise.all([get("pipeline"), get("sources"), fetchCounts()]);
    showPipeline(pipeline, sources);
    showCameras(sources);
    showCounts(counts, sources);
    showAllowed(pipeline.allowed);
    offerSources(sources);
    setStages(pipeline.stages);
  } else {
    showState("signed out");
  }
  lastAnswer = performance.now();
  showSession(session);
  showTrouble("");
  stream(session.authenticated && !document.hidden);
}

function showFailure(error) {
  if (!(error instanceof ApiError)) reportError(error);
  // The pipeline is between two runs. The streams last through that, and it is no news unless it takes long.
  if (error.status === 503) {
    showState("waiting");
    if (performance.now() - lastAnswer > QUIET_WAIT_MS) showTrouble(`Waiting for the server: ${error.message}`);
    return;
  }
  stream(false);
  if (error.status === 401) return;
  showState("offline");
  showTrouble(`${error.message} Trying again…`);
}

document.addEventListener("visibilitychange", () => (document.hidden ? stream(false) : wake()));
onChange(() => wake());

for (;;) {
  const woken = new Promise((resolve) => (wake = resolve));
  if (!document.hidden) await refresh().catch(showFailure);
  await Promise.race([woken, new Promise((resolve) => setTimeout(resolve, PERIOD_MS))]);
}
