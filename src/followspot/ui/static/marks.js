// The scale, the origin and the zones on the picture. A shape is its kind and the points that a hand can hold.

import { FONT, shortened } from "./dom.js";
import { page } from "./model.js";
import { toStage } from "./view.js";

export const HANDLE = 4.5;
const [INK, ZONE_FILL] = ["#fff", "#5a8cff24"]; // colours are for targets
const AXIS = 34; // pixels of the screen

export const marking = {
  tool: null, // the kind of shape that is being drawn
  draft: null, // a shape that the server does not have yet; it stands in for the one of its `role` and `name`
};

const pairs = (numbers) => numbers.flatMap((x, at) => (at % 2 ? [] : [[x, numbers[at + 1]]]));
export const onStage = (point) => toStage([...point, 0, 0]).slice(0, 2);
export const roleOf = (kind) => ({ line: "scale", floor: "scale", origin: "origin" })[kind] ?? "zone";

function zoneShape({ name, numbers }) {
  const [x, y, w, h] = numbers;
  if (numbers.length === 3) return { kind: "circle", name, points: pairs([x, y, x + w / page.clip.pixelAspect, y]) };
  if (numbers.length === 4) return { kind: "box", name, points: pairs([x, y, x + w, y + h]) };
  return { kind: "polygon", name, points: pairs(numbers) };
}

/** As the server takes them. */
export function numbersOf({ kind, points }) {
  const [[x, y], [toX, toY] = []] = points;
  const numbers = {
    circle: [x, y, Math.hypot((toX - x) * page.clip.pixelAspect, toY - y)],
    box: [Math.min(x, toX), Math.min(y, toY), Math.abs(toX - x), Math.abs(toY - y)],
  };
  return (numbers[kind] ?? points.flat()).map((number) => Number(number.toFixed(2)));
}

export const lengthsOf = ({ lengths, unit }) => `${lengths.join(" × ")} ${unit.replace("um", "µm")}`;

export function shapes() {
  if (!page.isMeasuring) return [];
  const [{ scale, zones }, { draft }] = [page.project.measuring, marking];
  const origin = page.project.measuring.origin ?? page.measured?.origin;
  const kind = scale?.lengths.length === 2 ? "floor" : "line";
  const saved = [
    ...zones.map(zoneShape),
    origin && { kind: "origin", points: [origin] },
    scale && { kind, label: lengthsOf(scale), points: pairs(scale.numbers) },
  ];
  const isReplaced = (shape) => draft && roleOf(shape.kind) === roleOf(draft.kind) && shape.name === draft.name;
  return [...saved.filter((shape) => shape && !isReplaced(shape)), ...(draft ? [draft] : [])];
}

function pathOf({ kind, points, isOpen }) {
  const [path, corners] = [new Path2D(), points.map(onStage)];
  const [[x, y], [toX, toY] = [x, y]] = corners;
  if (kind === "circle") path.arc(x, y, Math.hypot(toX - x, toY - y), 0, 2 * Math.PI);
  else if (kind === "box") path.rect(x, y, toX - x, toY - y);
  else if (kind === "origin") return new Path2D(`M${x - AXIS / 3} ${y}h${(4 * AXIS) / 3}M${x} ${y + AXIS / 3}V${y - AXIS}`);
  else corners.forEach((corner) => path.lineTo(...corner));
  if (!isOpen) path.closePath();
  return path;
}

export function drawShapes(context, all) {
  context.save();
  Object.assign(context, { font: `600 12px ${FONT}`, textAlign: "center", lineJoin: "round" });
  for (const shape of all) {
    const [path, role, corners] = [pathOf(shape), roleOf(shape.kind), shape.points.map(onStage)];
    const outlined = (draw) => {
      Object.assign(context, { strokeStyle: "#000a", fillStyle: INK, lineWidth: 3.5 });
      draw();
    };
    context.fillStyle = ZONE_FILL;
    if (role === "zone") context.fill(path);
    outlined(() => context.stroke(path));
    Object.assign(context, { strokeStyle: INK, lineWidth: 1.5 });
    context.stroke(path);
    for (const corner of corners) {
      const dot = new Path2D();
      dot.arc(...corner, HANDLE - 1, 0, 2 * Math.PI);
      outlined(() => (context.stroke(dot), context.fill(dot)));
    }
    // A floor's label is on its first side, since that is the first length.
    const around = corners.slice(0, { circle: 1, floor: 2 }[shape.kind]);
    const [x, y] = [0, 1].map((axis) => around.reduce((sum, corner) => sum + corner[axis], 0) / around.length);
    const text = shortened(shape.label ?? shape.name ?? "", 30);
    outlined(() => (context.strokeText(text, x, y - 9), context.fillText(text, x, y - 9)));
  }
  context.restore();
}
