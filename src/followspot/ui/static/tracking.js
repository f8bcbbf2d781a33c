// The choice of tracker, and how far it has got.

import { $, setText } from "./dom.js";
import { edit } from "./edits.js";
import { menu } from "./menu.js";
import { events, page } from "./model.js";
import { picture } from "./server.js";
import { TRACKERS } from "./words.js";

let isGlimpsing = false;

const showTracker = menu(
  $("tracker"),
  () => page.about.trackers.map((value) => ({ value, text: value, note: TRACKERS[value] })),
  (name) => edit("use_tracker", { name }),
);

events.addEventListener("state", async () => {
  if (!page.project?.running || isGlimpsing) return;
  isGlimpsing = true;
  const { bitmap } = await picture("glimpse").catch(() => ({}));
  isGlimpsing = false;
  if (!bitmap) return;
  const { width, height } = $("glimpse");
  const context = $("glimpse").getContext("2d");
  context.clearRect(0, 0, width, height);
  context.drawImage(bitmap, (width - bitmap.width) / 2, (height - bitmap.height) / 2);
  bitmap.close();
});

events.addEventListener("paint", () => {
  const { share, speed, tracker } = page.project;
  const isRunning = page.project.running && !page.isOffline;
  const status = isRunning ? "running" : page.targets.every((target) => target.finished) ? "finished" : "stopped";
  const words = {
    running: `Tracking ${Math.floor(share * 100)}% · ${Math.round(speed)} frames/s`,
    finished: page.targets.length ? `All ${page.clip.count} frames are tracked` : "",
    stopped: "Stopped before the end",
  };
  setText($("tracking-text"), words[status]);
  $("glimpse").hidden = $("tracking-share").hidden = !isRunning;
  $("tracking-share").value = share;
  $("tracking").dataset.status = status;
  showTracker(tracker);
});
