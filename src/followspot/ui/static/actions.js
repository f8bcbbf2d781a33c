// Everything that a button or a key does. One table drives the buttons, the keys and the list of shortcuts.

import { $, make, setText } from "./dom.js";
import { showExport } from "./exporting.js";
import { cancelDrag } from "./gestures.js";
import { events, page, repaint, select, selected } from "./model.js";
import { showOpen } from "./opening.js";
import { startRenaming } from "./panels.js";
import { go, togglePlay } from "./player.js";
import { attempt, command } from "./server.js";
import { fit, toggleFocus, zoomBy } from "./view.js";

const here = () => ({ target: page.selectedId, frame: page.shown.index });
const stateHere = () => selected()?.state(page.shown?.index);
const hasTarget = () => Boolean(selected() && page.shown);
const hasDoubts = () => page.targets.some((target) => target.doubts.length);
const isUnfinished = () => page.targets.some((target) => !target.finished);

const GROUPS = {
  Move: {
    play: { keys: ["Space"], text: "Play or pause", run: togglePlay },
    back: { keys: ["←"], text: "Previous frame", run: () => go(page.frame - 1), repeats: true },
    on: { keys: ["→"], text: "Next frame", run: () => go(page.frame + 1), repeats: true },
    farBack: { keys: ["Shift ←"], text: "Ten frames back", run: () => go(page.frame - 10), repeats: true },
    farOn: { keys: ["Shift →"], text: "Ten frames on", run: () => go(page.frame + 10), repeats: true },
    start: { keys: ["Home"], text: "First frame", run: () => go(0) },
    end: { keys: ["End"], text: "Last frame", run: () => go(Infinity) },
    nextDoubt: { keys: ["N"], text: "Next doubtful stretch", run: () => goToDoubt(1), when: hasDoubts },
    lastDoubt: { keys: ["Shift N"], text: "Previous doubtful stretch", run: () => goToDoubt(-1), when: hasDoubts },
    lastBox: { keys: ["["], text: "Previous box that you drew", run: () => goToBox(-1), when: hasTarget },
    nextBox: { keys: ["]"], text: "Next box that you drew", run: () => goToBox(1), when: hasTarget },
  },
  View: {
    zoomIn: { keys: ["+", "="], text: "Zoom in", run: () => zoomBy(1.5), repeats: true },
    zoomOut: { keys: ["-"], text: "Zoom out", run: () => zoomBy(1 / 1.5), repeats: true },
    fit: { keys: ["0"], text: "Fit the picture", run: fit },
    focus: { keys: ["Z"], text: "Zoom to the target and follow it", run: toggleFocus, when: hasTarget },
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
      when: hasTarget,
      isOn: () => page.drawing === "correct",
    },
    absent: {
      keys: ["A"],
      text: "Mark absent, or back in view",
      run: () => (stateHere() === "absent" ? attempt("mark_present", here()) : askAbsence()),
      when: hasTarget,
      label: () => (stateHere() === "absent" ? "Back in view" : "Mark absent…"),
    },
    removeBox: {
      keys: ["Delete", "Backspace"],
      text: "Remove your box from this frame",
      run: () => attempt("remove_box", here()),
      when: () => stateHere() === "given",
      hides: true,
    },
    rename: { keys: ["F2"], text: "Rename the target", run: startRenaming, when: hasTarget },
    above: { keys: ["↑"], text: "Previous target", run: () => selectNeighbour(-1), when: hasTarget },
    below: { keys: ["↓"], text: "Next target", run: () => selectNeighbour(1), when: hasTarget },
    cancel: { keys: ["Esc"], text: "Cancel drawing", run: cancelDrag },
  },
  Work: {
    stop: {
      keys: ["S"],
      text: "Stop or resume tracking",
      run: () => attempt(page.project.running ? "stop" : "resume"),
      when: isUnfinished,
      label: () => (page.project.running ? "Stop" : "Resume"),
      hides: true,
    },
    undo: { keys: ["Ctrl Z"], text: "Undo", run: () => attempt("undo"), when: () => page.project.canUndo },
    redo: { keys: ["Ctrl Shift Z", "Ctrl Y"], text: "Redo", run: () => attempt("redo"), when: () => page.project.canRedo },
    export: { keys: ["E"], text: "Export", run: showExport, when: () => page.targets.length > 0 },
    open: { keys: ["O"], text: "Open another clip", run: showOpen },
    help: { keys: ["?"], text: "List the shortcuts", run: () => $("help-dialog").showModal() },
  },
};
const ACTIONS = Object.assign({}, ...Object.values(GROUPS));
const isAllowed = (action) => action.when?.() ?? true;

