// Two plots under the ruler, on its axis, with each target's value at the playhead.

import { GUTTER, axis, frameAt, isOnAxis, xOf, zoomAxis } from "./axis.js";
import { $, FONT, clamp, freshContext, setText } from "./dom.js";
import { colours } from "./lanes.js";
import { menu } from "./menu.js";
import { events, page, repaint, selected } from "./model.js";
import { go, scrub } from "./player.js";
import { request } from "./requests.js";

const PADDING = 7;
const canvas = $("plots");
const rows = [...document.querySelectorAll(".plot-choice")];
const chosen = ["speed", "distance"];
const titles = () => Object.entries(page.measured?.plots ?? {}).map(([value, title]) => [value, title.split(/ \(|\)$/)]);
const showChoices = rows.map((row, place) =>
  menu(
    row.querySelector("button"),
    () => titles().map(([value, [text, note]]) => ({ value, text, note })),
    (value) => ((chosen[place] = value), repaint()),
  ),
);

/** Gives the last lines that came, and asks for others when what is wanted has changed. One request runs at a time. */
function lineSource() {
  let [lines, asked, isBusy] = [{}, {}, false];
  return (start, stop, columns) => {
    const address = `api/${page.project.id}/lines?plots=${chosen}&start=${start}&stop=${stop}&columns=${columns}`;
    if (!isBusy && (address !== asked.address || page.measured !== asked.measured)) {
      [asked, isBusy] = [{ address, measured: page.measured }, true];
      request(address)
        .then((response) => response.json())
        .catch(() => ({}))
        .then((answer) => (([lines, isBusy] = [answer, false]), repaint()));
    }
    return lines;
  };
}
const [linesInView, linesAtPlayhead] = [lineSource(), lineSource()];
const readable = (value) => (Math.abs(value) < 1e-6 ? "0" : String(Number(value.toPrecision(4))));
let drawn; // {lines, scene, picture, scales}: kept, since playing repaints on every frame

events.addEventListener("paint", () => {
  $("plot-area").hidden = !page.isMeasuring || !titles().length;
  if ($("plot-area").hidden) return;
  if (!chosen.every((name) => name in page.measured.plots)) chosen.splice(0, 2, "speed", "distance");
  const lines = linesInView(Math.floor(axis.first), Math.ceil(axis.first + axis.length), Math.ceil(axis.width));
  const here = linesAtPlayhead(page.frame, page.frame + 1, 1);
  const context = freshContext(canvas);
  const scene = JSON.stringify([axis, chosen, page.selectedId, canvas.width, canvas.height]);
  if (drawn?.lines !== lines || drawn.scene !== scene) {
    const scales = chosen.map((name, place) => drawPlot(context, lines[name] ?? {}, place));
    const picture = new OffscreenCanvas(canvas.width, canvas.height);
    picture.getContext("2d").drawImage(canvas, 0, 0);
    drawn = { lines, scene, picture, scales };
  } else context.drawImage(drawn.picture, 0, 0, canvas.clientWidth, canvas.clientHeight);
  context.fillStyle = "#fff";
  if (isOnAxis(xOf(page.frame))) context.fillRect(Math.round(xOf(page.frame)) - 1, 0, 2, canvas.clientHeight - 4);
  chosen.forEach((name, place) => {
    const pointOf = (target) => here[name]?.[target?.id]?.[0]?.[0];
    for (const target of page.targets.filter((target) => pointOf(target) && isOnAxis(xOf(pointOf(target)[0])))) {
      context.fillStyle = target.colour;
      context.beginPath();
      context.arc(xOf(pointOf(target)[0]), drawn.scales[place](pointOf(target)[1]), 3.5, 0, 2 * Math.PI);
      context.fill();
    }
    const [point, [, unit]] = [pointOf(selected()), new Map(titles()).get(name)];
    setText(rows[place].querySelector("output"), point ? `${readable(point[1])} ${unit}` : "–");
    showChoices[place](name);
  });
});

/** Returns the function from a value to its height. */
function drawPlot(context, lines, place) {
  const height = canvas.clientHeight / rows.length - 4;
  const top = place * (height + 4);
  const values = Object.values(lines).flatMap((parts) => parts.flat().map(([, value]) => value));
  const [low, high] = [Math.min, Math.max].map((pick) => values.reduce((a, b) => pick(a, b), 0));
  const yOf = (value) => top + height - PADDING - ((value - low) / Math.max(high - low, 1e-6)) * (height - 2 * PADDING);
  context.save();
  const area = new Path2D(`M${GUTTER} ${top}h${axis.width}v${height}H${GUTTER}z`);
  context.clip(area);
  context.fillStyle = colours.well;
  context.fill(area);
  context.fillStyle = colours.absent;
  context.fillRect(GUTTER, Math.round(yOf(0)), axis.width, 1);
  for (const target of page.targets.toSorted((a, b) => (a === selected()) - (b === selected()))) {
    const path = (lines[target.id] ?? []).map((part) => `M${part.map(([at, value]) => [xOf(at), yOf(value)])}h0`);
    Object.assign(context, { strokeStyle: target.colour, lineWidth: 1.5, lineCap: "round", lineJoin: "round" });
    context.globalAlpha = target === selected() ? 1 : 0.5;
    context.stroke(new Path2D(path.join("")));
  }
  Object.assign(context, { globalAlpha: 1, fillStyle: colours.dim, strokeStyle: colours.well, lineWidth: 3 });
  Object.assign(context, { font: `11px ${FONT}`, textAlign: "right" });
  for (const [value, y] of [
    [high, top + 12],
    [low, top + height - 3],
  ]) {
    context.strokeText(readable(value), GUTTER + axis.width - 4, y);
    context.fillText(readable(value), GUTTER + axis.width - 4, y);
  }
  context.restore();
  return yOf;
}

const goTo = ({ offsetX }) => go(Math.floor(frameAt(clamp(offsetX, GUTTER, GUTTER + axis.width))));
canvas.onpointerdown = (event) => {
  if (event.button !== 0 || event.offsetX < GUTTER) return;
  document.activeElement.blur();
  canvas.setPointerCapture(event.pointerId);
  goTo(event);
};
canvas.onpointermove = (event) => void (canvas.hasPointerCapture(event.pointerId) && (scrub(true), goTo(event)));
canvas.onlostpointercapture = () => scrub(false);
const onWheel = (event) => {
  event.preventDefault();
  zoomAxis(Math.exp(event.deltaY * 0.003), Math.max(event.offsetX, GUTTER), event.deltaX);
};
canvas.addEventListener("wheel", onWheel, { passive: false });
