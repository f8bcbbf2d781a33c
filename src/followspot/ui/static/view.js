// Zoom and pan: where the frame's pixels lie on the stage.

import { $, clamp } from "./dom.js";
import { events, page, repaint, selected } from "./model.js";

const MARGIN = 12;
const LARGEST_SCALE = 48;
const stage = $("stage");
let zoom = 1; // 1 fits the stage
let centre = [0, 0];
let isFollowing = false;

export function fit() {
  [zoom, isFollowing] = [1, false];
  repaint();
}
events.addEventListener("clip", fit);

function fittingScale() {
  const { width, height, pixelAspect } = page.clip;
  const across = (stage.clientWidth - 2 * MARGIN) / (width * pixelAspect);
  return Math.max(Math.min(across, (stage.clientHeight - MARGIN) / height), 0.001);
}

/** The stage shows the frame's point p at origin + p * scale. */
export function layout() {
  const { width, height, pixelAspect } = page.clip;
  const scale = [fittingScale() * zoom * pixelAspect, fittingScale() * zoom];
  const middle = [stage.clientWidth / 2, (stage.clientHeight + MARGIN) / 2];
  centre = [width, height].map((side, axis) => {
    const reach = Math.min((middle[axis] - MARGIN) / scale[axis], side / 2);
    return zoom > 1 ? clamp(centre[axis], reach, side - reach) : side / 2;
  });
  return { scale, origin: middle.map((place, axis) => place - centre[axis] * scale[axis]) };
}

export function toFrame(point) {
  const { scale, origin } = layout();
  return point.map((place, axis) => (place - origin[axis]) / scale[axis]);
}

export function toStage([x, y, w, h], { scale, origin } = layout()) {
  return [origin[0] + x * scale[0], origin[1] + y * scale[1], w * scale[0], h * scale[1]];
}

export function pan(shift) {
  const { scale } = layout();
  centre = centre.map((place, axis) => place - shift[axis] / scale[axis]);
  isFollowing = false;
  repaint();
}

/** Keeps what is under `point` where it is. */
export function zoomBy(factor, point) {
  const before = point && toFrame(point);
  zoom = clamp(zoom * factor, 1, Math.max(LARGEST_SCALE / fittingScale(), 1));
  if (point) {
    const after = toFrame(point);
    centre = centre.map((place, axis) => place + before[axis] - after[axis]);
    isFollowing = false;
  }
  repaint();
}

export function toggleFocus() {
  const box = selected()?.box(page.shown?.index);
  if (isFollowing || !box) return fit();
  const scale = Math.min(stage.clientWidth / box[2], stage.clientHeight / box[3]) / 4;
  zoomBy(Math.max(scale / fittingScale(), 1.5) / zoom);
  isFollowing = true;
  follow();
}

export function follow() {
  const box = isFollowing && selected()?.box(page.shown?.index);
  if (box) centre = [box[0] + box[2] / 2, box[1] + box[3] / 2];
}
