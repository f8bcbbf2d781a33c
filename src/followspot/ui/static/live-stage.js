// The live picture with its boxes, and dragging a new box. The picture stands still during a drag.

import { $, clamp, FONT, freshContext } from "./dom.js";

const SMALLEST = 4; // screen pixels; less is a click
const stage = $("stage");
let shown; // {bitmap, frame, targets, size, pixelAspect}
let area; // where the picture lies on the stage
let drag; // {from, to, isOver}, in pixels of the frame

/** `hold` gets the frame that a drag starts on, and `draw` that frame and the box, or null if it came to nothing. */
export function listen({ hold, draw }) {
  const finish = async (box) => {
    drag.isOver = true;
    await draw(shown.frame, box);
    drag = null;
    paint();
  };
  stage.onpointerdown = (event) => {
    if (!shown || drag || event.button) return;
    stage.setPointerCapture(event.pointerId);
    drag = { from: inFrame(event), to: inFrame(event) };
    hold(shown.frame);
  };
  stage.onpointermove = (event) => {
    if (!drag || drag.isOver) return;
    drag.to = inFrame(event);
    paint();
  };
  stage.onpointerup = () => {
    if (drag && !drag.isOver) finish(Math.min(...onStage(dragged()).slice(2)) < SMALLEST ? null : dragged());
  };
  stage.onpointercancel = () => drag && !drag.isOver && finish(null);
  addEventListener("keydown", (event) => event.key === "Escape" && stage.onpointercancel());
}

export function show(picture) {
  if (drag) return picture.bitmap.close();
  shown?.bitmap.close();
  shown = picture;
  paint();
}

export const pictureWidth = () => Math.round((area?.[2] ?? stage.clientWidth) * devicePixelRatio);

const inFrame = ({ offsetX, offsetY }) =>
  [offsetX, offsetY].map((place, axis) => clamp((place - area[axis]) / area[axis + 2], 0, 1) * shown.size[axis]);

const onStage = (box) =>
  box.map((value, at) => (value * area[2 + (at % 2)]) / shown.size[at % 2] + (at < 2 ? area[at] : 0));

function dragged() {
  const { from, to } = drag;
  const box = [...from.map((at, axis) => Math.min(at, to[axis])), ...from.map((at, axis) => Math.abs(at - to[axis]))];
  return box.map((value) => Math.round(value * 100) / 100);
}

function paint() {
  if (!shown) return;
  const [width, height] = [shown.size[0] * shown.pixelAspect, shown.size[1]];
  const scale = Math.min((stage.clientWidth - 24) / width, (stage.clientHeight - 12) / height);
  area = [(stage.clientWidth - scale * width) / 2, (stage.clientHeight + 12 - scale * height) / 2];
  area.push(scale * width, scale * height);
  Object.assign(stage.dataset, { area, frame: shown.frame });
  const context = freshContext(stage);
  context.drawImage(shown.bitmap, ...area);
  for (const target of shown.targets) drawBox(context, target);
  if (drag) drawBox(context, { box: dragged(), colour: "#fff" });
}
new ResizeObserver(paint).observe(stage);

function drawBox(context, { box, colour, name, state }) {
  const [x, y, w, h] = onStage(box);
  context.setLineDash(state === "lost" ? [6, 5] : []);
  Object.assign(context, { strokeStyle: "#0007", lineWidth: 4 }).strokeRect(x, y, w, h);
  Object.assign(context, { strokeStyle: colour, lineWidth: 2 }).strokeRect(x, y, w, h);
  if (!name) return;
  const [label, top] = [state === "lost" ? `${name} · lost` : name, Math.max(y - 19, 0)];
  Object.assign(context, { font: `600 12px ${FONT}`, fillStyle: colour });
  context.fillRect(x - 1, top, context.measureText(label).width + 12, 18);
  Object.assign(context, { fillStyle: "#16181f" }).fillText(label, x + 5, top + 13);
}
