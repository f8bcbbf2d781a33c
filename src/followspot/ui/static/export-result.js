// The last export: what it holds, how far it is, and whether it still matches the work.

import { $, make, setText } from "./dom.js";
import { page } from "./model.js";
import { notify } from "./notices.js";
import { attempt, refresh } from "./server.js";
import { kindOf, listed, optionOf, sentence } from "./words.js";

const HEADINGS = {
  waiting: "Finishing the tracking…",
  writing: "Writing…",
  done: "Saved as",
  earlier: "Last export",
  outdated: "Out of date",
  failed: "Not exported",
};
let told; // the last export whose outcome the user has been given
let shownNotes, shownExtras;

const isBusy = () => ["waiting", "writing"].includes(page.export?.status);
/** One export is written at a time, but one that is out of date gives way. */
export const isTaken = () => isBusy() && !page.export.isOutdated;

/** `wanted` is what the window's choices would give now. */
export function showResult(wanted) {
  const written = ["cancelled", "gone"].includes(page.export?.status) ? null : page.export;
  const standing = written && standingOf(written, wanted);
  $("export-result").hidden = !written;
  tell(written, standing);
  if (!written) return;
  const isRunning = ["waiting", "writing"].includes(standing);
  $("export-result").className = standing;
  setText($("export-status"), HEADINGS[standing]);
  setText($("export-path"), written.path ?? "");
  setText($("export-holds"), contents(written));
  $("export-share").value = written.share;
  $("export-share").hidden = $("cancel-export").hidden = !isRunning;
  Object.assign($("download"), { hidden: !["done", "earlier"].includes(standing), href: `api/exports/${written.id}` });
  const extras = $("download").hidden ? [] : written.extras;
  if (`${written.id}${extras}` !== shownExtras) $("export-extras").replaceChildren(...extras.map((name) => linkTo(written, name)));
  shownExtras = `${written.id}${extras}`;
  const notes = notesOn(written, standing);
  if (notes.join() !== shownNotes) $("export-notes").replaceChildren(...notes.map((note) => make("li", {}, note)));
  shownNotes = notes.join();
}

const linkTo = ({ id }, extra) =>
  make("a", { href: `api/exports/${id}?extra=${extra}`, target: "_blank" }, optionOf(extra).link);

function standingOf({ status, isOutdated, project, order }, wanted) {
  if (isBusy() && page.isOffline) return "failed";
  if (status !== "done") return status;
  if (isOutdated) return "outdated";
  const essence = ({ kind, suffix, options, without, only }) =>
    JSON.stringify([kind, suffix, options, only, page.targets.map(({ id }) => without.includes(id))]);
  return project === page.project.id && essence(order) === essence(wanted) ? "done" : "earlier";
}

/** Such as "Blur of cat and dog in clip.mp4", and a line for each setting. */
function contents({ order, holds, clip }) {
  const settings = Object.entries(order.options).flatMap(([name, value]) => {
    const { text, choices } = optionOf(name);
    if (typeof value === "boolean") return value ? [text] : [];
    return `${text}: ${choices?.[value] ?? value}`;
  });
  return [`${kindOf(order.kind).title} of ${listed(holds) || "no target"} in ${clip}`, ...settings].join("\n");
}

function notesOn({ notes, leavesOut, isOutdated }, standing) {
  if (isBusy() && page.isOffline) return ["The server stopped before the file was finished."];
  if (standing === "failed") return notes.map(sentence);
  return [
    isOutdated && "It was made before your last edit. Export again to get a file that has it.",
    leavesOut.length && `It leaves out ${listed(leavesOut)}.`,
    ...notes.map(sentence),
  ].filter(Boolean);
}

/** While the window is closed, the Export button has the news. That of a clip which is no longer open gets a notice. */
function tell(written, standing) {
  const ending = written && written.id !== told && { done: "ready", earlier: "ready", failed: "failed" }[standing];
  const isOurs = written?.project === page.project.id;
  if (ending && ($("export-dialog").open || !isOurs)) told = written.id;
  if (ending && !isOurs && !$("export-dialog").open) {
    const text = ending === "ready" ? `is saved as ${written.path}` : "has failed";
    notify(`The export of ${written.clip} ${text}.`, { actions: { Show: () => $("export").click() }, stays: true });
  }
  const progress = isBusy() && !page.isOffline && `Exporting ${Math.floor(written.share * 100)}%`;
  setText($("export"), progress || (ending && told !== written.id ? `Export ${ending}` : "Export…"));
}

$("cancel-export").onclick = () => attempt("cancel_export");
$("download").onclick = () => void refresh(); // the server refuses a file that another tab has just outdated
