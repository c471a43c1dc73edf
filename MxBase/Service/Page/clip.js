// Plays an event's clip, once its recording has ended.

import { fileUrl } from "./api.js";
import { byId, openDialog, setNotice, setText } from "./dom.js";

const RETRY_MS = 1000;

const dialog = byId("clip-dialog");
const video = byId("clip");
const note = byId("clip-note");
const download = byId("clip-download");
let current = null;

async function playWhenReady(event) {
  if (current !== event) return;
  const url = fileUrl(event.clip_url);
  const response = await fetch(url, { method: "HEAD", cache: "no-store" }).catch(() => null);
  if (current !== event) return;
  if (response?.ok) {
    setNotice(note, "");
    video.src = download.href = url;
    video.controls = true;
    download.hidden = false;
    return;
  }
  const missing = "The clip is not there yet. It plays when its recording ends, unless it has been deleted.";
  setNotice(note, response?.status === 404 ? missing : "The clip cannot be fetched. Trying again…");
  setTimeout(playWhenReady, RETRY_MS, event);
}

export function openClip(event, title) {
  current = { ...event };
  setText(byId("clip-title"), title);
  if (event.snapshot_url) video.poster = fileUrl(event.snapshot_url);
  video.controls = false;
  download.hidden = true;
  openDialog(dialog);
  playWhenReady(current);
}

video.addEventListener("error", () => setNotice(note, "This browser cannot play the camera’s format. Download the clip instead."));
dialog.addEventListener("close", () => {
  current = null;
  video.removeAttribute("src");
  video.removeAttribute("poster");
  video.load();
});
