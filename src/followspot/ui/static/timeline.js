// The ruler and the lanes under it, and the pointer on them.

import { GUTTER, axis, frameAt, isOnAxis, settleAxis, xOf, zoomAxis } from "./axis.js";
import { CROP, stripOf, wantCrops } from "./crops.js";
import { $, FONT, clamp, clock, freshContext, setText } from "./dom.js";
import { colours, drawLane, laneLayout } from "./lanes.js";
import { events, page, repaint, select } from "./model.js";
import { expect, expectNextDoubt, go, scrub } from "./player.js";
import { reveal } from "./view.js";

const SLIP = 4; // pixels; a shorter drag is a click
const LINGER = 150; // milliseconds of rest, after which a click is likely
const [ruler, lanes, lanesWindow] = [$("ruler"), $("lanes"), $("lanes-window")];
let lastSelected;
let pointer; // {offsetX, offsetY} while it is over the lanes
let pressedAt; // x, until the press turns into a drag
let previewed;

events.addEventListener("paint", () => {
  settleAxis();
  const { whole } = laneLayout();
  $("all-lanes").style.height = `${Math.max(page.targets.length, 1) * whole}px`;
  const height = lanesWindow.clientHeight; // the canvas covers only the lanes in view
  lanes.style.height = `${height}px`;
  if (page.selectedId !== lastSelected && !pointer) {
    const top = page.targets.findIndex((target) => target.id === page.selectedId) * whole;
    lanesWindow.scrollTop = clamp(lanesWindow.scrollTop, top + whole - height, top);
  }
  lastSelected = page.selectedId;
  drawRuler(freshContext(ruler));
  drawLanes(freshContext(lanes), height);
  preview(pointer && cropAt(pointer));
});

function drawRuler(context) {
  const [{ times, hasTimes }, { first, length, width }] = [page.clip, axis];
  const last = Math.ceil(first + length) - 1;
  const span = hasTimes ? times[last] - times[Math.floor(first)] : length;
  const steps = hasTimes
    ? [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800]
    : [1, 2, 5, 10, 20, 50, 100, 200, 500];
  const wanted = (span * 80) / width;
  const step = steps.find((step) => step >= wanted) ?? steps.at(-1) * 2 * Math.ceil(wanted / steps.at(-1) / 2);
  const tickOf = (frame) => Math.floor((hasTimes ? times[frame] + 0.0005 : frame) / step);
  Object.assign(context, { font: `11px ${FONT}`, fillStyle: colours.dim });
  for (let frame = Math.floor(first); frame <= last; frame++) {
    if ((frame && tickOf(frame) === tickOf(frame - 1)) || xOf(frame) < GUTTER) continue;
    context.fillRect(Math.round(xOf(frame)), 17, 1, 7);
    const label = hasTimes ? clock(tickOf(frame) * step, Number(step < 1)) : frame;
    if (xOf(frame) < GUTTER + width - 24) context.fillText(label, xOf(frame) + 7, 15);
  }
  if (drawPlayhead(context, 26)) context.fill(new Path2D(`M${Math.round(xOf(page.frame)) - 5} 3h10v7l-5 5l-5-5z`));
}

function drawPlayhead(context, height) {
  const x = Math.round(xOf(page.frame));
  if (!isOnAxis(x)) return false;
  context.fillStyle = "#fff";
  context.fillRect(x - 1, context.canvas === ruler ? 4 : 0, 2, height);
  return true;
}

function drawLanes(context, height) {
  if (!page.targets.length) {
    const text = "Drag here to move through the clip. Each target gets a lane of crops, to check it at a glance.";
    Object.assign(context, { fillStyle: colours.well, font: `13px ${FONT}` });
    context.fillRect(GUTTER, 0, axis.width, height - 6);
    context.fillStyle = colours.dim;
    context.fillText(text, GUTTER + (axis.width - context.measureText(text).width) / 2, height / 2 + 2);
  }
  const [{ whole }, { scrollTop }] = [laneLayout(), lanesWindow];
  const first = Math.floor(scrollTop / whole);
  const inView = page.targets.slice(first, Math.ceil((scrollTop + height) / whole));
  inView.forEach((target, place) => drawLane(context, target, (first + place) * whole - scrollTop));
  lanes.ariaBusy = wantCrops(page.showsCrops ? inView : []);
  drawPlayhead(context, height - 6);
}

const targetAt = ({ offsetY }) => page.targets[Math.floor((offsetY + lanesWindow.scrollTop) / laneLayout().whole)];

function cropAt(point) {
  const [target, { crops, whole }] = [targetAt(point), laneLayout()];
  if (!target || !isOnAxis(point.offsetX) || (point.offsetY + lanesWindow.scrollTop) % whole >= crops) return;
  return stripOf(target).find(({ x }) => Math.abs(x + CROP / 2 - point.offsetX) <= CROP / 2 + 2)?.crop;
}

/** Where a click goes: to a crop's own frame, to a diamond nearby, or else to the frame under the pointer. */
function frameFor(event) {
  const [target, crop] = event.target === lanes ? [targetAt(event), cropAt(event)] : [];
  const onBox = [...(target ? target.boxes.keys() : [])].find((frame) => Math.abs(xOf(frame) - event.offsetX) < 6);
  return crop?.index ?? onBox ?? clamp(Math.floor(frameAt(event.offsetX)), 0, page.clip.count - 1);
}

/** A larger view of the crop under the pointer. */
function preview(crop) {
  $("preview").hidden = !crop;
  lanes.style.cursor = crop ? "pointer" : "";
  if (crop && crop !== previewed) {
    $("preview-crop").getContext("2d").drawImage(crop.bitmap, 0, 0);
    setText($("preview-text"), `Frame ${crop.index} · ${crop.target.status(crop.index)}`);
  }
  if (crop) $("preview").style.left = `${clamp(pointer.offsetX, 100, lanes.clientWidth - 100)}px`;
  previewed = crop;
}

lanesWindow.onscroll = repaint;
for (const canvas of [ruler, lanes]) {
  canvas.onpointerdown = (event) => {
    const target = canvas === lanes && targetAt(event);
    document.activeElement.blur();
    if (target && target.id !== page.selectedId) select(target.id);
    if (event.button !== 0 || event.offsetX < GUTTER - 8) return;
    canvas.setPointerCapture(event.pointerId);
    pressedAt = event.offsetX;
    go(frameFor(event));
    if (target) reveal();
  };
  canvas.onpointermove = (event) => {
    const { pointerId, offsetX, offsetY } = event;
    const isHeld = canvas.hasPointerCapture(pointerId);
    if (isHeld && Math.abs(offsetX - pressedAt) < SLIP) return;
    pointer = canvas === lanes && !isHeld ? { offsetX, offsetY } : null;
    preview(pointer && cropAt(pointer));
    if (isHeld) {
      pressedAt = undefined;
      scrub(true);
      go(Math.floor(frameAt(clamp(offsetX, GUTTER, GUTTER + axis.width))));
    } else if (isOnAxis(offsetX)) expect(frameFor(event), LINGER);
  };
  canvas.onpointerleave = () => {
    pointer = null;
    expectNextDoubt();
    repaint();
  };
  canvas.onlostpointercapture = () => scrub(false);
  const onWheel = (event) => {
    if (event.offsetX < GUTTER) return; // over the names, the wheel scrolls the lanes
    event.preventDefault();
    zoomAxis(Math.exp(event.deltaY * 0.003), event.offsetX, event.deltaX);
  };
  canvas.addEventListener("wheel", onWheel, { passive: false });
}
