// The panel for measuring: the scale, the zones, the other settings, and the selected target's totals.

import { $, icon, make, setText } from "./dom.js";
import { edit } from "./edits.js";
import { field } from "./fields.js";
import { askLengths, cancelMarking, useTool } from "./marking.js";
import { lengthsOf, marking } from "./marks.js";
import { menu } from "./menu.js";
import { events, keptInTab, page, repaint, selected } from "./model.js";
import { complain } from "./notices.js";
import { request } from "./requests.js";
import { sentence } from "./words.js";

const POINTS = [
  { value: "centre", text: "Centre", note: "Of the box" },
  { value: "foot", text: "Foot", note: "For walking on a floor" },
];
const PAUSE = 8; // times as long as measuring took, which leaves the tracker its speed
const keptMode = keptInTab("measuring", () => page.isMeasuring);
let measuredFor; // the state of the project that `page.measured` is of, or is being fetched for
let isBusy = false;
let showZones = [];
let shownZones;
let shownTotals;

export function toggleMeasuring() {
  page.isMeasuring = !page.isMeasuring;
  cancelMarking();
}

events.addEventListener("clip", () => {
  const { scale, zones } = page.project.measuring;
  Object.assign(page, { isMeasuring: keptMode() ?? Boolean(scale || zones.length), measured: null });
  measuredFor = null;
});

const stateNow = () => [page.project.id, page.project.revision, page.project.change].join();

async function fetchTotals() {
  const [{ id }, started] = [page.project, performance.now()];
  [measuredFor, isBusy] = [stateNow(), true];
  const measured = await request(`api/${id}/totals`)
    .then((response) => response.json())
    .catch((error) => ({ targets: {}, plots: {}, problem: sentence(error.message) }));
  if (id === page.project.id) page.measured = measured;
  repaint();
  setTimeout(() => ((isBusy = false), repaint()), page.project.running ? PAUSE * (performance.now() - started) : 0);
}

const set = (name, value) => edit("measure_with", { name, value });

function numberField(id, name) {
  const take = (text) => {
    const number = Number(text.replace(",", "."));
    if (Number.isNaN(number)) complain({ message: `“${text}” is not a number.` });
    else set(name, text ? number : null);
  };
  return field($(id), { take, step: () => {} });
}
const showRate = numberField("capture-rate", "capture_rate");
const showRestSpeed = numberField("rest-speed", "rest_speed");
const showPoint = menu(
  $("point"),
  () => POINTS,
  (value) => set("point", value),
);

const tools = [...document.querySelectorAll("[data-tool]")];
for (const button of tools) {
  button.onclick = () => useTool(marking.tool === button.dataset.tool ? null : button.dataset.tool);
}
$("scale-lengths").onclick = () => askLengths();
$("remove-scale").onclick = () => set("scale", null);
$("remove-origin").onclick = () => set("origin", null);
$("count-unsure").onchange = ({ target }) => (set("count_unsure", target.checked), target.blur());

events.addEventListener("paint", () => {
  document.body.classList.toggle("is-measuring", page.isMeasuring);
  if (!page.isMeasuring) return;
  if (!isBusy && !page.isOffline && measuredFor !== stateNow()) fetchTotals();
  const settings = page.project.measuring;
  for (const button of tools) button.ariaPressed = marking.tool === button.dataset.tool;
  $("scale-lengths").hidden = $("remove-scale").hidden = !settings.scale;
  $("remove-origin").hidden = !settings.origin;
  if (settings.scale) setText($("scale-lengths"), lengthsOf(settings.scale));
  $("capture-rate").placeholder = page.clip.hasTimes ? "the clip's" : "needed";
  showRate(String(settings.capture_rate ?? ""));
  showRestSpeed(String(settings.rest_speed ?? ""));
  setText($("rest-unit"), `${settings.unit.replace("um", "µm")}/s`);
  showPoint(settings.point);
  if (!page.unsaved) $("count-unsure").checked = settings.count_unsure;
  const own = page.measured?.targets[selected()?.id];
  listZones(settings.zones, own?.zones ?? []);
  listTotals(own?.totals ?? {});
  $("measuring").ariaBusy = isBusy || measuredFor !== stateNow();
  setText($("measuring-problem"), page.measured?.problem ?? "");
  setText($("measuring-remarks"), own?.remarks.join("\n") ?? "");
});

function listZones(zones, totals) {
  // Rows stay while their number does, so that a field keeps the focus when another is renamed.
  if (zones.length !== shownZones) {
    const rows = zones.map((_, place) => zoneRow(() => page.project.measuring.zones[place].name));
    $("zones").replaceChildren(...rows.map(({ row }) => row));
    [showZones, shownZones] = [rows.map(({ show }) => show), zones.length];
  }
  zones.forEach(({ name }, place) =>
    showZones[place](
      name,
      totals.find(({ zone }) => zone === name),
    ),
  );
}

function zoneRow(nameNow) {
  const [input, facts] = [make("input", { ariaLabel: "The zone's name", spellcheck: false }), make("span")];
  const rename = (text) => text && edit("change_zone", { name: nameNow(), new_name: text });
  const showName = field(input, { take: rename, step: () => {} });
  const onclick = () => edit("remove_zone", { name: nameNow() });
  const bin = make("button", { className: "plain small", ariaLabel: "Remove the zone", onclick }, icon("bin"));
  const show = (name, totals) => {
    const { "time (s)": seconds = "-", entries, "first entry (s)": first = "-" } = totals ?? {};
    showName(name);
    setText(facts, seconds === "-" ? "" : `${seconds} s · ${entries} ${entries === "1" ? "entry" : "entries"}`);
    facts.title = first === "-" ? "" : `First entered at ${first} s`;
  };
  return { row: make("li", {}, input, facts, bin), show };
}

function listTotals({ id, ...totals }) {
  setText($("totals-of"), id ? selected().label : "");
  if (JSON.stringify(totals) === shownTotals) return;
  shownTotals = JSON.stringify(totals);
  const lines = Object.entries(totals).flatMap(([header, value]) => {
    const [, name, unit = ""] = header.match(/^(.*?)(?: \((.*)\))?$/);
    return [make("dt", {}, sentence(`${name} `)), make("dd", {}, `${value} ${unit}`.trim())];
  });
  $("totals").replaceChildren(...lines);
}
