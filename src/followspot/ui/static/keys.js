// Joins the table of actions to the keyboard, to the buttons and to the list of shortcuts.

import { GROUPS } from "./actions.js";
import { $, make, setText } from "./dom.js";
import { events, page } from "./model.js";
import { notify } from "./notices.js";

const ACTIONS = Object.assign({}, ...Object.values(GROUPS));
const KEY_NAMES = { " ": "Space", ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", Escape: "Esc" };
const forKeyboard = (keys) =>
  navigator.platform.startsWith("Mac") ? keys.replace("Ctrl", "⌘").replace("Alt", "⌥") : keys;

function keyOf(event) {
  // On a keyboard of another alphabet, a letter counts by its place.
  const isForeign = /^(?!\p{Script=Latin})[\p{L}\p{M}]$/u.test(event.key);
  const key = isForeign ? event.code.replace("Key", "") : event.key;
  const isLetter = /^[a-z]$/i.test(key);
  const name = KEY_NAMES[key] ?? (isLetter ? key.toUpperCase() : key);
  // Which signs need Shift or AltGr depends on the keyboard.
  const hasShift = event.shiftKey && (isLetter || key.length > 1);
  const hasControl = (event.ctrlKey && !event.altKey) || event.metaKey;
  const hasAlt = event.altKey && (isLetter || key.length > 1);
  return [hasControl && "Ctrl", hasAlt && "Alt", hasShift && "Shift", name].filter(Boolean).join(" ");
}

addEventListener("keydown", (event) => {
  if (!page.clip || document.querySelector("dialog[open], :popover-open")) return;
  const focus = event.target.closest("dialog, [popover]") ? document.body : event.target; // closed, but slow to let go
  if (focus.matches("input") || (event.key === " " && focus.matches("button"))) return;
  const key = keyOf(event);
  const action = Object.values(ACTIONS).find(({ keys }) => keys?.includes(key));
  if (!action) return;
  event.preventDefault();
  const reason = action.unless?.();
  if (reason) notify(reason);
  else if (action.repeats || !event.repeat) action.run(key);
});

// The pointer leaves the focus off the page's buttons, so that Space goes on meaning play.
addEventListener("mousedown", (event) => {
  if (!event.target.closest("button") || event.target.closest("dialog")) return;
  event.preventDefault();
  document.activeElement.blur();
});

// The second half of a double-click would hit whatever the first has put there, such as the next target's bin.
addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || !event.target.closest("button:not([data-repeats])")) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);

const buttons = [...document.querySelectorAll("[data-action]")].map((button) => [
  button,
  ACTIONS[button.dataset.action],
]);
for (const [button, { run, text, keys }] of buttons) {
  Object.assign(button, { onclick: () => run(), title: `${text} (${forKeyboard(keys[0])})` });
}
events.addEventListener("paint", () => {
  for (const [button, action] of buttons) {
    button[action.hides ? "hidden" : "disabled"] = Boolean(action.unless?.());
    if (action.label) setText(button, action.label());
    if (action.isOn) button.ariaPressed = action.isOn();
  }
});

for (const key of document.querySelectorAll("kbd")) key.textContent = forKeyboard(key.textContent);
for (const [title, actions] of Object.entries(GROUPS)) {
  const lines = Object.values(actions).map(({ text, keys, shown = keys?.[0], mouse }) => {
    const how = mouse
      ? [mouse]
      : forKeyboard(shown)
          .split(" ")
          .map((key) => make("kbd", {}, key));
    return make("div", { className: "line" }, text, make("span", { className: "keys" }, ...how));
  });
  $("shortcuts").append(make("section", {}, make("h2", {}, title), ...lines));
}
