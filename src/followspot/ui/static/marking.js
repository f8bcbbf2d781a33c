// The pointer on the picture while measuring: drawing a scale, an origin or a zone, and moving their points.
// Whatever it does not take is left to the gestures for boxes.

import { $, clamp } from "./dom.js";
import { edit, save } from "./edits.js";
import { HANDLE, marking, numbersOf, onStage, roleOf, shapes } from "./marks.js";
import { events, page, repaint } from "./model.js";
import { dismiss } from "./notices.js";
import { toFrame } from "./view.js";
import { sentence } from "./words.js";

const SLIP = 6; // pixels of the screen; a shorter drag is a click
const POINTS = { origin: 1, line: 2, box: 2, circle: 2, floor: 4, polygon: 100 };
const HINTS = {
  line: "Drag along something whose length you know.",
  floor: "Click the four corners of a rectangle whose size you know, in order around it.",
  origin: "Click the point that positions count from.",
  box: "Drag a box over the zone.",
  circle: "Drag from the middle of the zone to its edge.",
  polygon: "Click each corner of the zone, and then the first one again or press Enter.",
};
const [stage, dialog] = [$("stage"), $("scale-dialog")];
let placed = []; // the points of the shape that is being drawn
let held; // {shape, place, from}: a point that is being moved
let isPressed = false;

export const markingHint = () => marking.tool && `${HINTS[marking.tool]} Esc cancels.`;

export function useTool(tool) {
  cancelMarking();
  Object.assign(marking, { tool });
  page.drawing = null;
  dismiss(); // it would cover the hint
}

export function cancelMarking() {
  [placed, held, marking.tool, marking.draft] = [[], null, null, null];
  repaint();
}
events.addEventListener("clip", () => (dialog.close(), cancelMarking()));

function pointOf(event) {
  const { left, top } = stage.getBoundingClientRect();
  const [x, y] = toFrame([event.clientX - left, event.clientY - top]);
  const isFloor = (marking.tool ?? held?.shape.kind) === "floor"; // a corner of it may be out of view
  return isFloor ? [x, y] : [clamp(x, 0, page.clip.width), clamp(y, 0, page.clip.height)];
}

function isNear(first, second, reach = SLIP) {
  const [a, b] = [first, second].map(onStage);
  return Math.hypot(a[0] - b[0], a[1] - b[1]) < reach;
}

function handleAt(event) {
  const { left, top } = stage.getBoundingClientRect();
  const point = toFrame([event.clientX - left, event.clientY - top]);
  for (const shape of page.drawing ? [] : shapes().toReversed()) {
    const place = shape.points.findIndex((each) => isNear(each, point, HANDLE + 3));
    if (place >= 0) return { shape, place, from: point };
  }
}

function place(point) {
  const isBack = placed.some((each) => isNear(each, point));
  if (!isBack) placed.push(point);
  const closes = marking.tool === "polygon" && placed.length > 2 && isBack;
  if (closes || placed.length === POINTS[marking.tool]) finish();
  else marking.draft = { kind: marking.tool, points: [...placed], isOpen: true };
}

function finish() {
  const shape = { kind: marking.tool, points: placed };
  [placed, marking.tool, marking.draft] = [[], null, shape];
  if (roleOf(shape.kind) === "scale") askLengths(shape);
  else send(shape);
}

async function send(shape) {
  const [numbers, role, { scale }] = [numbersOf(shape), roleOf(shape.kind), page.project.measuring];
  if (role === "zone") await edit(shape.name ? "change_zone" : "add_zone", { name: shape.name, shape: numbers });
  else if (role === "origin") await edit("measure_with", { name: role, value: numbers });
  else await edit("measure_with", { name: role, value: [numbers, scale.lengths.join("x") + scale.unit] });
  if (marking.draft === shape) marking.draft = null;
  repaint();
}

/** For a new scale, or else for the saved one. */
export function askLengths(shape = shapes().find(({ kind }) => roleOf(kind) === "scale")) {
  const [isFloor, { scale }] = [shape.kind === "floor", page.project.measuring];
  const lengths = scale?.lengths.length === (isFloor ? 2 : 1) ? scale.lengths : [];
  [$("scale-length").value, $("scale-depth").value] = [lengths[0] ?? "", lengths[1] ?? ""];
  $("scale-unit").value = scale?.unit ?? $("scale-unit").value;
  $("scale-question").textContent = isFloor
    ? "How long are the rectangle's first and second sides, as you clicked them?"
    : "How long is this line?";
  $("scale-second").hidden = $("scale-depth").disabled = !isFloor;
  $("scale-problem").textContent = "";
  $("scale-form").onsubmit = (event) => {
    event.preventDefault();
    const typed = [$("scale-length"), ...(isFloor ? [$("scale-depth")] : [])].map(({ value }) => value.trim());
    const unit = /[a-zµμ]$/i.test(typed.at(-1)) ? "" : $("scale-unit").value;
    save("measure_with", { name: "scale", value: [numbersOf(shape), typed.join("x") + unit] }).then(
      () => dialog.close(),
      (error) => ($("scale-problem").textContent = sentence(error.message)),
    );
  };
  dialog.showModal();
  $("scale-length").select();
}
dialog.addEventListener("close", () => marking.tool || held || cancelMarking());

/** Runs before the gestures for boxes, which don't hear of the event if `handle` gives true. */
function listen(name, handle) {
  const listener = (event) => {
    if (!page.isMeasuring || !page.shown || !handle(event)) return;
    event.stopImmediatePropagation();
    repaint();
  };
  stage.addEventListener(name, listener, { capture: true });
}

listen("pointerdown", (event) => {
  if (event.button !== 0 || event.shiftKey) return false;
  held = marking.tool ? null : handleAt(event);
  if (!marking.tool && !held) return false;
  document.activeElement.blur();
  stage.setPointerCapture(event.pointerId);
  // Other points wait for the release, since the press would take the focus from a window that the last one opens.
  if (POINTS[marking.tool] === 2 && !placed.length) place(pointOf(event));
  return (isPressed = true);
});

listen("pointermove", (event) => {
  if (event.buttons && !isPressed) return false;
  const point = pointOf(event);
  if (held && (marking.draft || !isNear(point, held.from, 2))) {
    const { shape, place } = held;
    const shift = point.map((value, axis) => value - shape.points[place][axis]);
    const moves = (at) => at === place || (shape.kind === "circle" && place === 0);
    const points = shape.points.map((each, at) => (moves(at) ? each.map((value, axis) => value + shift[axis]) : each));
    marking.draft = { ...shape, points };
  } else if (placed.length) marking.draft = { kind: marking.tool, points: [...placed, point], isOpen: true };
  const cursor = marking.tool ? "crosshair" : (held || handleAt(event)) && "grab";
  if (cursor) stage.style.cursor = cursor;
  return Boolean(cursor);
});

listen("pointerup", (event) => {
  if (!isPressed) return false;
  if (held && marking.draft) send(marking.draft);
  if (marking.tool) place(pointOf(event));
  [held, isPressed] = [null, false];
  return true;
});
listen("pointercancel", () => ((isPressed = false), cancelMarking()));

addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || marking.tool !== "polygon" || placed.length < 3) return;
  event.preventDefault();
  finish();
});
