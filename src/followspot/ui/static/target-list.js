// The list of targets. A click selects one; renaming has to be asked for, so that keys never land in a name by chance.

import { $, colourDot, icon, make, setText } from "./dom.js";
import { edit, newGesture, save } from "./edits.js";
import { events, page, repaint, select, selected } from "./model.js";
import { complain } from "./notices.js";
import { sendHeld } from "./server.js";
import { reveal } from "./view.js";

const items = new Map(); // by target, kept so that typing a name survives a repaint

events.addEventListener("paint", () => {
  $("targets").hidden = !page.targets.length;
  for (const [target, { item }] of items) {
    if (!page.targets.includes(target) && items.delete(target)) item.remove();
  }
  page.targets.forEach((target, place) => {
    if (!items.has(target)) {
      items.set(target, itemFor(target));
      $("targets").insertBefore(items.get(target).item, $("targets").children[place]);
    }
    const { item, name, status } = items.get(target);
    if (item.classList.contains("selected") !== (target === selected()) && item.classList.toggle("selected")) {
      item.scrollIntoView({ block: "nearest" });
    }
    setText(name, target.label);
    setText(status, target.status(page.shown?.index));
    status.className = `state ${target.state(page.shown?.index)}`;
  });
});

function itemFor(target) {
  const button = (picture, title, onclick) =>
    make("button", { className: `plain ${picture}`, title, ariaLabel: title, onclick }, icon(picture));
  const name = make("button", { className: "name", title: "Double-click to rename" });
  const status = make("span");
  const item = make(
    "li",
    { onclick: (event) => event.target.closest(".bin") || (select(target.id), reveal()) },
    colourDot(target.colour),
    name,
    status,
    button("pencil", "Rename", () => startRenaming(target)),
    button("bin", "Remove this target", () => removeTarget(target)),
  );
  name.ondblclick = () => startRenaming(target);
  return { item, name, status };
}

export const removeTarget = (target = selected()) => edit("remove", { target: target.id });

/** The name is saved as it is typed. One that is refused is marked, and dropped if the user leaves it so. */
export function startRenaming(target = selected()) {
  const { name } = items.get(target) ?? {};
  if (!name || name.hidden) return;
  const [before, gesture] = [target.name, newGesture()];
  const input = make("input", { value: before, maxLength: 200, spellcheck: false, ariaLabel: "Name" });
  input.placeholder = before ? "No name" : target.label;
  let outcome; // of the last name that was sent: an error if it was refused

  const send = (text) => {
    const sent = save("rename", { target: target.id, name: text, gesture }).then(
      () => null,
      (error) => error,
    );
    sent.then((error) => sent === outcome && (input.setCustomValidity(error?.message ?? ""), repaint()));
    outcome = sent;
  };
  input.oninput = () => send(input.value);
  input.onkeydown = ({ key, isComposing }) => {
    if (isComposing || !["Escape", "Enter"].includes(key)) return;
    if (key === "Escape" && outcome) send(before);
    input.blur();
  };
  input.onblur = async () => {
    sendHeld();
    if (document.activeElement === input) return; // it is the window that was left
    input.onblur = null;
    input.remove();
    name.hidden = false;
    const error = await outcome;
    if (error) {
      send(before); // not whichever of its first letters were taken
      sendHeld();
      complain(error);
    }
    repaint();
  };
  name.hidden = true;
  name.after(input);
  input.focus();
  input.select();
}
