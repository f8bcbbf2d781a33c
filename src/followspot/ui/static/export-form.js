// The export window's choices. They last until the user changes them, and its targets are always the project's.

import { $, colourDot, make, setText } from "./dom.js";
import { isTaken, showResult } from "./export-result.js";
import { events, keptInTab, page } from "./model.js";
import { command } from "./server.js";
import { kindOf, optionOf, sentence } from "./words.js";

const form = $("export-form");
// Unticked targets are listed rather than ticked ones, so a new target is in unless the user takes it out.
let choices = { kind: "csv", values: {}, without: [], only: null, asIs: false };
let shownTargets; // what the list of targets shows
const keptChoices = keptInTab("export", () => choices);

events.addEventListener("clip", () => {
  choices = keptChoices() ?? { ...choices, without: [], only: null, asIs: false };
  shownTargets = null;
});
events.addEventListener("state", update);

export function showExport() {
  if (!form.elements.kind) {
    for (const [value, { group }] of Object.entries(page.about.exports)) {
      const { title, note } = kindOf(value);
      const input = make("input", { type: "radio", name: "kind", value });
      input.onchange = () => ((choices.kind = value), showOptions());
      $(`kinds-${group}`).append(make("label", {}, input, make("b", {}, title), make("small", {}, note)));
    }
  }
  form.elements.kind.value = choices.kind;
  $("export-dialog").showModal();
  showOptions();
  $("start-export").focus();
}

/** What pressing the button would ask for. */
function order() {
  const { kind, values, without, asIs } = choices;
  const { suffixes, options } = page.about.exports[kind];
  const typed = applying(options).map(([name, usual]) => [name, values[name] ?? usual]);
  const { takesOne } = kindOf(kind);
  return {
    kind,
    suffix: suffixes.includes(values.suffix) ? values.suffix : suffixes[0],
    options: Object.fromEntries(typed.filter(([, value]) => value !== null)),
    without: takesOne ? [] : without,
    only: takesOne ? onlyTarget() : null,
    as_is: asIs,
  };
}

/** Some options mean something only beside a value of another. */
function applying(options) {
  const isMet = ([other, wanted]) => (choices.values[other] ?? options[other]) === wanted;
  return Object.entries(options).filter(([name]) => Object.entries(optionOf(name).needs ?? {}).every(isMet));
}

/** The selected one, unless the user has chosen another here since selecting it. */
function onlyTarget() {
  const { id, selectedId } = choices.only ?? {};
  return selectedId === page.selectedId && page.targets.some((target) => target.id === id) ? id : page.selectedId;
}

function showOptions() {
  const [{ kind, suffix, options: values }, { suffixes, options }] = [order(), page.about.exports[choices.kind]];
  const types = { choices: Object.fromEntries(suffixes.map((each) => [each, each])) };
  $("export-options").replaceChildren(
    ...(suffixes.length > 1 ? [optionField("suffix", suffix, types)] : []),
    ...Object.entries(options).map(([name, usual]) => optionField(name, values[name], { placeholder: usual ?? "" })),
  );
  $("start-export").textContent = `Export ${kindOf(kind).title}`;
  $("export-problem").textContent = "";
  update();
}

function optionField(name, value, defaults) {
  const { text, choices: entries, type = "number", placeholder } = { ...defaults, ...optionOf(name) };
  if (typeof value === "boolean") {
    const tick = make("input", { name, type: "checkbox", checked: value });
    tick.onchange = () => ((choices.values[name] = tick.checked), update());
    return make("label", { className: "line" }, text, tick);
  }
  const input = entries
    ? make("select", { name }, ...Object.entries(entries).map(([key, words]) => new Option(words, key)))
    : make("input", { name, type, placeholder, step: "any", min: 0 });
  input.value = value ?? "";
  input.oninput = () => {
    choices.values[name] = !input.value.trim() ? null : input.type === "number" ? input.valueAsNumber : input.value;
    update();
  };
  return make("label", { className: "line" }, text, input);
}

function showTargets({ without, only }) {
  const scene = JSON.stringify([only === null, page.targets.map(({ id, label }) => [id, label])]);
  if (scene !== shownTargets)
    $("export-targets").replaceChildren(...page.targets.map((target) => tickFor(target, only)));
  shownTargets = scene;
  const ticks = [...$("export-targets").querySelectorAll("input")];
  page.targets.forEach(({ id }, place) => (ticks[place].checked = only === null ? !without.includes(id) : id === only));
  const count = ticks.filter((tick) => tick.checked).length;
  setText($("export-count"), only === null ? `${count} of ${ticks.length}` : "choose one");
  setText($("tick-all"), count < ticks.length ? "All" : "None");
  $("tick-all").hidden = only !== null || ticks.length < 2;
}

function tickFor({ id, label, colour }, only) {
  const input = make("input", { type: only === null ? "checkbox" : "radio", name: "target" });
  input.onchange = () => {
    if (only !== null) choices.only = { id, selectedId: page.selectedId };
    else choices.without = input.checked ? choices.without.filter((other) => other !== id) : [...choices.without, id];
    update();
  };
  return make("label", { className: "check", title: label }, input, colourDot(colour), make("span", {}, label));
}

function update() {
  if (!page.clip) return;
  const shown = ["suffix", ...applying(page.about.exports[choices.kind].options).map(([name]) => name)];
  for (const field of $("export-options").children) field.hidden = !shown.includes(field.lastChild.name);
  const isFinished = page.targets.every((target) => target.finished);
  choices.asIs &&= !isFinished;
  $("as-is").hidden = isFinished;
  $("as-is").firstChild.checked = choices.asIs;
  $("start-export").disabled = isTaken() || page.isOffline;
  if ($("export-dialog").open) showTargets(order());
  showResult(order());
}

$("as-is").firstChild.onchange = ({ target }) => ((choices.asIs = target.checked), update());
$("tick-all").onclick = () => {
  const ids = page.targets.map(({ id }) => id);
  choices.without = ids.some((id) => choices.without.includes(id)) ? [] : ids;
  update();
};
form.onsubmit = (event) => {
  event.preventDefault();
  $("export-problem").textContent = "";
  command("export", { order: order() }).catch((error) => ($("export-problem").textContent = sentence(error.message)));
};
