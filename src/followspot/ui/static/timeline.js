// The ruler, and a lane of confidence for each target.

import { $, FONT, clamp, clock, cssColour, freshContext } from "./dom.js";
import { events, page, repaint, select } from "./model.js";
import { go, scrub } from "./player.js";

const [GUTTER, EDGE, LANE, GAP] = [132, 16, 36, 5];
const WORST_FIRST = ["lost", "doubtful", "absent", "tracked", "given"];
const [ruler, lanes, lanesWindow] = [$("ruler"), $("lanes"), $("lanes-window")];
const colours = Object.fromEntries(["well", "text", "dim", "doubtful", "lost"].map((name) => [name, cssColour(name)]));
const strips = new WeakMap(); // each target's lane as last drawn
let first, length; // the frames in view
let lastFrame, lastSelected;

const width = () => Math.max(ruler.clientWidth - GUTTER - EDGE, 1);
const xOf = (frame) => GUTTER + ((frame + 0.5 - first) / length) * width();
const frameAt = (x) => first + ((x - GUTTER) / width()) * length;

function look(from, count) {
  length = clamp(count, Math.min(20, page.clip.count), page.clip.count);
  first = clamp(from, 0, page.clip.count - length);
  repaint();
}
events.addEventListener("clip", () => look(0, Infinity));

events.addEventListener("paint", () => {
  const isOutOfView = page.frame + 1 < first || page.frame > first + length;
  if (page.frame !== lastFrame && isOutOfView) look(page.frame - length / 2, length);
  lastFrame = page.frame;
  $("all-lanes").style.height = `${Math.max(page.targets.length, 2) * LANE}px`;
  const height = lanesWindow.clientHeight; // the canvas covers only the lanes in view
  lanes.style.height = `${height}px`;
  if (page.selectedId !== lastSelected) {
    const top = page.targets.findIndex((target) => target.id === page.selectedId) * LANE;
    lanesWindow.scrollTop = clamp(lanesWindow.scrollTop, top + LANE - lanesWindow.clientHeight, top);
  }
  lastSelected = page.selectedId;
  drawRuler(freshContext(ruler));
  drawLanes(freshContext(lanes), height);
});

function drawRuler(context) {
  const { times, hasTimes } = page.clip;
  const last = Math.ceil(first + length) - 1;
  const span = hasTimes ? times[last] - times[Math.floor(first)] : length;
  const steps = hasTimes
    ? [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800]
    : [1, 2, 5, 10, 20, 50, 100, 200, 500];
  const wanted = (span * 80) / width();
  const step = steps.find((step) => step >= wanted) ?? steps.at(-1) * 2 * Math.ceil(wanted / steps.at(-1) / 2);
  const tickOf = (frame) => Math.floor((hasTimes ? times[frame] + 0.0005 : frame) / step);
  Object.assign(context, { font: `11px ${FONT}`, fillStyle: colours.dim });
  for (let frame = Math.floor(first); frame <= last; frame++) {
    if ((frame && tickOf(frame) === tickOf(frame - 1)) || xOf(frame) < GUTTER) continue;
    context.fillRect(Math.round(xOf(frame)), 17, 1, 7);
    const label = hasTimes ? clock(tickOf(frame) * step, Number(step < 1)) : frame;
    if (xOf(frame) < ruler.clientWidth - 40) context.fillText(label, xOf(frame) + 7, 15);
  }
  if (drawPlayhead(context, 26)) context.fill(new Path2D(`M${Math.round(xOf(page.frame)) - 5} 3h10v7l-5 5l-5-5z`));
}

function drawPlayhead(context, height) {
  const x = Math.round(xOf(page.frame));
  if (x < GUTTER || x > GUTTER + width()) return false;
  context.fillStyle = "#fff";
  context.fillRect(x - 1, context.canvas === ruler ? 4 : 0, 2, height);
  return true;
}

