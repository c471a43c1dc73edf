// The latest events: the server's history, and then its stream.

import { apiUrl, fileUrl, get } from "./api.js";
import { openClip } from "./clip.js";
import { byId, html, icon, keyedList, setText } from "./dom.js";
import { clock } from "./format.js";
import { describe, KNOWN_TYPES, toneOf, typeInWords } from "./wording.js";

const MOST_SHOWN = 50;
const BATCH_MS = 200;
const THUMBNAIL_RETRY_MS = 1000;
const THUMBNAIL_TRIES = 4;

const list = byId("events");
const filters = { source: byId("event-source"), type: byId("event-type") };
const types = new Set(KNOWN_TYPES);
let events = [];
let shownUpTo = 0;
let following = null;
let held = false;
let timer = null;

// The file may be written a moment after its event.
function thumbnail(link) {
  const image = html("img", { alt: "", loading: "lazy", src: fileUrl(link) });
  let tries = 1;
  image.addEventListener("error", () => {
    if (tries++ < THUMBNAIL_TRIES) setTimeout(() => (image.src = fileUrl(link)), THUMBNAIL_RETRY_MS);
    else image.remove();
  });
  return image;
}

function row(event) {
  const { headline, details } = describe(event);
  const received = new Date(event.received);
  const title = `${headline}, ${event.source}, ${clock(received)}`;
  const play = () =>
    html(
      "button",
      { type: "button", "aria-label": `Play the clip: ${title}`, click: () => openClip(event, title) },
      event.snapshot_url && thumbnail(event.snapshot_url),
      icon("play"),
    );
  const node = html(
    "li",
    { class: "row" },
    html("span", { class: `mark ${{ in: "in", out: "out" }[event.direction] ?? ""}`, "data-tone": toneOf(event) }),
    html(
      "div",
      { class: "grow", title: `${headline}\n${details}` },
      html("p", { class: "what clipped" }, headline),
      html("p", { class: "quiet clipped" }, html("time", { datetime: event.received }, clock(received)), ` · ${details}`),
    ),
    event.clip_url && play(),
  );
  return { node };
}

function optionsOf(select, all, inWords) {
  const show = keyedList(select, (value) => value, (value) => ({ node: new Option(value ? inWords(value) : all, value) }));
  return (values) => show(["", ...values, select.value]);
}

const showRows = keyedList(list, (event) => event.sequence, row);
const showSourceOptions = optionsOf(filters.source, "All sources", (name) => name);
const showTypeOptions = optionsOf(filters.type, "All types", typeInWords);

function render() {
  timer = null;
  const waiting = held && events.some(({ sequence }) => sequence > shownUpTo);
  setText(byId("events-held"), waiting ? "paused" : "");
  if (waiting) return;
  shownUpTo = events[0]?.sequence ?? 0;
  for (const { type } of events) types.add(type);
  showTypeOptions([...types].sort());
  showRows(events);
  list.hidden = events.length === 0;
  byId("no-events").hidden = events.length > 0;
}

function stop() {
  following?.stream?.close();
  following = null;
}

async function start() {
  stop();
  const mine = (following = {});
  const query = Object.entries(filters).map(([key, select]) => [key, select.value]);
  const history = await get("events", [...query, ["limit", MOST_SHOWN]]).catch(() => null);
  if (following !== mine) return;
  if (!history) return stop();
  events = history.events;
  held = false;
  render();
  mine.stream = new EventSource(apiUrl("events/stream", [...query, ["after", events[0]?.sequence ?? 0]]));
  mine.stream.onmessage = ({ data }) => {
    events = [JSON.parse(data), ...events.slice(0, MOST_SHOWN - 1)];
    timer ??= setTimeout(render, BATCH_MS);
  };
  mine.stream.onerror = stop;
}

/** Call it regularly: it also mends a broken stream. */
export function followEvents(wanted) {
  if (!wanted) stop();
  else if (!following) start();
}

export const offerSources = (sources) => showSourceOptions(sources.map(({ name }) => name));

for (const select of Object.values(filters)) select.addEventListener("change", start);
// Rows stand still under the pointer, or a click would hit another event's clip.
list.addEventListener("pointermove", () => (held = true));
list.addEventListener("pointerleave", () => {
  held = false;
  render();
});
