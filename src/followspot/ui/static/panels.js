// The text around the picture: the header, the list of targets, the hint and the tracker's progress.

import { $, clock, icon, make, setText } from "./dom.js";
import { drawingMode, events, page, repaint, select, selected } from "./model.js";
import { go } from "./player.js";
import { attempt, picture } from "./server.js";

const items = new Map(); // by target, kept so that typing a name survives a repaint
let isGlimpsing = false;

events.addEventListener("clip", () => {
  const { name, project, width, height, fps, count, times, hasTimes } = page.clip;
  document.body.classList.add("has-clip");
  document.title = `${name} · followspot`;
  $("clip-name").textContent = name;
  const timing =
    hasTimes && fps ? `${Number(fps.toFixed(2))} fps · ${clock(times.at(-1) + 1 / fps, 0)}` : `${count} images`;
  $("clip-facts").textContent = `${width} × ${height} · ${timing}`;
  $("saved").title = project;
  $("last-frame").textContent = `/ ${count - 1}`;
  $("tracker").replaceChildren(...page.about.trackers.map((name) => new Option(name)));
});

events.addEventListener("state", async () => {
  if (!page.project?.running || isGlimpsing) return;
  isGlimpsing = true;
  const { bitmap } = await picture("glimpse").catch(() => ({}));
  isGlimpsing = false;
  if (!bitmap) return;
  const { width, height } = $("glimpse");
  const context = $("glimpse").getContext("2d");
  context.clearRect(0, 0, width, height);
  context.drawImage(bitmap, (width - bitmap.width) / 2, (height - bitmap.height) / 2);
  bitmap.close();
});

events.addEventListener("paint", () => {
  const { clip, frame, shown, project } = page;
  if (document.activeElement !== $("frame")) $("frame").value = frame;
  setText($("time"), clip.hasTimes ? clock(clip.times[frame], 3) : "");
  $("play-icon").setAttribute("href", page.isPlaying ? "#i-pause" : "#i-play");
  $("saved").hidden = !project.saved;
  $("steps").hidden = page.targets.length > 0;
  const doubts = page.targets.reduce((sum, target) => sum + target.doubts.length, 0);
  setText($("doubts"), String(doubts));
  $("doubts").hidden = !doubts;
  const [hint, isUrgent] = hintFor(selected(), shown?.index, doubts);
  setText($("hint"), hint);
  $("hint").classList.toggle("urgent", Boolean(isUrgent));
  showTargets(shown?.index);
  showNumbers(selected()?.box(shown?.index));
  showTracking(project);
});

function hintFor(target, frame, doubts) {
  if (!target) return ["Drag a box around the thing you want to follow. Scroll to zoom in on a small one.", true];
  const state = target.state(frame);
  if (page.drawing === "add") return ["Drag a box around the new target. Esc cancels.", true];
  if (page.drawing) return [`Drag a new box around ${target.label}. Esc cancels.`, true];
  if (drawingMode() === "correct") {
    const advice =
      state === "lost"
        ? "Drag a box around it, or press A if it is not in view."
        : "If it is back, drag a box around it.";
    return [`${target.label} is ${state} here. ${advice}`, state === "lost" && !page.isPlaying];
  }
  if (state === "doubtful")
    return [`The tracker is unsure of ${target.label} here. If the box is off, drag it into place.`];
  const next = doubts ? "Press N for the next doubtful stretch." : "Press Space to watch, then export.";
  return [`Move a box to correct it, or drag a new one to add a target. ${next}`];
}

function showTargets(frame) {
  for (const [target, item] of items) {
    if (!page.targets.includes(target) && items.delete(target)) item.remove();
  }
  page.targets.forEach((target, place) => {
    if (!items.has(target)) {
      items.set(target, itemFor(target));
      $("targets").insertBefore(items.get(target), $("targets").children[place]);
    }
    const item = items.get(target);
    const [, name, status] = item.children;
    if (item.classList.contains("selected") !== (target === selected()) && item.classList.toggle("selected")) {
      item.scrollIntoView({ block: "nearest" });
    }
    item.style.setProperty("--colour", target.colour);
    name.placeholder = target.label;
    if (document.activeElement !== name && !name.readOnly) name.value = target.isUnnamed ? "" : target.name;
    const state = target.state(frame);
    const words = { given: "your box", lost: "lost", absent: "absent", undefined: "not tracked" }[state];
    setText(status, words ?? `${Math.round(target.confidence(frame) * 100)}% sure`);
    status.className = `state ${state}`;
  });
}

function itemFor(target) {
  const name = make("input", { maxLength: 200, spellcheck: false, ariaLabel: "Name", title: "Click to rename" });
  name.onfocus = () => select(target.id);
  name.onchange = async () => {
    name.readOnly = true;
    if (name.value.trim()) await attempt("rename", { target: target.id, name: name.value });
    name.readOnly = false;
    repaint();
  };
  name.onkeydown = ({ key, isComposing }) => {
    if (key === "Escape") name.value = target.isUnnamed ? "" : target.name;
    if (["Escape", "Enter"].includes(key) && !isComposing) name.blur();
  };
  const remove = make(
    "button",
    { className: "plain", ariaLabel: "Remove target", title: "Remove this target" },
    icon("bin"),
  );
  remove.onclick = () => attempt("remove", { target: target.id });
  return make("li", { onclick: () => select(target.id) }, make("i", { className: "dot" }), name, make("span"), remove);
}

export function startRenaming() {
  items.get(selected())?.children[1].select();
  items.get(selected())?.children[1].focus();
}

$("numbers").append(...["x", "y", "width", "height"].flatMap((name) => [make("dt", {}, name), make("dd")]));
function showNumbers(box) {
  $("here").hidden = $("targets").hidden = !selected();
  $("numbers")
    .querySelectorAll("dd")
    .forEach((cell, place) => setText(cell, box ? box[place].toFixed(1) : "–"));
}

function showTracking({ running, share, speed, tracker }) {
  const isFinished = page.targets.every((target) => target.finished);
  const percent = `${Math.floor(share * 100)}%`;
  const progress = running ? `Tracking ${percent} · ${Math.round(speed)} frames/s` : "Stopped before the end";
  setText(
    $("tracking-text"),
    !page.targets.length ? "" : isFinished ? `All ${page.clip.count} frames are tracked` : progress,
  );
  $("glimpse").hidden = $("tracking-share").hidden = !running;
  $("tracking-share").value = share;
  $("tracking").dataset.status = running ? "running" : isFinished ? "finished" : "stopped";
  if (document.activeElement !== $("tracker")) $("tracker").value = tracker;
}

$("frame").onfocus = () => $("frame").select();
$("frame").onchange = () => /^\s*\d+\s*$/.test($("frame").value) && go(Number($("frame").value));
$("frame").onkeydown = ({ key }) => ["Enter", "Escape"].includes(key) && $("frame").blur();
$("frame").onblur = repaint;
$("speed").onchange = () => $("speed").blur();
$("tracker").onchange = () => {
  attempt("use_tracker", { name: $("tracker").value });
  $("tracker").blur();
};