function drawLanes(context, height) {
  context.font = `13px ${FONT}`;
  if (!page.targets.length) {
    context.fillStyle = colours.well;
    context.fillRect(GUTTER, 0, width(), height - GAP);
    context.fillStyle = colours.dim;
    const text = "Drag here to move through the clip. Each target gets a lane that shows how sure the tracker is.";
    context.fillText(text, GUTTER + (width() - context.measureText(text).width) / 2, height / 2 + 2);
  }
  page.targets.forEach((target, place) => {
    const top = place * LANE - lanesWindow.scrollTop;
    if (top < -LANE || top > height) return;
    const middle = top + (LANE - GAP) / 2;
    const isSelected = target.id === page.selectedId;
    context.fillStyle = target.colour;
    context.fillRect(14, middle - 4, 8, 8);
    Object.assign(context, {
      fillStyle: isSelected ? colours.text : colours.dim,
      font: `${isSelected ? 600 : 400} 13px ${FONT}`,
    });
    let label = target.label.slice(0, 40);
    while (context.measureText(label).width > GUTTER - 38) label = `${label.slice(0, -2)}…`;
    context.fillText(label, 30, middle + 4.5);
    context.drawImage(stripOf(target), GUTTER, top, width(), LANE - GAP);
    Object.assign(context, { fillStyle: "#fff", strokeStyle: colours.well, lineWidth: 3 });
    for (const x of [...target.boxes.keys()].map(xOf).filter((x) => x >= GUTTER && x <= GUTTER + width())) {
      const diamond = new Path2D(`M${Math.round(x)} ${middle - 6}l6 6l-6 6l-6-6z`);
      context.stroke(diamond);
      context.fill(diamond);
    }
  });
  drawPlayhead(context, height - GAP);
}

/** Each column shows the worst of its frames, so that one lost frame shows in an hour of video. */
function stripOf(target) {
  const key = [target.version, target.colour, first, length, width()].join();
  if (strips.get(target)?.key === key) return strips.get(target).canvas;
  const [columns, height] = [width(), LANE - GAP];
  const canvas = strips.get(target)?.canvas ?? document.createElement("canvas");
  const context = Object.assign(canvas, { width: columns, height }).getContext("2d");
  const fill = (fillStyle, globalAlpha, ...area) =>
    Object.assign(context, { fillStyle, globalAlpha }).fillRect(...area);
  fill(colours.well, 1, 0, 0, columns, height);
  let before = null; // the line's height in the last column
  for (let x = 0; x < columns; x++) {
    const from = Math.floor(frameAt(GUTTER + x));
    let [rank, confidence] = [WORST_FIRST.length, 1];
    for (let frame = from; frame < Math.max(from + 1, Math.floor(frameAt(GUTTER + x + 1))); frame++) {
      const state = target.state(frame);
      if (state) rank = Math.min(rank, WORST_FIRST.indexOf(state));
      if (state && state !== "absent") confidence = Math.min(confidence, target.confidence(frame));
    }
    const [state, top] = [WORST_FIRST[rank], Math.round((1 - confidence) * (height - 4)) + 2];
    if (state === "lost" || state === "doubtful") fill(colours[state], 0.9, x, 0, 1, height);
    else if (state === "absent") for (let y = -(x % 8); y < height; y += 8) fill("#565c6e", 1, x, y, 1, 3);
    else if (state) {
      fill(target.colour, 0.22, x, top, 1, height);
      fill(target.colour, 1, x, Math.min(top, before ?? top) - 1, 1, Math.abs(top - (before ?? top)) + 2);
    }
    before = ["tracked", "given"].includes(state) ? top : null;
  }
  strips.set(target, { key, canvas });
  return canvas;
}

lanesWindow.onscroll = repaint;
for (const canvas of [ruler, lanes]) {
  canvas.onpointerdown = (event) => {
    const target = canvas === lanes && page.targets[Math.floor((event.offsetY + lanesWindow.scrollTop) / LANE)];
    if (target) select(target.id);
    if (event.button !== 0 || event.offsetX < GUTTER - 8) return;
    canvas.setPointerCapture(event.pointerId);
    const onBox = [...(target ? target.boxes.keys() : [])].find((frame) => Math.abs(xOf(frame) - event.offsetX) < 6);
    go(onBox ?? Math.floor(frameAt(event.offsetX)));
  };
  canvas.onpointermove = (event) => {
    if (!canvas.hasPointerCapture(event.pointerId)) return;
    scrub(true);
    go(Math.floor(frameAt(clamp(event.offsetX, GUTTER, GUTTER + width()))));
  };
  canvas.onlostpointercapture = () => scrub(false);
  const onWheel = (event) => {
    if (event.offsetX < GUTTER) return; // over the names, the wheel scrolls the lanes
    event.preventDefault();
    const [fixed, count] = [
      frameAt(event.offsetX),
      clamp(length * Math.exp(event.deltaY * 0.003), 20, page.clip.count),
    ];
    look(fixed - ((fixed - first) * count) / length + (event.deltaX * count) / width(), count);
  };
  canvas.addEventListener("wheel", onWheel, { passive: false });
}
