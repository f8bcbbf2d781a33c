// The picture, with boxes and trails on it.

import { $, FONT, clamp, cssColour, freshContext, setText } from "./dom.js";
import { drafts } from "./gestures.js";
import { events, page, repaint } from "./model.js";
import { follow, layout, toStage } from "./view.js";

const TRAIL = 40; // frames
const stage = $("stage");
let followedFrame;
let painted; // what the canvas shows, as painting it takes time from the tracker

events.addEventListener("paint", () => {
  const { shown, clip } = page;
  if (followedFrame !== shown?.index) follow();
  followedFrame = shown?.index;
  const view = layout();
  const marks = shown ? marksOn(shown.index) : [];
  const scene = JSON.stringify([page.project.id, shown, view, marks, stage.clientWidth, stage.clientHeight]);
  if (scene === painted) return;
  painted = scene;

  const context = freshContext(stage);
  const area = toStage([0, 0, clip.width, clip.height], view);
  setText($("zoom"), `${Math.round(view.scale[1] * 100)}%`);
  Object.assign(stage.dataset, { area, pictureWidth: area[2] * devicePixelRatio });
  Object.assign(stage.dataset, { frame: shown?.index ?? "", exact: shown?.isExact ?? false });
  if (!shown) return;
  context.imageSmoothingEnabled = view.scale[1] < 3; // close up, each pixel is a square to aim at
  context.drawImage(shown.bitmap, ...area);
  for (const mark of marks) drawTrail(context, mark, view);
  for (const mark of marks) drawBox(context, mark, toStage(mark.box, view));
});
new ResizeObserver(repaint).observe(stage);

function marksOn(frame) {
  const here = [...drafts].filter((draft) => draft.frame === frame);
  const marks = page.targets.map((target) => {
    const draft = here.findLast((draft) => draft.target === target.id);
    const trail = [];
    for (
      let past = frame;
      !draft && past > frame - TRAIL && target.box(past) && target.state(past) !== "lost";
      past--
    ) {
      trail.push(target.box(past));
    }
    const isLost = !draft && target.state(frame) === "lost";
    const label = `${target.label.length > 30 ? `${target.label.slice(0, 29)}…` : target.label}${isLost ? " · lost" : ""}`;
    const isSelected = target.id === page.selectedId;
    return { box: draft?.box ?? target.box(frame), colour: target.colour, label, trail, isLost, isSelected };
  });
  const fresh = here.filter((draft) => !draft.target).map(({ box }) => ({ box, colour: "#fff", trail: [] }));
  return [...marks.filter((mark) => mark.box).sort((a, b) => a.isSelected - b.isSelected), ...fresh];
}

function drawTrail(context, { trail, colour }, view) {
  const points = trail.map((box) => toStage(box, view)).map(([x, y, w, h]) => [x + w / 2, y + h / 2]);
  Object.assign(context, { strokeStyle: colour, lineWidth: 2 });
  for (let place = 1; place < points.length; place++) {
    context.globalAlpha = 0.8 * (1 - place / TRAIL);
    context.beginPath();
    context.moveTo(...points[place - 1]);
    context.lineTo(...points[place]);
    context.stroke();
  }
  context.globalAlpha = 1;
}

function drawBox(context, { colour, label, isLost, isSelected }, [x, y, w, h]) {
  context.setLineDash(isLost ? [6, 5] : []);
  for (const [strokeStyle, lineWidth] of [
    ["#0007", 4],
    [colour, 2],
  ]) {
    Object.assign(context, { strokeStyle, lineWidth });
    context.strokeRect(x, y, w, h);
  }
  context.setLineDash([]);
  if (isSelected && Math.min(w, h) > 16) {
    Object.assign(context, { fillStyle: "#fff", strokeStyle: "#000a", lineWidth: 1 });
    for (const [left, top] of [
      [x, y],
      [x + w, y],
      [x, y + h],
      [x + w, y + h],
    ]) {
      context.fillRect(left - 3.5, top - 3.5, 7, 7);
      context.strokeRect(left - 3.5, top - 3.5, 7, 7);
    }
  }
  if (!label || x > stage.clientWidth || x + w < 0) return;
  context.font = `600 12px ${FONT}`;
  const width = context.measureText(label).width + 12;
  const [left, top] = [clamp(x - 1, 0, stage.clientWidth - width), y < 26 ? y + h + 6 : y - 25];
  context.fillStyle = colour;
  context.beginPath();
  context.roundRect(left, top, width, 19, 4);
  context.fill();
  context.fillStyle = cssColour("panel");
  context.fillText(label, left + 6, top + 14);
}
