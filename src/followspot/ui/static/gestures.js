// The pointer on the picture: drawing, moving and resizing boxes, panning and zooming.

import { boxOn, drafts, moved, place, placeByGuess, rounded } from "./boxes.js";
import { $, clamp } from "./dom.js";
import { drawingMode, events, page, repaint, select } from "./model.js";
import { notify } from "./notices.js";
import { go } from "./player.js";
import { pan, toFrame, toStage, zoomBy } from "./view.js";

// In pixels of the screen. A box is held only where it is seen, so that a new one can begin right beside it.
export const HANDLE = 3.5; // half of a corner's square
const LINE = 1.5; // how far a box reaches outwards
const GRIP = 8; // how far an edge reaches inwards
const SLIP = 6; // a shorter drag is a click
const SMALLEST = 7; // side of a new box
const stage = $("stage");
let drag = null;

export const isDragging = () => Boolean(drag);
export const hasHandles = ([, , w, h]) => Math.min(w, h) > 16;

function pointOf(event) {
  const { left, top } = stage.getBoundingClientRect();
  return [event.clientX - left, event.clientY - top];
}

/** The box at a point, and on each axis which side is held: -1, 1, or 0 for neither. Only the selected has sides. */
function grab(point) {
  if (page.drawing) return null;
  const hits = [];
  for (const target of page.targets) {
    const box = boxOn(target, page.shown.index);
    if (!box) continue;
    const [shown, isSelected] = [toStage(box), target.id === page.selectedId];
    const axes = point.map((place, axis) => {
      const [offset, size] = [place - shown[axis], shown[axis + 2]];
      const outside = Math.max(-offset, offset - size);
      return { outside, side: isSelected && -outside < Math.min(GRIP, size / 4) ? Math.sign(offset - size / 2) : 0 };
    });
    const isOnHandle = isSelected && hasHandles(shown) && axes.every(({ outside }) => Math.abs(outside) <= HANDLE);
    if (isOnHandle || axes.every(({ outside }) => outside <= LINE)) {
      hits.push({ target, box, sides: axes.map(({ side }) => side) });
    }
  }
  const area = ({ box }) => box[2] * box[3];
  return hits.find(({ sides }) => sides.some(Boolean)) ?? hits.sort((a, b) => area(a) - area(b))[0];
}

function cursorFor(held) {
  if (!held) return "crosshair";
  const [across, down] = held.sides;
  if (across && down) return across === down ? "nwse-resize" : "nesw-resize";
  return across ? "ew-resize" : down ? "ns-resize" : "move";
}

function draggedBox(point) {
  const [{ from, held }, to] = [drag, toFrame(point)];
  const shift = to.map((place, axis) => place - from[axis]);
  if (held && !held.sides.some(Boolean)) return moved(held.box, shift);
  const spans = [page.clip.width, page.clip.height].map((limit, axis) => {
    if (!held) return [from[axis], to[axis]].map((place) => clamp(place, 0, limit));
    const edges = [held.box[axis], held.box[axis] + held.box[axis + 2]];
    return edges.map((edge, end) => (held.sides[axis] === 2 * end - 1 ? clamp(edge + shift[axis], 0, limit) : edge));
  });
  return [...spans.map((span) => Math.min(...span)), ...spans.map(([a, b]) => Math.abs(b - a))];
}

function hover(target) {
  if (page.hoveredId !== target?.id) repaint();
  page.hoveredId = target?.id;
}

export function cancelDrag() {
  drafts.delete(drag?.draft);
  drag = page.drawing = null;
  repaint();
}
events.addEventListener("clip", cancelDrag);

stage.onpointerdown = (event) => {
  if (!page.shown || drag) return;
  document.activeElement.blur();
  stage.setPointerCapture(event.pointerId);
  const start = pointOf(event);
  if (event.button !== 0 || event.shiftKey) {
    drag = { start, last: start, isPan: true };
    stage.style.cursor = "grabbing";
    return;
  }
  go(page.shown.index);
  const held = grab(start);
  if (held) select(held.target.id);
  const target = held || drawingMode() === "correct" ? page.selectedId : undefined;
  const isGuess = !held && !page.drawing;
  drag = { start, from: toFrame(start), held, isGuess, draft: { frame: page.shown.index, target } };
};

stage.onpointermove = (event) => {
  const point = pointOf(event);
  if (!drag) {
    const held = page.shown && grab(point);
    stage.style.cursor = page.shown ? cursorFor(held) : "progress";
    return hover(held?.target);
  }
  drag.hasMoved ||= Math.hypot(point[0] - drag.start[0], point[1] - drag.start[1]) >= SLIP;
  if (!drag.hasMoved) return;
  if (drag.isPan) {
    pan(point.map((place, axis) => place - drag.last[axis]));
    drag.last = point;
  } else {
    drag.draft.box = rounded(draggedBox(point));
    drafts.add(drag.draft);
    repaint();
  }
};

stage.onpointerup = () => {
  const { draft, held, isGuess } = drag ?? {};
  drag = null;
  if (!draft?.box) return;
  const isMoved = held && !held.sides.some(Boolean);
  if (isMoved || Math.min(...toStage(draft.box).slice(2)) >= (held ? 2 : SMALLEST)) {
    page.drawing = null;
    return isGuess ? placeByGuess(draft) : place(draft);
  }
  drafts.delete(draft);
  notify("That box is too small to keep. For a small object, scroll to zoom in first.");
  repaint();
};

stage.onpointerleave = () => hover(null);
stage.onpointercancel = cancelDrag;
stage.oncontextmenu = (event) => event.preventDefault();
stage.addEventListener(
  "wheel",
  (event) => {
    event.preventDefault();
    // A pinch arrives as small turns of the wheel with Ctrl held.
    zoomBy(Math.exp(-clamp(event.deltaY * (event.ctrlKey ? 0.01 : 0.002), -0.4, 0.4)), pointOf(event));
  },
  { passive: false },
);
