// The window that marks a target absent.

import { $ } from "./dom.js";
import { save } from "./edits.js";
import { page, selected } from "./model.js";
import { go } from "./player.js";
import { listed, sentence } from "./words.js";

const span = () => [$("absent-first").valueAsNumber, $("absent-last").valueAsNumber];
let target;

/** Proposes frames that hold none of the user's boxes: from here to the end of the doubt, or up to the next mark. */
export function askAbsence() {
  const frame = page.shown.index;
  target = selected();
  go(frame);
  const first =
    target.boxes.has(frame) && frame + 1 < page.clip.count && !target.boxes.has(frame + 1) ? frame + 1 : frame;
  const marks = [...target.boxes.keys(), ...target.absent.map(([start]) => start)].filter((other) => other > first);
  const doubt = target.doubts.find(([from, to]) => from <= first && first <= to);
  $("absent-name").textContent = target.label;
  $("absent-first").value = first;
  $("absent-last").value = Math.min(doubt?.[1] ?? Infinity, Math.min(page.clip.count, ...marks) - 1);
  warn();
  $("absent-dialog").showModal();
  $("absent-last").select();
}

function warn() {
  const [first, last] = span();
  const held = [...target.boxes.keys()].filter((frame) => first <= frame && frame <= last);
  const boxes = held.length > 1 ? `boxes on frames ${listed(held)}` : `box on frame ${held[0]}`;
  $("absent-warning").textContent = held.length ? `This removes your ${boxes}.` : "";
  $("absent-problem").textContent = "";
}

$("absent-form").oninput = warn;
$("absent-form").onsubmit = (event) => {
  event.preventDefault();
  const [first, last] = span();
  save("mark_absent", { target: target.id, first, last }).then(
    () => $("absent-dialog").close(),
    (error) => ($("absent-problem").textContent = sentence(error.message)),
  );
};
