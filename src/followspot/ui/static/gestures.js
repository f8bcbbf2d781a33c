// Drawing, moving and resizing boxes, and panning.

import { $, clamp } from "./dom.js";
import { drawingMode, page, repaint, select } from "./model.js";
import { go } from "./player.js";
import { attempt } from "./server.js";
import { pan, toFrame, toStage, zoomBy } from "./view.js";

const GRIP = 7; // how near an edge counts as on it, in stage pixels
const CLICK = 4; // a shorter drag is a click
const stage = $("stage");
let drag = null;

/** Boxes under the hand, or on their way to the server: {frame, box, target}, with no target if it is a new one. */
export const drafts = new Set();

function pointOf(event) {
  const { left, top } = stage.getBoundingClientRect();
  return [event.clientX - left, event.clientY - top];
}

/** The box at a point, and on each axis which side is held: -1, 1, or 0 for neither. */
function grab(point) {
  if (page.drawing) return null;
  const hits = [];
  for (const target of page.targets) {
    const box = target.box(page.shown.index);
    if (!box) continue;
    const shown = toStage(box);
    const sides = point.map((place, axis) => {
      const [offset, size] = [place - shown[axis], shown[axis + 2]];
      const inner = Math.min(GRIP, size / 4);
      if (offset < -GRIP || offset > size + GRIP) return null;
      return offset < inner ? -1 : Number(offset > size - inner);
    });
    if (!sides.includes(null)) hits.push({ target, box, sides });
  }
  const onSelectedEdge = hits.find(({ target, sides }) => target.id === page.selectedId && sides.some(Boolean));
  return onSelectedEdge ?? hits.sort((a, b) => a.box[2] * a.box[3] - b.box[2] * b.box[3])[0];
}

function cursorFor(held) {
  if (!held) return "crosshair";
  const [across, down] = held.sides;
  if (across && down) return across === down ? "nwse-resize" : "nesw-resize";
  return across ? "ew-resize" : down ? "ns-resize" : "move";
}

function draggedBox(point) {
  const [from, to] = [drag.from, toFrame(point)];
  const spans = [page.clip.width, page.clip.height].map((limit, axis) => {
    if (!drag.held) return [from[axis], to[axis]].map((place) => clamp(place, 0, limit));
    const { box, sides } = drag.held;
    const [low, size, shift] = [box[axis], box[axis + 2], to[axis] - from[axis]];
    if (sides.some(Boolean)) {
      return [low, low + size].map((edge, end) => (sides[axis] === 2 * end - 1 ? clamp(edge + shift, 0, limit) : edge));
    }
    const moved = clamp(low + shift, Math.min(low, -size / 2), Math.max(low, limit - size / 2));
    return [moved, moved + size];
  });
  const box = [...spans.map((span) => Math.min(...span)), ...spans.map(([a, b]) => Math.abs(b - a))];
  return box.map((value) => Math.round(value * 100) / 100);
}

export function cancelDrag() {
  drafts.delete(drag?.draft);
  drag = page.drawing = null;
  repaint();
}

stage.onpointerdown = (event) => {
  if (!page.shown || drag) return;
  document.activeElement.blur();
  stage.setPointerCapture(event.pointerId);
  const start = pointOf(event);
  if (event.button !== 0 || event.shiftKey) {
    drag = { last: start };
    stage.style.cursor = "grabbing";
    return;
  }
  go(page.shown.index);
  const held = grab(start);
  if (held) select(held.target.id);
  const target = held || drawingMode() === "correct" ? page.selectedId : undefined;
  drag = { start, from: toFrame(start), held, draft: { frame: page.shown.index, target } };
};

stage.onpointermove = (event) => {
  const point = pointOf(event);
  if (!drag) stage.style.cursor = page.shown ? cursorFor(grab(point)) : "progress";
  else if (drag.last) {
    pan(point.map((place, axis) => place - drag.last[axis]));
    drag.last = point;
  } else if (drag.draft.box || Math.hypot(point[0] - drag.start[0], point[1] - drag.start[1]) >= CLICK) {
    drag.draft.box = draggedBox(point);
    drafts.add(drag.draft);
    repaint();
  }
};

stage.onpointerup = async () => {
  const draft = drag?.draft;
  drag = null;
  if (!draft?.box) return;
  if (
    toStage(draft.box)
      .slice(2)
      .every((side) => side >= 2)
  ) {
    page.drawing = null;
    await attempt(draft.target ? "correct" : "add", draft);
  }
  drafts.delete(draft);
  repaint();
};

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
