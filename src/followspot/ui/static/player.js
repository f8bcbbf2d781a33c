// Which frame is on the screen. A still frame has the tracker's exact pixels; a moving one is a JPEG of them.

import { $, clamp } from "./dom.js";
import { doubtBeyond, events, keptInTab, page, repaint } from "./model.js";
import { complain } from "./notices.js";
import { picture } from "./server.js";

const KEPT_PIXELS = 8 * 1920 * 1080;
const MOST_SKIPPED = 4; // frames; a slow machine plays slower rather than seeking all the time
const REST = 200; // milliseconds
const MOST_LIKELY = 3;
const keptFrame = keptInTab("frame", () => page.frame);
let exact = new Map(); // promises of pictures, by frame
let likely = new Map(); // the same, of frames that the user may jump to next
let isLookingAhead = false;
let aheadTimer;
let isLoading = false;
let isScrubbing = false;
let restTimer;
let direction = 1;
let playhead; // {time, at}: the clip's time, and the clock's when it was so

events.addEventListener("clip", () => {
  [exact, likely] = [new Map(), new Map()];
  const [firstBox] = page.targets[0]?.boxes.keys() ?? [0];
  go(keptFrame() ?? firstBox);
});
events.addEventListener("state", () => page.clip && expectNextDoubt());

export function go(frame) {
  frame = clamp(Math.round(frame), 0, page.clip.count - 1);
  direction = frame < page.frame ? -1 : 1;
  Object.assign(page, { frame, isPlaying: false });
  repaint();
  load();
}

/** While the hand moves, a key frame nearby may stand in for the one under it. */
export function scrub(isOn) {
  isScrubbing = isOn;
  clearTimeout(restTimer);
  if (isOn) restTimer = setTimeout(scrub, REST, false);
  load();
}

export function togglePlay() {
  if (page.isPlaying) return go(page.shown?.index ?? page.frame);
  if (page.frame === page.clip.count - 1) page.frame = 0;
  playhead = { time: page.clip.times[page.frame], at: performance.now() };
  page.isPlaying = true;
  repaint();
  load();
}

/** Fetches a frame before it is asked for, unless a jump, playing or tracking needs the cores. */
export function expect(index, delay) {
  clearTimeout(aheadTimer);
  aheadTimer = setTimeout(async () => {
    if (exact.has(index) || likely.has(index) || page.project.running || page.isOffline) return;
    if (isLoading || isLookingAhead) return expect(index, REST / 4);
    const cache = likely;
    if (cache.size >= MOST_LIKELY) {
      const [[oldest, unused]] = cache;
      cache.delete(oldest);
      unused.then(({ bitmap }) => bitmap.close());
    }
    isLookingAhead = true;
    cache.set(index, picture(`frames/${index}?aside=1`));
    await cache.get(index).catch(() => cache.delete(index));
    isLookingAhead = false;
  }, delay);
}

export function expectNextDoubt() {
  clearTimeout(aheadTimer);
  const doubt = !page.project.running && doubtBeyond(1);
  if (doubt) expect(doubt.frame, 2 * REST);
}

function exactPicture(index) {
  const cache = exact;
  if (!cache.has(index)) {
    cache.set(index, likely.get(index) ?? picture(`frames/${index}`));
    likely.delete(index);
    cache.get(index).catch(() => cache.delete(index));
  }
  if (cache.size > clamp(KEPT_PIXELS / (page.clip.width * page.clip.height), 3, 30)) {
    const [farthest] = [...cache.keys()].sort((a, b) => Math.abs(b - page.frame) - Math.abs(a - page.frame));
    if (farthest !== index) {
      cache.get(farthest).then(
        ({ bitmap }) => bitmap !== page.shown?.bitmap && bitmap.close(),
        () => {},
      );
      cache.delete(farthest);
    }
  }
  return cache.get(index);
}

async function show(asked, isExact) {
  const { clip } = page;
  const width = Math.round(Number($("stage").dataset.pictureWidth ?? clip.width) * 0.8);
  const address = `frames/${asked}?width=${width}&scrubbing=${Number(isScrubbing)}`;
  const { bitmap, index } = await (isExact ? exactPicture(asked) : picture(address));
  // A pause keeps the frame that the user saw.
  if (clip !== page.clip || (!isExact && !isScrubbing && !page.isPlaying && index !== page.frame)) return;
  if (page.shown && !page.shown.isExact) page.shown.bitmap.close();
  page.shown = { index, bitmap, isExact, asked };
  repaint();
}

async function advance() {
  const { times, count } = page.clip;
  const now = performance.now();
  const time = playhead.time + ((now - playhead.at) / 1000) * page.speed;
  const last = Math.min(page.frame + MOST_SKIPPED, count - 1);
  let frame = page.frame;
  while (frame < last && times[frame + 1] <= time) frame++;
  playhead = { time: frame === last ? times[frame] : time, at: now };
  if (frame === count - 1) return go(frame);
  if (frame === page.shown?.index) return new Promise(requestAnimationFrame);
  await show((page.frame = frame), false);
}

function fetchNeighbours() {
  if (isLoading || isScrubbing) return;
  for (const next of [page.frame + direction, page.frame - direction]) {
    if (next >= 0 && next < page.clip.count) exactPicture(next);
  }
  expectNextDoubt();
}

/** One request at a time, always for the newest wish, so that a fast hand never builds a backlog. */
async function load() {
  if (isLoading) return;
  isLoading = true;
  const { clip } = page;
  try {
    for (;;) {
      const isThere = page.shown?.asked === page.frame;
      if (page.isPlaying) await advance();
      else if (!isThere || !(page.shown.isExact || isScrubbing)) await show(page.frame, !isScrubbing || !page.shown);
      else break;
    }
    requestAnimationFrame(() => setTimeout(fetchNeighbours)); // once the frame is painted, which they would delay
  } catch (error) {
    if (clip !== page.clip) setTimeout(load);
    else {
      Object.assign(page, { frame: page.shown?.index ?? 0, isPlaying: false });
      complain(error);
      repaint();
    }
  }
  isLoading = false;
}
