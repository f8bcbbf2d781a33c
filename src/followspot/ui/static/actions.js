// Everything that a button or a key does. This one table drives the buttons, the keys and the list of shortcuts.
// `unless` gives the reason why an action can't be done now: its button is then off, and its key says why.

import { askAbsence } from "./absence.js";
import { boxOn, nudge, resize } from "./boxes.js";
import { $ } from "./dom.js";
import { edit, redo, undo } from "./edits.js";
import { showExport } from "./export-form.js";
import { cancelDrag } from "./gestures.js";
import { cancelMarking } from "./marking.js";
import { toggleMeasuring } from "./measuring.js";
import { doubtBeyond, page, repaint, select, selected } from "./model.js";
import { dismiss, notify } from "./notices.js";
import { showOpen } from "./opening.js";
import { go, togglePlay } from "./player.js";
import { attempt } from "./server.js";
import { removeTarget, startRenaming } from "./target-list.js";
import { fit, isFollowing, reveal, toggleFollowing, zoomBy } from "./view.js";

const ARROWS = { "←": [-1, 0], "→": [1, 0], "↑": [0, -1], "↓": [0, 1] };
const here = () => ({ target: page.selectedId, frame: page.shown.index });
const stateHere = () => selected()?.state(page.shown?.index);
const boxesBeyond = (step) => [...selected().boxes.keys()].filter((frame) => (frame - page.frame) * step > 0);

const noTarget = () => !(selected() && page.shown) && "Draw a box around something first.";
const noBox = () => noTarget() || (!boxOn(selected(), page.shown.index) && `${selected().label} has no box here.`);
const noDoubts = () => !page.targets.some((target) => target.doubts.length) && "No stretch is unsure or lost.";
const noBoxBeyond = (step) => () =>
  noTarget() || (!boxesBeyond(step).length && `You drew no ${step > 0 ? "later" : "earlier"} box of this target.`);

/** An arrow key with `modifier` acts by a pixel, and with Shift too by ten. */
const byArrows = (modifier, text, act) => ({
  keys: Object.keys(ARROWS).flatMap((arrow) => [`${modifier} ${arrow}`, `${modifier} Shift ${arrow}`]),
  shown: `${modifier} arrows`,
  text,
  run: (key) => act(ARROWS[key.at(-1)].map((step) => step * (key.includes("Shift") ? 10 : 1))),
  unless: noBox,
  repeats: true,
});

