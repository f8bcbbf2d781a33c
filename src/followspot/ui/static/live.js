// The page for a camera or a stream: it asks for one picture after another, each with its boxes.

import { $, colourDot, icon, make, setText } from "./dom.js";
import { listen, pictureWidth, show } from "./live-stage.js";
import { menu } from "./menu.js";
import { request } from "./requests.js";
import { sentence, TRACKERS } from "./words.js";

const STATES = { given: "tracked", doubtful: "unsure" };
const RETRY_PAUSE = 1000;
const { trackers } = await (await request("api/about")).json();
const items = new Map(); // the list's lines, by name
let live = { id: "none" };
let seen = 0; // one more than the last frame that came
let redrawn = null; // the target that the next box is for
let commands = Promise.resolve();

/** One at a time, in the order that they were given. */
function command(name, details) {
  const body = JSON.stringify({ do: name, ...details });
  setText($("problem"), "");
  return (commands = commands
    .then(() => request("api/command", { method: "POST", body }))
    .catch((error) => setText($("problem"), sentence(error.message))));
}

const showTracker = menu(
  $("tracker"),
  () => trackers.map((value) => ({ value, text: value, note: TRACKERS[value] })),
  (name) => command("live_tracker", { name }),
);

function itemFor({ name, colour }) {
  const redraw = () => (redrawn = redrawn === name ? null : name);
  const remove = () => command("live_remove", { name });
  return make(
    "li",
    {},
    colourDot(colour),
    make("b", {}, name),
    make("span"),
    make("button", { className: "small", onclick: redraw }, "Redraw"),
    make("button", { className: "plain", ariaLabel: `Remove target ${name}`, onclick: remove }, icon("bin")),
  );
}

function list(targets) {
  for (const [name, item] of items) {
    if (!targets.some((target) => target.name === name)) item.remove(), items.delete(name);
  }
  if (!items.has(redrawn)) redrawn = null;
  for (const target of targets) {
    if (!items.has(target.name)) items.set(target.name, $("targets").appendChild(itemFor(target)));
    const [, , state, redraw] = items.get(target.name).children;
    setText(state, STATES[target.state] ?? target.state);
    state.className = `state ${target.state}`;
    redraw.ariaPressed = redrawn === target.name;
  }
}

function describe() {
  const { name, size, rate, dropped, file, ending, tracker } = live;
  const pace = ending ? [] : [`${Math.round(rate)} frames/s`];
  setText($("clip-name"), name);
  setText($("clip-facts"), [size.join("×"), ...pace, `${dropped} dropped`].join(" · "));
  setText($("kept"), file ? `Rows are saved as they come, in ${file}` : "");
  const hint = `Drag a box around ${redrawn ? `target ${redrawn}` : items.size ? "another object" : "your object"}.`;
  setText($("hint"), ending ? "" : `${hint} The picture stands still while you do.`);
  $("hint").className = redrawn || !items.size ? "urgent" : "";
  $("download").hidden = !file;
  $("reconnect").hidden = !ending;
  showTracker(tracker);
  warn(ending && `${ending}.`);
}

function warn(text) {
  setText($("offline"), text ?? "");
  $("offline").hidden = !text;
}

async function nextPicture() {
  const response = await request(`api/live/picture/${live.id}/${seen}/${pictureWidth()}`);
  if (response.status === 204) return new Promise(() => location.replace("./"));
  const [blob, before] = [await response.blob(), live];
  live = JSON.parse(response.headers.get("Live"));
  if (live.id !== before.id) seen = 0;
  if (blob.size) {
    seen = live.frame + 1;
    show({ ...live, bitmap: await createImageBitmap(blob) });
    list(live.targets);
  }
  describe();
  await new Promise(requestAnimationFrame); // a hidden tab asks for nothing
}

listen({
  hold: (frame) => command("live_hold", { frame }),
  draw: (frame, box) => {
    if (box) command("live_follow", { frame, box, name: redrawn });
    if (box) redrawn = null;
    return command("live_hold", { frame: null });
  },
});
$("leave").onclick = () => command("live_close");
$("reconnect").onclick = () => command("live_reconnect");

for (;;) {
  await nextPicture().catch(() => {
    warn("The server has stopped. Run followspot ui again, and open the address that it prints.");
    return new Promise((resume) => setTimeout(resume, RETRY_PAUSE));
  });
}
