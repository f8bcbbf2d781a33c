// Every edit goes through here, so that whatever it removes is said with Undo beside it, and "Saved" is true.

import { page, repaint, select } from "./model.js";
import { complain, notify } from "./notices.js";
import { go } from "./player.js";
import { attempt, command, commandSoon } from "./server.js";
import { reveal } from "./view.js";
import { sentence } from "./words.js";

/** Edits that are sent with the same gesture are undone as one. */
export const newGesture = () => String(Math.random());

/** Resolves to what it did: {text, target, frame, revision}, or less if that is nothing. It rejects if refused. */
export async function save(name, details = {}) {
  page.unsaved++;
  repaint();
  try {
    const change = (await (details.gesture ? commandSoon : command)(name, details)) ?? {};
    if (change.is_loss) announce(change);
    return change;
  } finally {
    page.unsaved--;
    repaint();
  }
}

/** As `save`, but a refusal is shown to the user. */
export const edit = (name, details) => save(name, details).catch((error) => (complain(error), {}));

/** `instead` are other things that the user may have meant, by their buttons' words. Each undoes the edit first. */
export function announce({ text, revision }, instead = {}) {
  const replace = (run) => () => command("undo", { revision }).then(run, complain);
  const others = Object.fromEntries(Object.entries(instead).map(([words, run]) => [words, replace(run)]));
  notify(`${sentence(text)}.`, { actions: { Undo: () => undo({ revision }), ...others }, revision });
}

export const undo = async (details) => show(await attempt("undo", details), "Undone", { Redo: redo });
export const redo = async () => show(await attempt("redo"), "Redone", { Undo: undo });

function show({ text, target, frame, revision } = {}, outcome, actions) {
  if (!text) return;
  if (page.targets.some(({ id }) => id === target)) select(target);
  if (frame !== null) go(frame);
  reveal();
  notify(`${outcome}: ${text}.`, { actions, revision });
}
