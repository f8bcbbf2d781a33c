// One line under the picture that says what has just happened, with buttons for what can be done about it.

import { $, make } from "./dom.js";
import { events, page } from "./model.js";
import { sentence } from "./words.js";

const notice = $("notice");
let timer;
let shownFor; // the revision that the notice speaks of

/** `actions` are functions by their buttons' words. With a `revision`, it goes at the next edit. */
export function notify(text, { actions = {}, revision, isProblem = false, stays = false } = {}) {
  const buttons = Object.entries(actions).map(([words, run]) =>
    make("button", { className: "small", onclick: () => (dismiss(), run()) }, words),
  );
  $("notice-text").textContent = text;
  $("notice-actions").replaceChildren(...buttons);
  Object.assign(notice, { hidden: false, className: isProblem ? "is-problem" : "" });
  shownFor = revision;
  clearTimeout(timer);
  if (!stays) timer = setTimeout(expire, (buttons.length ? 12000 : 4000) + 50 * text.length);
}

export function complain(error) {
  notify(sentence(error.message), { isProblem: true });
}

export function dismiss() {
  notice.hidden = true;
}

function expire() {
  if (notice.matches(":hover, :focus-within")) timer = setTimeout(expire, 1000);
  else dismiss();
}

$("close-notice").onclick = dismiss;
events.addEventListener("clip", dismiss);
events.addEventListener("state", () => shownFor < page.project?.revision && dismiss());
