// Name tags, placed where they cover no other box and no other tag.

import { FONT, clamp, cssColour } from "./dom.js";

const [HEIGHT, GAP] = [19, 6];
const INK = cssColour("panel");
const lastSide = new Map(); // by target, so that a tag does not hop about while the clip plays

/** The marks' boxes are in the stage's pixels. A tag that has no room is left out until its box is pointed at. */
export function drawTags(context, marks) {
  const { clientWidth, clientHeight } = context.canvas;
  const area = ({ box }) => box[2] * box[3];
  const tags = [];
  context.font = `600 12px ${FONT}`;
  for (const mark of marks.toSorted((a, b) => b.isSelected - a.isSelected || area(a) - area(b))) {
    if (!mark.label || !meet(mark.box, [0, 0, clientWidth, clientHeight])) continue;
    const width = context.measureText(mark.label).width + 12;
    const places = placesAround(mark.box, width).map(([left, top]) => [
      clamp(left, 0, clientWidth - width),
      clamp(top, 0, clientHeight - HEIGHT),
      width,
      HEIGHT,
    ]);
    // It may lie on a box that is so large that it hides little of it.
    const taken = [...marks.filter((other) => area(other) < 12 * width * HEIGHT).map(({ box }) => box), ...tags];
    const boxes = marks.map(({ box }) => box);
    const sides = [0, lastSide.get(mark.id) ?? 0, ...places.keys()];
    const freeOf = (others) => sides.find((side) => !others.some((other) => meet(places[side], other)));
    const side = freeOf([...boxes, ...tags]) ?? freeOf(taken) ?? (mark.isHovered ? 0 : undefined);
    if (side === undefined) continue;
    lastSide.set(mark.id, side);
    tags.push(places[side]);
    context.fillStyle = mark.colour;
    context.beginPath();
    context.roundRect(...places[side], 4);
    context.fill();
    context.fillStyle = INK;
    context.fillText(mark.label, places[side][0] + 6, places[side][1] + 14);
  }
}

function placesAround([x, y, w, h], width) {
  const [above, below, flushRight] = [y - GAP - HEIGHT, y + h + GAP, x + w + 1 - width];
  return [
    [x - 1, above],
    [x - 1, below],
    [flushRight, above],
    [flushRight, below],
    [x + w + GAP, y - 1],
    [x - GAP - width, y - 1],
  ];
}

const meet = (a, b) => [0, 1].every((axis) => a[axis] < b[axis] + b[axis + 2] && b[axis] < a[axis] + a[axis + 2]);