export const GROUPS = {
  Move: {
    play: { keys: ["Space"], text: "Play or pause", run: togglePlay },
    back: { keys: ["←"], text: "Previous frame", run: () => go(page.frame - 1), repeats: true },
    on: { keys: ["→"], text: "Next frame", run: () => go(page.frame + 1), repeats: true },
    farBack: { keys: ["Shift ←"], text: "Ten frames back", run: () => go(page.frame - 10), repeats: true },
    farOn: { keys: ["Shift →"], text: "Ten frames on", run: () => go(page.frame + 10), repeats: true },
    start: { keys: ["Home"], text: "First frame", run: () => go(0) },
    end: { keys: ["End"], text: "Last frame", run: () => go(Infinity) },
    nextDoubt: { keys: ["N"], text: "Next doubtful stretch", run: () => goToDoubt(1), unless: noDoubts },
    lastDoubt: { keys: ["Shift N"], text: "Previous doubtful stretch", run: () => goToDoubt(-1), unless: noDoubts },
    lastBox: { keys: ["["], text: "Previous box that you drew", run: () => goToBox(-1), unless: noBoxBeyond(-1) },
    nextBox: { keys: ["]"], text: "Next box that you drew", run: () => goToBox(1), unless: noBoxBeyond(1) },
  },
  View: {
    zoomIn: { keys: ["+", "="], text: "Zoom in", run: () => zoomBy(1.5), repeats: true },
    zoomOut: { keys: ["-"], text: "Zoom out", run: () => zoomBy(1 / 1.5), repeats: true },
    fit: { keys: ["0"], text: "Fit the picture", run: fit },
    focus: { keys: ["Z"], text: "Follow the target", run: toggleFollowing, unless: noTarget, isOn: () => isFollowing },
    crops: { keys: ["C"], text: "Show or hide the crops", run: toggleCrops, isOn: () => page.showsCrops },
    wheel: { mouse: "Scroll", text: "Zoom the picture or the timeline" },
    pan: { mouse: "Shift-drag or right-drag", text: "Pan the picture" },
  },
  Targets: {
    add: {
      keys: ["T"],
      text: "Draw a new target",
      run: () => toggleDrawing("add"),
      isOn: () => page.drawing === "add",
    },
    redraw: {
      keys: ["R"],
      text: "Redraw the box on this frame",
      run: () => toggleDrawing("correct"),
      unless: noTarget,
      isOn: () => page.drawing === "correct",
    },
    nudge: byArrows("Alt", "Nudge the box; by ten with Shift", nudge),
    resize: byArrows("Ctrl", "Resize the box; by ten with Shift", resize),
    absent: {
      keys: ["A"],
      text: "Mark absent, or back in view",
      run: () => (stateHere() === "absent" ? edit("mark_present", here()) : askAbsence()),
      unless: noTarget,
      label: () => (stateHere() === "absent" ? "Back in view" : "Mark absent…"),
    },
    removeBox: {
      keys: ["Delete", "Backspace"],
      text: "Remove your box from this frame",
      run: removeBox,
      unless: () => noTarget() || (stateHere() !== "given" && "You drew no box of this target on this frame."),
      hides: true,
    },
    rename: { keys: ["F2"], text: "Rename the target", run: () => startRenaming(), unless: noTarget },
    above: { keys: ["↑"], text: "Previous target", run: () => selectNeighbour(-1), unless: noTarget, repeats: true },
    below: { keys: ["↓"], text: "Next target", run: () => selectNeighbour(1), unless: noTarget, repeats: true },
    cancel: { keys: ["Esc"], text: "Cancel drawing", run: () => (cancelDrag(), cancelMarking(), dismiss()) },
  },
  Work: {
    stop: {
      keys: ["S"],
      text: "Stop or resume tracking",
      run: () => attempt(page.project.running ? "stop" : "resume"),
      unless: () => (page.isOffline || page.targets.every((target) => target.finished)) && "Nothing is being tracked.",
      label: () => (page.project.running ? "Stop" : "Resume"),
      hides: true,
    },
    undo: {
      keys: ["Ctrl Z"],
      text: "Undo",
      run: () => undo(),
      unless: () => !page.project.canUndo && !page.unsaved && "There is nothing to undo.",
    },
    redo: {
      keys: ["Ctrl Shift Z", "Ctrl Y"],
      text: "Redo",
      run: redo,
      unless: () => !page.project.canRedo && "There is nothing to redo.",
    },
    measure: { keys: ["M"], text: "Measure", run: toggleMeasuring, isOn: () => page.isMeasuring },
    export: { keys: ["E"], text: "Export", run: showExport, unless: () => !page.export && noTarget() },
    open: { keys: ["O"], text: "Open another clip", run: showOpen },
    help: { keys: ["?"], text: "List the shortcuts", run: () => $("help-dialog").showModal() },
  },
};

function toggleDrawing(mode) {
  cancelMarking();
  page.drawing = page.drawing === mode ? null : mode;
  dismiss(); // it would cover the hint
  repaint();
}

function toggleCrops() {
  page.showsCrops = !page.showsCrops;
  repaint();
}

function removeBox() {
  const target = selected();
  if (target.boxes.size > 1) return edit("remove_box", here());
  const actions = { "Remove the whole target": () => removeTarget(target) };
  notify(`This is the only box of ${target.label}, so it is kept.`, { actions, revision: page.project.revision });
}

function selectNeighbour(step) {
  select(page.targets.at((page.targets.indexOf(selected()) + step) % page.targets.length).id);
  reveal();
}

function goToBox(step) {
  go(boxesBeyond(step).at(step > 0 ? 0 : -1));
  reveal();
}

function goToDoubt(step) {
  const { target, frame } = doubtBeyond(step);
  select(target.id);
  go(frame);
  reveal();
}
