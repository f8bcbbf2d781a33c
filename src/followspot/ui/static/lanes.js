// A target's lane: a strip of crops, over a band that shows how sure the tracker is.

import { GUTTER, axis, frameAt, isOnAxis, xOf } from "./axis.js";
import { CROP, stripOf } from "./crops.js";
import { FONT, cssColour } from "./dom.js";
import { page } from "./model.js";

const GAP = 6;
const WORST_FIRST = ["lost", "doubtful", "absent", "tracked", "given"];
const NAMES = ["well", "text", "dim", "doubtful", "lost", "absent"];
export const colours = Object.fromEntries(NAMES.map((name) => [name, cssColour(name)]));
const drawn = new WeakMap(); // each target's lane as last drawn

/** The heights of a lane's parts. */
export function laneLayout() {
  const [crops, band] = page.showsCrops ? [CROP + 2, 14] : [0, 30];
  return { crops, band, whole: crops + band + GAP };
}

export function drawLane(context, target, top) {
  const { crops, band } = laneLayout();
  const [isSelected, middle] = [target.id === page.selectedId, top + (crops + band) / 2];
  context.fillStyle = target.colour;
  context.fillRect(14, middle - 4, 8, 8);
  context.fillStyle = isSelected ? colours.text : colours.dim;
  context.font = `${isSelected ? 600 : 400} 13px ${FONT}`;
  let label = target.label.slice(0, 40);
  while (context.measureText(label).width > GUTTER - 38) label = `${label.slice(0, -2)}…`;
  context.fillText(label, 30, middle + 4.5);
  context.drawImage(pictureOf(target), GUTTER, top, axis.width, crops + band);
  Object.assign(context, { fillStyle: "#fff", strokeStyle: colours.well, lineWidth: 3 });
  for (const x of [...target.boxes.keys()].map(xOf).filter(isOnAxis)) {
    const diamond = new Path2D(`M${Math.round(x)} ${top + crops + band / 2 - 6}l6 6l-6 6l-6-6z`);
    context.stroke(diamond);
    context.fill(diamond);
  }
}

/** Kept, since playing repaints the lanes on every frame. */
function pictureOf(target) {
  const { crops, band } = laneLayout();
  const strip = crops ? stripOf(target) : [];
  const key = [
    target.version,
    ...Object.values(axis),
    devicePixelRatio,
    ...strip.map(({ crop }) => crop?.index),
  ].join();
  if (drawn.get(target)?.key === key) return drawn.get(target).canvas;
  const canvas = drawn.get(target)?.canvas ?? document.createElement("canvas");
  const [width, height] = [axis.width, crops + band].map((side) => Math.round(side * devicePixelRatio));
  const context = Object.assign(canvas, { width, height }).getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  for (const { x, crop } of strip) drawCrop(context, crop, Math.round(x - GUTTER));
  context.translate(0, crops);
  drawBand(context, target, band);
  drawn.set(target, { key, canvas });
  return canvas;
}

function drawCrop(context, crop, x) {
  Object.assign(context, { fillStyle: colours.well, imageSmoothingQuality: "high" });
  context.fillRect(x, 0, CROP, CROP);
  if (!crop) return;
  context.drawImage(crop.bitmap, x, 0, CROP, CROP);
  const state = crop.target.state(crop.index);
  if (state !== "lost" && state !== "doubtful") return;
  Object.assign(context, { strokeStyle: colours[state], lineWidth: 2 });
  context.strokeRect(x + 1, 1, CROP - 2, CROP - 2);
}

/** Each column shows the worst of its frames, so that one lost frame shows in an hour of video. */
function drawBand(context, target, height) {
  const fill = (fillStyle, globalAlpha, ...area) =>
    Object.assign(context, { fillStyle, globalAlpha }).fillRect(...area);
  fill(colours.well, 1, 0, 0, axis.width, height);
  let before = null; // the line's height in the last column
  for (let x = 0; x < axis.width; x++) {
    const from = Math.floor(frameAt(GUTTER + x));
    let [rank, confidence] = [WORST_FIRST.length, 1];
    for (let frame = from; frame < Math.max(from + 1, Math.floor(frameAt(GUTTER + x + 1))); frame++) {
      const state = target.state(frame);
      if (state) rank = Math.min(rank, WORST_FIRST.indexOf(state));
      if (state && state !== "absent") confidence = Math.min(confidence, target.confidence(frame));
    }
    const [state, top] = [WORST_FIRST[rank], Math.round((1 - confidence) * (height - 2)) + 1];
    if (state === "lost" || state === "doubtful") fill(colours[state], 0.9, x, 0, 1, height);
    else if (state === "absent") for (let y = 8 - (x % 8); y < height; y += 8) fill(colours.absent, 1, x, y - 1, 1, 3);
    else if (state) {
      fill(target.colour, 0.22, x, top, 1, height);
      fill(target.colour, 1, x, Math.min(top, before ?? top) - 1, 1, Math.abs(top - (before ?? top)) + 2);
    }
    before = ["tracked", "given"].includes(state) ? top : null;
  }
}