function toggleDrawing(mode) {
  page.drawing = page.drawing === mode ? null : mode;
  repaint();
}

function selectNeighbour(step) {
  select(page.targets.at((page.targets.indexOf(selected()) + step) % page.targets.length).id);
}

function goToBox(step) {
  const beyond = [...selected().boxes.keys()].filter((frame) => (frame - page.frame) * step > 0);
  go(beyond.at(step > 0 ? 0 : -1) ?? page.frame);
}

/** Of all targets, going round at the end. */
function goToDoubt(step) {
  const order = (frame, place) => step * (frame * page.targets.length + place);
  const doubts = page.targets
    .flatMap((target, place) => target.doubts.map(([frame]) => ({ target, frame, order: order(frame, place) })))
    .sort((a, b) => a.order - b.order);
  const now = order(page.frame, page.targets.indexOf(selected()));
  const { target, frame } = doubts.find((doubt) => doubt.order > now) ?? doubts[0];
  select(target.id);
  go(frame);
}

/** Proposes from here to the end of the doubt, or else up to the next box. */
function askAbsence() {
  const [target, { frame }] = [selected(), here()];
  go(frame);
  const first = Math.min(target.boxes.has(frame) && target.boxes.size === 1 ? frame + 1 : frame, page.clip.count - 1);
  const nextBox = [...target.boxes.keys()].find((other) => other > first) ?? page.clip.count;
  const doubt = target.doubts.find(([from, to]) => from <= first && first <= to);
  $("absent-name").textContent = target.label;
  $("absent-problem").textContent = "";
  $("absent-first").value = first;
  $("absent-last").value = Math.min(doubt?.[1] ?? Infinity, nextBox - 1);
  $("absent-form").onsubmit = (event) => {
    event.preventDefault();
    const [first, last] = [$("absent-first").valueAsNumber, $("absent-last").valueAsNumber];
    command("mark_absent", { target: target.id, first, last }).then(
      () => $("absent-dialog").close(),
      (error) => ($("absent-problem").textContent = error.message),
    );
  };
  $("absent-dialog").showModal();
  $("absent-last").select();
}

const KEY_NAMES = { " ": "Space", ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", Escape: "Esc" };
function keyOf(event) {
  const isLetter = /^[a-z]$/i.test(event.key);
  const name = KEY_NAMES[event.key] ?? (isLetter ? event.key.toUpperCase() : event.key);
  // Which signs need Shift or AltGr depends on the keyboard.
  const hasShift = event.shiftKey && (isLetter || event.key.length > 1);
  const hasControl = (event.ctrlKey && !event.altKey) || event.metaKey;
  const hasAlt = event.altKey && (isLetter || event.key.length > 1);
  return [hasControl && "Ctrl", hasAlt && "Alt", hasShift && "Shift", name].filter(Boolean).join(" ");
}

addEventListener("keydown", (event) => {
  if (!page.clip || document.querySelector("dialog[open]")) return;
  const focus = event.target.closest("dialog") ? document.body : event.target; // a closed dialog keeps it a moment
  if (focus.matches("input, select") || (event.key === " " && focus.matches("button"))) return;
  const action = Object.values(ACTIONS).find(({ keys }) => keys?.includes(keyOf(event)));
  if (!action) return;
  event.preventDefault();
  if (isAllowed(action) && (action.repeats || !event.repeat)) action.run();
});

// A click leaves the focus off buttons, so that Space goes on meaning play.
addEventListener("click", (event) => event.detail && event.target.closest("button")?.blur(), { capture: true });

const forKeyboard = (keys) => (navigator.platform.startsWith("Mac") ? keys.replace("Ctrl", "⌘") : keys);
const buttons = [...document.querySelectorAll("[data-action]")].map((button) => [
  button,
  ACTIONS[button.dataset.action],
]);
for (const [button, { run, text, keys }] of buttons) {
  Object.assign(button, { onclick: () => run(), title: `${text} (${forKeyboard(keys[0])})` });
}
events.addEventListener("paint", () => {
  for (const [button, action] of buttons) {
    button[action.hides ? "hidden" : "disabled"] = !isAllowed(action);
    if (action.label) setText(button, action.label());
    if (action.isOn) button.ariaPressed = action.isOn();
  }
});

for (const [title, actions] of Object.entries(GROUPS)) {
  const lines = Object.values(actions).map(({ text, keys, mouse }) => {
    const shown = mouse
      ? [mouse]
      : forKeyboard(keys[0])
          .split(" ")
          .map((key) => make("kbd", {}, key));
    return make("div", { className: "line" }, text, make("span", { className: "keys" }, ...shown));
  });
  $("shortcuts").append(make("section", {}, make("h2", {}, title), ...lines));
}
