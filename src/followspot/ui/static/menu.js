// A button with a list of choices. A <select> would take the arrow keys while it is closed, and change at each one.

import { icon, make, setText } from "./dom.js";

/** `choices` gives [{value, text, note}] when it opens. Returns a function that shows which one is in force. */
export function menu(button, choices, choose) {
  const list = make("div", { className: "menu", popover: "auto", role: "menu" });
  const words = make("span");
  let current;
  button.append(words, icon("down"));
  button.after(list);
  Object.assign(button, { popoverTargetElement: list, ariaHasPopup: "menu" });

  const itemFor = ({ value, text, note = "" }) => {
    const pick = () => (list.hidePopover(), value !== current && choose(value));
    const properties = { role: "menuitemradio", ariaChecked: value === current, autofocus: value === current };
    return make("button", { ...properties, onclick: pick }, icon("tick"), make("b", {}, text), make("small", {}, note));
  };
  list.addEventListener("beforetoggle", ({ newState }) => {
    if (newState !== "open") return;
    list.replaceChildren(...choices().map(itemFor));
    const { top, right, bottom } = button.getBoundingClientRect();
    const [above, below] = top > innerHeight / 2 ? ["auto", `${innerHeight - top + 4}px`] : [`${bottom + 4}px`, "auto"];
    list.style.inset = `${above} ${innerWidth - right}px ${below} auto`;
  });
  list.addEventListener("keydown", (event) => {
    const [step, items] = [{ ArrowUp: -1, ArrowDown: 1 }[event.key], [...list.children]];
    if (step) items.at((items.indexOf(event.target) + step) % items.length).focus();
    if (step) event.preventDefault();
    if (event.key === "Tab") list.hidePopover();
  });
  return (value) => {
    current = value;
    setText(words, choices().find((choice) => choice.value === value)?.text ?? value);
  };
}
