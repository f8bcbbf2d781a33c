// Giving a box to the server, whether it was dragged, nudged or typed. It shows at once, as a draft.

import { clamp } from "./dom.js";
import { announce, edit, newGesture } from "./edits.js";
import { events, page, repaint, select, selected } from "./model.js";
import { notify } from "./notices.js";
import { go } from "./player.js";

const SAME_OBJECT = 0.3; // the overlap from which a new target may have been meant as a correction
const GESTURE_LENGTH = 2000; // milliseconds between nudges that are undone as one
let nudging = {}; // {where, at, gesture}

/** Boxes under the hand, or on their way to the server: {frame, box, target}, with no target if it is a new one. */
export const drafts = new Set();
events.addEventListener("clip", () => drafts.clear());

export const rounded = (box) => box.map((value) => Math.round(value * 100) / 100);

export function boxOn(target, frame) {
  const draft = [...drafts].findLast((draft) => draft.target === target.id && draft.frame === frame);
  return draft?.box ?? target.box(frame);
}

/** A box may hang over the picture's edge as long as its centre stays inside. */
export function moved(box, shift) {
  const corner = [page.clip.width, page.clip.height].map((limit, axis) => {
    const [low, half] = [box[axis], box[axis + 2] / 2];
    return clamp(low + shift[axis], Math.min(low, 0.5 - half), Math.max(low, limit - half - 0.5));
  });
  return [...corner, box[2], box[3]];
}

export async function place(draft) {
  drafts.add(draft);
  const change = await edit(draft.target ? "correct" : "add", draft);
  if (!draft.target && change.target) select(change.target);
  drafts.delete(draft);
  repaint();
  return change;
}

/** For a box whose meaning the page had to guess: where the other meaning is likely too, that is offered. */
export async function placeByGuess(draft) {
  const { frame, box, target } = draft;
  const under = page.targets.find((other) => other.box(frame) && overlap(other.box(frame), box) > SAME_OBJECT);
  const change = await place(draft);
  if (!change.text) return;
  if (target) announce(change, { "Make it a new target": () => place({ frame, box }) });
  else if (under) {
    const correct = () => (select(under.id), place({ frame, box, target: under.id }));
    announce(change, { [`Correct ${under.label} instead`]: correct });
  }
}

/** Changes the selected target's box on the frame that shows. Changes in quick succession are one edit. */
export function adjust(change) {
  const [target, frame] = [selected(), page.shown.index];
  const box = change(boxOn(target, frame));
  go(frame);
  const [where, at] = [`${target.id} ${frame}`, performance.now()];
  const goesOn = nudging.where === where && at - nudging.at < GESTURE_LENGTH;
  nudging = { where, at, gesture: goesOn ? nudging.gesture : newGesture() };
  if (box[2] > 0 && box[3] > 0) place({ target: target.id, frame, box: rounded(box), gesture: nudging.gesture });
  else notify("A box needs a width and a height above 0.", { isProblem: true });
}

export const nudge = (shift) => adjust((box) => moved(box, shift));
export const resize = (growth) =>
  adjust(([x, y, ...size]) => [x, y, ...size.map((side, axis) => Math.max(side + growth[axis], Math.min(side, 1)))]);

function overlap(a, b) {
  const [across, down] = [0, 1].map((axis) =>
    Math.max(Math.min(a[axis] + a[axis + 2], b[axis] + b[axis + 2]) - Math.max(a[axis], b[axis]), 0),
  );
  return (across * down) / (a[2] * a[3] + b[2] * b[3] - across * down);
}
