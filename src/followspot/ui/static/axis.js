// Which frames the timeline shows, and where. The ruler and every lane share it.

import { $, clamp } from "./dom.js";
import { events, page, repaint } from "./model.js";

export const GUTTER = 132; // for the names
const EDGE = 16;
const FEWEST = 20; // frames in view

export const axis = { first: 0, length: 1, width: 1 };
export const xOf = (frame) => GUTTER + ((frame + 0.5 - axis.first) / axis.length) * axis.width;
export const frameAt = (x) => axis.first + ((x - GUTTER) / axis.width) * axis.length;
export const isOnAxis = (x) => x >= GUTTER && x <= GUTTER + axis.width;
const limited = (length) => clamp(length, Math.min(FEWEST, page.clip.count), page.clip.count);
let lastFrame;

function look(first, length) {
  axis.length = limited(length);
  axis.first = clamp(first, 0, page.clip.count - axis.length);
  repaint();
}
events.addEventListener("clip", () => look(0, Infinity));

/** Before painting: takes the window's width, and keeps up with a playhead that has left the view. */
export function settleAxis() {
  axis.width = Math.max($("ruler").clientWidth - GUTTER - EDGE, 1);
  const isOutOfView = page.frame + 1 < axis.first || page.frame > axis.first + axis.length;
  if (page.frame !== lastFrame && isOutOfView) look(page.frame - axis.length / 2, axis.length);
  lastFrame = page.frame;
}

/** Keeps the frame at `x` where it is, and then pans by `shift` pixels. */
export function zoomAxis(factor, x, shift) {
  const [fixed, length] = [frameAt(x), limited(axis.length * factor)];
  look(fixed - ((fixed - axis.first) * length) / axis.length + (shift * length) / axis.width, length);
}
