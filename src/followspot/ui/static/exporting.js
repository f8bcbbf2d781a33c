// The export window. The server lists the formats, effects and options; this file has the words for them.

import { $, make, setText } from "./dom.js";
import { events, page } from "./model.js";
import { attempt, command, refresh } from "./server.js";

const KINDS = {
  csv: ["CSV", "Spreadsheets, Python, R"],
  json: ["JSON", "Your own programs"],
  mot: ["MOT", "MOTChallenge text"],
  cvat: ["CVAT", "Carry on annotating"],
  coco: ["COCO", "Train a detector"],
  yolo: ["YOLO", "A folder of labels"],
  mlt: ["Kdenlive, Shotcut", "MLT keyframes"],
  "after-effects": ["After Effects", "Keyframes to paste"],
  boxes: ["Boxes", "With names and trails"],
  blur: ["Blur", "Hide faces or plates"],
  pixelate: ["Pixelate", "Hide with blocks"],
  crop: ["Follow crop", "Keep a target in frame"],
  paths: ["Paths", "A picture of the motion"],
};
const TAKES_ONE_TARGET = ["mlt", "after-effects", "crop"];
const OPTIONS = {
  smooth: { text: "Smooth, in frames", placeholder: "none" },
  thin: { text: "Thin keys, in pixels", placeholder: "keep all" },
  rate: { text: "Project's frame rate", placeholder: "the clip's" },
  label: { text: "Class", placeholder: "its name", type: "text" },
  trail: { text: "Trail, in seconds" },
  margin: { text: "Margin, in box sizes" },
  when_lost: { text: "Where lost, hide", choices: { all: "everything", box: "a guess" } },
  aspect: { text: "Shape, width:height", type: "text" },
  zoom: { text: "Zoom" },
  steadiness: { text: "Steadiness, seconds" },
};
const ENDINGS = { done: "Export ready", failed: "Export failed" };
const form = $("export-form");
const isBusy = () => ["waiting", "writing"].includes(page.export?.status);
/** The server names an option as `when_lost`. */
const withLabels = (message) => message.replace(/`(\w+)`/g, (word, name) => (OPTIONS[name] ? `“${OPTIONS[name].text}”` : word));
let seen; // the last export whose outcome has been on the screen
let dismissed; // one that no longer matches what the window says

export async function showExport() {
  await refresh(); // a name that was just typed may still be on its way
  if (!form.elements.kind) {
    for (const [value, { group }] of Object.entries(page.about.exports)) {
      const [title, note] = KINDS[value] ?? [value, ""];
      const input = make("input", { type: "radio", name: "kind", value, checked: value === "csv", onchange: showKind });
      $(`kinds-${group}`).append(make("label", {}, input, make("b", {}, title), make("small", {}, note)));
    }
  }
  $("export-dialog").showModal();
  showKind();
  $("start-export").focus();
}

function showKind() {
  const kind = form.elements.kind.value;
  const { suffixes, options } = page.about.exports[kind];
  const takesOne = TAKES_ONE_TARGET.includes(kind);
  const targetChoice = ({ id, name, label, colour }) => {
    const checked = !takesOne || id === page.selectedId;
    const input = make("input", { type: takesOne ? "radio" : "checkbox", name: "target", value: name, checked });
    const dot = make("i", { className: "dot" });
    dot.style.setProperty("--colour", colour);
    return make("label", { className: "check" }, input, dot, label);
  };
  $("export-targets").replaceChildren(...page.targets.map(targetChoice));
  $("export-targets").querySelector(":checked")?.scrollIntoView({ block: "nearest" });
  const fileType = { text: "File type", choices: Object.fromEntries(suffixes.map((suffix) => [suffix, suffix])) };
  $("export-options").replaceChildren(
    ...(suffixes.length > 1 ? [field("suffix", suffixes[0], fileType)] : []),
    ...Object.entries(options).map(([name, value]) => field(name, value, OPTIONS[name] ?? { text: name })),
  );
  $("start-export").textContent = `Export ${(KINDS[kind] ?? [kind])[0]}`;
  $("as-is").firstChild.checked = false;
  $("export-problem").textContent = "";
  dismissed = seen;
  update();
}

function field(name, value, { text, choices, type = "number", placeholder = "" }) {
  const input = choices
    ? make("select", { name }, ...Object.entries(choices).map(([key, words]) => new Option(words, key)))
    : make("input", { name, type, placeholder, step: "any", min: 0 });
  input.value = value ?? "";
  return make("label", { className: "line" }, text, input);
}

form.onsubmit = (event) => {
  event.preventDefault();
  const kind = form.elements.kind.value;
  const filled = [...$("export-options").querySelectorAll("input, select")].filter((input) => input.value.trim());
  const { suffix = page.about.exports[kind].suffixes[0], ...options } = Object.fromEntries(
    filled.map((input) => [input.name, input.type === "number" ? input.valueAsNumber : input.value]),
  );
  const targets = new FormData(form).getAll("target");
  $("export-problem").textContent = "";
  command("export", { kind, suffix, targets, options, as_is: $("as-is").firstChild.checked }).catch(
    (error) => ($("export-problem").textContent = error.message),
  );
};
$("cancel-export").onclick = () => attempt("cancel_export");

function update() {
  $("as-is").hidden = page.targets.every((target) => target.finished);
  $("start-export").disabled = isBusy();
  const isShown = page.export && page.export.id !== dismissed && page.export.status !== "cancelled";
  $("export-result").hidden = !isShown;
  if (!isBusy() && $("export-dialog").open) seen = page.export?.id;
  const news = isBusy()
    ? `Exporting ${Math.floor(page.export.share * 100)}%`
    : isShown && seen !== page.export.id && ENDINGS[page.export.status];
  setText($("export"), news || "Export…");
  if (!isShown) return;
  const { id, status, share, path, notes } = page.export;
  const words = { waiting: "Finishing the tracking…", writing: "Writing…", done: "Saved as", failed: "Not exported" };
  $("export-result").className = status;
  setText($("export-status"), words[status]);
  setText($("export-path"), status === "done" ? path : "");
  $("export-share").value = share;
  $("export-share").hidden = $("cancel-export").hidden = !isBusy();
  $("export-notes").replaceChildren(...notes.map((note) => make("li", {}, withLabels(note))));
  Object.assign($("download"), { hidden: status !== "done", href: `api/exports/${id}` });
}
events.addEventListener("state", update);
