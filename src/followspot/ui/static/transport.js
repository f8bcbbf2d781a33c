// The line above the timeline: the frame's number and time, and the playing speed.

import { $, clock, setText } from "./dom.js";
import { field } from "./fields.js";
import { menu } from "./menu.js";
import { events, page, repaint } from "./model.js";
import { notify } from "./notices.js";
import { go } from "./player.js";

const SPEEDS = Object.entries({ "¼×": 0.25, "½×": 0.5, "1×": 1, "2×": 2 }).map(([text, value]) => ({ text, value }));

const showFrame = field($("frame"), {
  take(text) {
    if (/^\d+$/.test(text)) go(Number(text));
    else if (text) notify(`A frame is a whole number from 0 to ${page.clip.count - 1}.`, { isProblem: true });
  },
  step: (count) => go(page.frame + count),
});
const showSpeed = menu(
  $("speed"),
  () => SPEEDS,
  (speed) => ((page.speed = speed), repaint()),
);

events.addEventListener("paint", () => {
  const { clip, frame } = page;
  showFrame(String(frame));
  showSpeed(page.speed);
  setText($("last-frame"), `/ ${clip.count - 1}`);
  setText($("time"), clip.hasTimes ? clock(clip.times[frame], 3) : "");
  $("play-icon").setAttribute("href", page.isPlaying ? "#i-pause" : "#i-play");
});
