// Talking to the server. Addresses are relative, since the page's own address holds the token.

import { absorb, emit, page, repaint } from "./model.js";
import { complain, notify } from "./notices.js";
import { request } from "./requests.js";
import { sentence } from "./words.js";

// Each repaint takes time from the tracker, and on a long clip little changes between two.
const busyPause = () => (page.clip?.count > 3000 ? 500 : 200);
const IDLE_PAUSE = 1000;
const GESTURE_PAUSE = 400;
const unsent = new Set(); // commands that wait their turn
let queue = Promise.resolve();
let held; // {gesture, message, timer, resolve}: the last command of a gesture that may go on
let timer;
let lastState;

export { request };

/** One at a time, so that edits and states arrive in the order they were made. */
function inTurn(job) {
  const result = queue.then(job);
  queue = result.catch(() => {});
  return result;
}

async function fetchState() {
  clearTimeout(timer);
  const before = page.project;
  const text = await request(`api/state?project=${before?.id}&since=${before?.change ?? -1}`)
    .then((response) => response.text())
    .catch(() => null);
  if (text !== lastState && JSON.parse(text)?.isLive) return location.replace("live.html");
  if (page.isOffline !== (text === null)) {
    page.isOffline = text === null;
    emit("state");
    repaint();
  }
  if (text !== null && text !== lastState) {
    absorb(JSON.parse((lastState = text)));
    const told = before?.id === page.project?.id ? before?.failures.length : 0;
    if (page.project?.failures.length > told) {
      notify(sentence(page.project.failures.at(-1)), { isProblem: true, stays: true });
    }
  }
  const isBusy = page.project?.running || page.opening || ["waiting", "writing"].includes(page.export?.status);
  timer = setTimeout(refresh, isBusy && text !== null ? busyPause() : IDLE_PAUSE);
}

export const refresh = () => inTurn(fetchState);

const messageFor = (name, details) => ({ do: name, project: page.project?.id, ...details });
const post = (message) => request("api/command", { method: "POST", body: JSON.stringify(message), keepalive: true });

function send(message) {
  unsent.add(message);
  return inTurn(async () => {
    try {
      return unsent.delete(message) ? await (await post(message)).json() : {};
    } finally {
      await fetchState();
    }
  });
}

/** Resolves to the server's answer when the page shows the outcome, and rejects with a message for the user. */
export function command(name, details) {
  sendHeld();
  return send(messageFor(name, details));
}

export const attempt = (name, details) => command(name, details).catch(complain);

/** As `command`, after a pause. A later one with the same `details.gesture` replaces it, and it resolves to null. */
export function commandSoon(name, details) {
  if (held?.gesture !== details.gesture) sendHeld();
  clearTimeout(held?.timer);
  held?.resolve(null);
  return new Promise((resolve) => {
    const { gesture } = details;
    held = { gesture, message: messageFor(name, details), timer: setTimeout(sendHeld, GESTURE_PAUSE), resolve };
  });
}

export function sendHeld() {
  clearTimeout(held?.timer);
  held?.resolve(send(held.message));
  held = null;
}

addEventListener("beforeunload", sendHeld);
addEventListener("pagehide", () => {
  sendHeld();
  for (const message of unsent) navigator.sendBeacon("api/command", JSON.stringify(message));
  unsent.clear();
});
addEventListener("focus", () => page.about && refresh());

/** `index` is its frame, and `box` that of a crop. */
export async function picture(address) {
  const response = await request(`api/${page.project.id}/${address}`);
  const blob = await response.blob();
  const [index, box] = ["Frame", "Box"].map((name) => JSON.parse(response.headers.get(name)));
  return { bitmap: blob.size ? await createImageBitmap(blob) : null, index, box };
}
