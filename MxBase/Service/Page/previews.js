// Paints live pictures on the canvases that are on the screen. One connection serves them all, and none is open when
// there are none.

import { apiUrl } from "./api.js";
import { readParts } from "./multipart.js";

const WIDTHS = [320, 640, 1280, 1920];
// Sharper pictures would cost the server more than they show.
const MOST_PIXEL_RATIO = 1.5;
const SETTLE_MS = 150;
const RETRY_MS = 1000;

const viewers = new Map();
let enabled = false;
let connection = null;
let timer;

const visibleViewers = () => [...viewers.values()].filter((viewer) => viewer.visible);

function wantedUrl() {
  const visible = enabled ? visibleViewers() : [];
  if (visible.length === 0) return null;
  const needed = Math.max(...visible.map(({ canvas }) => canvas.clientWidth)) * Math.min(devicePixelRatio, MOST_PIXEL_RATIO);
  const width = WIDTHS.find((step) => step >= needed) ?? WIDTHS.at(-1);
  return apiUrl("previews", [["width", width], ...visible.map(({ name }) => ["source", name])]);
}

// A picture that arrives during the decoding of another replaces the one that waits, so a slow browser never lags.
async function paint(viewer, jpeg) {
  viewer.waiting = jpeg;
  if (viewer.painting) return;
  viewer.painting = true;
  while (viewer.waiting) {
    const blob = new Blob([viewer.waiting], { type: "image/jpeg" });
    viewer.waiting = null;
    const bitmap = await createImageBitmap(blob).catch(() => null);
    if (!bitmap) continue;
    const { canvas } = viewer;
    if (canvas.width !== bitmap.width) canvas.width = bitmap.width;
    if (canvas.height !== bitmap.height) canvas.height = bitmap.height;
    canvas.getContext("2d").drawImage(bitmap, 0, 0);
    bitmap.close();
    viewer.onPicture();
  }
  viewer.painting = false;
}

async function receive(url, signal) {
  const response = await fetch(url, { signal, cache: "no-store" });
  if (!response.ok) return;
  for await (const { headers, body } of readParts(response.body)) {
    const name = decodeURIComponent(headers.get("x-source"));
    const viewer = visibleViewers().find((candidate) => candidate.name === name);
    if (viewer) paint(viewer, body);
  }
}

async function connect() {
  const url = wantedUrl();
  if (url === (connection?.url ?? null)) return;
  connection?.controller.abort();
  const mine = (connection = url && { url, controller: new AbortController() });
  if (!mine) return;
  // The page's banner tells of a server that is gone.
  await receive(url, mine.controller.signal).catch(() => {});
  if (connection !== mine) return;
  mine.controller.abort();
  connection = null;
  connectIn(RETRY_MS);
}

function connectIn(milliseconds) {
  clearTimeout(timer);
  timer = setTimeout(connect, milliseconds);
}

const sizes = new ResizeObserver(() => connectIn(SETTLE_MS));
const visibility = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    if (viewers.has(target)) viewers.get(target).visible = isIntersecting;
  }
  connectIn(SETTLE_MS);
});

export function attachPreview(name, canvas, onPicture) {
  viewers.set(canvas, { name, canvas, onPicture, visible: false, painting: false, waiting: null });
  visibility.observe(canvas);
  sizes.observe(canvas);
}

export function detachPreview(canvas) {
  viewers.delete(canvas);
  visibility.unobserve(canvas);
  sizes.unobserve(canvas);
  connectIn(SETTLE_MS);
}

export function enablePreviews(wanted) {
  if (enabled === wanted) return;
  enabled = wanted;
  connect();
}
