// The text around the picture: the header, and the hint that says what the pointer and the keys would do now.

import { $, clock, setText } from "./dom.js";
import { markingHint } from "./marking.js";
import { drawingMode, events, page, selected } from "./model.js";

events.addEventListener("clip", () => {
  const { name, project, width, height, fps, count, times, hasTimes } = page.clip;
  document.body.classList.add("has-clip");
  document.title = `${name} · followspot`;
  $("clip-name").textContent = name;
  const timing =
    hasTimes && fps ? `${Number(fps.toFixed(2))} fps · ${clock(times.at(-1) + 1 / fps, 0)}` : `${count} images`;
  $("clip-facts").textContent = `${width} × ${height} · ${timing}`;
  $("saved").title = project;
});

events.addEventListener("state", () => ($("offline").hidden = !page.isOffline));

events.addEventListener("paint", () => {
  const isTyping = document.querySelector("#targets :invalid, #numbers .typed");
  const saving = page.unsaved ? "Saving…" : isTyping ? "Not saved" : "Saved";
  Object.assign($("saved"), { hidden: !page.project.saved, className: saving === "Saved" ? "" : "not-yet" });
  setText($("saved-text"), saving);
  $("steps").hidden = page.targets.length > 0;
  const doubts = page.targets.reduce((sum, target) => sum + target.doubts.length, 0);
  setText($("doubts"), String(doubts));
  $("doubts").hidden = !doubts;
  const [hint, isUrgent] = hintFor(selected(), page.shown?.index, doubts);
  setText($("hint"), hint);
  $("hint").classList.toggle("urgent", Boolean(isUrgent));
});

function hintFor(target, frame, doubts) {
  if (markingHint()) return [markingHint(), true];
  if (!target) return ["Drag a box around the thing you want to follow. Scroll to zoom in on a small one.", true];
  const [state, { label }] = [target.state(frame), target];
  if (page.drawing === "add") return ["Drag a box around the new target. Esc cancels.", true];
  if (page.drawing) return [`Drag a new box around ${label}. Esc cancels.`, true];
  if (drawingMode() === "correct") {
    const advice = {
      lost: "is lost here. Drag a box around it, or press A if it is not in view.",
      absent: "is absent here. If it is back, drag a box around it.",
      undefined: "is not tracked here yet. Drag a box around it, or press T to add another target.",
    };
    return [`${label} ${advice[state]}`, state === "lost" && !page.isPlaying];
  }
  if (state === "doubtful") return [`The tracker is unsure of ${label} here. If the box is off, drag it into place.`];
  if (page.isMeasuring) return ["Draw a scale and zones with the buttons on the right. Drag their points to adjust them."];
  const next = doubts ? "Press N for the next doubtful stretch." : "Click any crop below that looks wrong.";
  return [`Move a box to correct it, or drag a new one to add a target. ${page.showsCrops || doubts ? next : ""}`];
}
