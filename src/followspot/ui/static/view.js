// Zoom and pan: where the frame's pixels lie on the stage.

import { $, clamp } from "./dom.js";
import { events, page, repaint, selected } from "./model.js";

const MARGIN = 12;
const LARGEST_SCALE = 48;
const stage = $("stage");
let zoom = 1; // 1 fits the stage
let centre = [0, 0];
let isZoomOurs = false; // following chose it, and the user has not changed it
let isRevealDue = false;
let followed; // what the view was last placed for
export let isFollowing = false;

export function fit() {
  [zoom, isFollowing, isZoomOurs] = [1, false, false];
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
  isFollowing = isZoomOurs = false;
  repaint();
}

/** Keeps what is under `point` where it is, unless a target is being followed. */
export function zoomBy(factor, point) {
  const before = point && toFrame(point);
  zoom = clamp(zoom * factor, 1, Math.max(LARGEST_SCALE / fittingScale(), 1));
  isZoomOurs = false;
  if (point && !isFollowing) {
    const after = toFrame(point);
    centre = centre.map((place, axis) => place + before[axis] - after[axis]);
  }
  repaint();
}

/** A zoom that the user has chosen is left alone, both on and off. */
export function toggleFollowing() {
  if (isFollowing && isZoomOurs) return fit();
  const box = selected().box(page.shown.index) ?? selected().boxes.values().next().value;
  if (!isFollowing && zoom === 1) {
    zoomBy(Math.max(Math.min(stage.clientWidth / box[2], stage.clientHeight / box[3]) / 4 / fittingScale(), 1.5));
    isZoomOurs = true;
  }
  [isFollowing, followed] = [!isFollowing, null];
  repaint();
}

/** Pans to the selected target if it is out of view, once the frame that was asked for is shown. */
export function reveal() {
  isRevealDue = true;
  repaint();
}

/** Moves the view for a new frame or target, but never under a hand that holds a box. */
export function follow(isHeld) {
  const box = selected()?.box(page.shown?.index);
  const scene = [page.shown?.index, page.selectedId, zoom, Boolean(box)].join();
  const mayReveal = isRevealDue && page.shown?.index === page.frame;
  if (box && !isHeld && ((isFollowing && scene !== followed) || (mayReveal && !isInView(box)))) {
    centre = [box[0] + box[2] / 2, box[1] + box[3] / 2];
  }
  [followed, isRevealDue] = [scene, isRevealDue && !mayReveal];
  if (!selected()) isFollowing = false;
}

function isInView(box) {
  const [x, y, w, h] = toStage(box);
  return x >= 0 && y >= 0 && x + w <= stage.clientWidth && y + h <= stage.clientHeight;
}
