// Talking to the server. Addresses are relative, since the page's own address holds the token.

import { $, toast } from "./dom.js";
import { absorb, page } from "./model.js";

// Each repaint takes time from the tracker, and on a long clip little changes between two.
const busyPause = () => (page.clip?.count > 3000 ? 500 : 200);
const IDLE_PAUSE = 1500;
let queue = Promise.resolve();
let timer;
let lastState;

export async function request(address, options) {
  const response = await fetch(address, options).catch(() => {
    throw new Error("the server does not answer");
  });
  if (response.ok) return response;
  throw new Error(
    response.status === 400 ? (await response.json()).error : `the server said: ${await response.text()}`,
  );
}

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
  $("offline").hidden = text !== null;
  if (text !== null && text !== lastState) {
    absorb(JSON.parse((lastState = text)));
    const told = before?.id === page.project?.id ? before?.failures.length : 0;
    if (page.project?.failures.length > told) toast(page.project.failures.at(-1));
  }
  const isBusy = page.project?.running || page.opening || ["waiting", "writing"].includes(page.export?.status);
  timer = setTimeout(refresh, isBusy && text !== null ? busyPause() : IDLE_PAUSE);
}

export const refresh = () => inTurn(fetchState);

/** Resolves when the page shows the outcome, and rejects with a message for the user. */
export function command(name, details = {}) {
  const body = JSON.stringify({ do: name, project: page.project?.id, ...details });
  return inTurn(async () => {
    try {
      await request("api/command", { method: "POST", body });
    } finally {
      await fetchState();
    }
  });
}

export const attempt = (name, details) => command(name, details).catch((error) => toast(error.message));

export async function picture(address) {
  const response = await request(`api/${page.project.id}/${address}`);
  const blob = await response.blob();
  return { bitmap: blob.size ? await createImageBitmap(blob) : null, index: Number(response.headers.get("Frame")) };
}
