// The strip of crops in a target's lane. The axis is cut into cells, and the server picks a frame to stand for each.

import { axis, xOf } from "./axis.js";
import { events, page, repaint } from "./model.js";
import { picture, refresh } from "./server.js";

export const CROP = 48; // its side on the screen
const GAP = 2;
const MOST_KEPT = 600;
const cellsByTarget = new WeakMap();
let kept = new Map(); // {target, index, box, bitmap} by a cell's key, oldest first
let wanted = [];
let isLoading = false;

events.addEventListener("clip", () => ([kept, wanted] = [new Map(), []]));

/** The cells in view: {x, crop}. Until a cell's own crop comes, one that lies in it from another zoom stands in. */
export function stripOf(target) {
  return cellsOf(target).map((cell) => {
    const fits = (crop) => crop.target === target && crop.index >= cell.start && crop.index < cell.stop && isTrue(crop);
    return { x: cell.x, crop: own(cell) ?? (cell.hasBox ? [...kept.values()].findLast(fits) : undefined) };
  });
}

/** Fetches what these targets lack, from left to right, which is the quickest order to decode in. */
export function wantCrops(targets) {
  const isReady = (cell) => cell.hasBox && (cell.isTracked || !page.project.running);
  wanted = targets.flatMap(cellsOf).filter((cell) => isReady(cell) && !own(cell) && !cell.hasFailed);
  wanted.sort((a, b) => a.start - b.start);
  load();
  return wanted.length > 0 || isLoading;
}

/** Whether a crop shows the box that its target has now. */
const isTrue = ({ target, index, box }) => target.box(index)?.every((side, at) => Math.abs(side - box[at]) < 0.05);
const own = ({ key }) => (kept.has(key) && isTrue(kept.get(key)) ? kept.get(key) : undefined);

function cellsOf(target) {
  const scene = [target.version, axis.first, axis.length, axis.width].join();
  if (cellsByTarget.get(target)?.scene === scene) return cellsByTarget.get(target).cells;
  // They count from the clip's start, so that panning keeps the crops.
  const size = Math.max(axis.length / Math.max(Math.floor(axis.width / (CROP + GAP)), 1), 1);
  const cells = [];
  for (let place = Math.floor(axis.first / size); (place + 0.01) * size < axis.first + axis.length; place++) {
    const [start, stop] = [place, place + 1].map((end) => Math.min(Math.round(end * size), page.clip.count));
    const { sum, hasBox, isTracked } = target.summary(start, stop);
    const x = xOf((place + 0.5) * size - 0.5) - CROP / 2;
    cells.push({ target, start, stop, x, hasBox, isTracked, key: [target.id, start, stop, sum].join() });
  }
  cellsByTarget.set(target, { scene, cells });
  return cells;
}

/** One at a time, and none while a jump is being decoded. */
async function load() {
  if (isLoading) return;
  isLoading = true;
  while (wanted.length && (page.isPlaying || page.shown?.asked === page.frame) && !page.isOffline) {
    const [cell, store] = [wanted.shift(), kept];
    if (own(cell) || cell.hasFailed) continue;
    const { target, start, stop, key } = cell;
    const crop = { target, ...(await picture(`crops/${target.id}/${start}/${stop}`).catch(() => ({}))) };
    if (crop.bitmap && !isTrue(crop)) await refresh(); // the server's rows are newer
    cell.hasFailed = !crop.bitmap || !isTrue(crop);
    if (!cell.hasFailed) store.set(key, crop);
    if (store.size > MOST_KEPT) store.delete(store.keys().next().value);
    repaint();
  }
  isLoading = false;
}
