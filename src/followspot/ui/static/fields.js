// A box to type in that shows a value of the page's. Enter or leaving it takes what was typed, and Esc drops that.

import { repaint } from "./model.js";

/** `take` gets the typed text, and `step` a count from the up and down keys. Returns a function that shows a value. */
export function field(input, { take, step }) {
  const isTyped = () => input.classList.contains("typed");
  const setTyped = (isOn) => (input.classList.toggle("typed", isOn), repaint());
  const finish = () => {
    if (isTyped()) take(input.value.trim());
    setTyped(false);
  };
  addEventListener("beforeunload", finish, { capture: true });
  input.addEventListener("focus", () => input.select());
  input.addEventListener("mousedown", (event) => {
    if (document.activeElement === input) return;
    event.preventDefault(); // or the click would put a caret where the selection is
    input.focus();
  });
  input.addEventListener("input", () => setTyped(true));
  input.addEventListener("blur", finish);
  input.addEventListener("keydown", (event) => {
    const direction = { ArrowUp: 1, ArrowDown: -1 }[event.key];
    if (event.key === "Escape") setTyped(false);
    if (["Enter", "Escape"].includes(event.key)) input.blur();
    if (direction) {
      event.preventDefault();
      finish();
      step(direction * (event.shiftKey ? 10 : 1));
    }
  });
  return (text) => {
    if (isTyped() || input.value === text) return;
    input.value = text;
    if (document.activeElement === input) input.select();
  };
}
