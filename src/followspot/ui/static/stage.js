// The picture, with boxes and trails on it.

import { drafts } from "./boxes.js";
import { $, freshContext, setText, shortened } from "./dom.js";
import { HANDLE, hasHandles, isDragging } from "./gestures.js";
import { drawShapes, shapes } from "./marks.js";
import { events, page, repaint, selected } from "./model.js";
import { drawTags } from "./tags.js";
import { follow, isFollowing, layout, toStage } from "./view.js";

const TRAIL = 40; // frames
const stage = $("stage");
let painted; // what the canvas shows, as painting it takes time from the tracker

events.addEventListener("paint", () => {
  const { shown, clip } = page;
  follow(isDragging());
  $("following").hidden = !isFollowing;
  if (isFollowing) setText($("followed"), shortened(selected().label, 30));
  const view = layout();
  const marks = shown ? marksOn(shown.index) : [];
  const drawn = shapes();
  const scene = JSON.stringify([page.project.id, shown, view, marks, drawn, stage.clientWidth, stage.clientHeight]);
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
  drawShapes(context, drawn);
  for (const mark of marks) drawTrail(context, mark, view);
  const placed = marks.map((mark) => ({ ...mark, box: toStage(mark.box, view) }));
  drawTags(context, placed);
  for (const mark of placed) drawBox(context, mark);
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
    const label = `${shortened(target.label, 30)}${isLost ? " · lost" : ""}`;
    const { id, colour } = target;
    const [isSelected, isHovered] = [id === page.selectedId, id === page.hoveredId];
    return { id, box: draft?.box ?? target.box(frame), colour, label, trail, isLost, isSelected, isHovered };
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

function drawBox(context, { box, colour, isLost, isSelected, isHovered }) {
  const [x, y, w, h] = box;
  context.setLineDash(isLost ? [6, 5] : []);
  for (const [strokeStyle, lineWidth] of [
    ["#0007", isHovered ? 5 : 4],
    [colour, isHovered ? 3 : 2],
  ]) {
    Object.assign(context, { strokeStyle, lineWidth });
    context.strokeRect(x, y, w, h);
  }
  context.setLineDash([]);
  if (isSelected && hasHandles(box)) {
    Object.assign(context, { fillStyle: "#fff", strokeStyle: "#000a", lineWidth: 1 });
    for (const [left, top] of [
      [x, y],
      [x + w, y],
      [x, y + h],
      [x + w, y + h],
    ]) {
      const handle = [left - HANDLE, top - HANDLE, 2 * HANDLE, 2 * HANDLE];
      context.fillRect(...handle);
      context.strokeRect(...handle);
    }
  }
}
