// What the page knows: the server's state, and where the user is in it.

const STATES = ["given", "tracked", "lost", "absent"];
const ROW = 6; // x, y, w, h, confidence, state
const UNSURE = 0.7; // a tracked box with less confidence is worth a look
const DOUBT_GAP = 8; // frames; doubts this close are one stretch

export const page = {
  about: null, // what the server can do
  project: null,
  clip: null,
  opening: null,
  export: null,
  targets: [],
  selectedId: null,
  frame: 0, // the one asked for
  shown: null, // {index, bitmap, isExact, asked}: the one on the screen, to which boxes and edits belong
  isPlaying: false,
  drawing: null, // "add" or "correct", if the user has said what the next box is
};

export const events = new EventTarget();
export const emit = (name) => events.dispatchEvent(new Event(name));
export const selected = () => page.targets.find((target) => target.id === page.selectedId);

let isPaintDue = false;
export function repaint() {
  if (isPaintDue) return;
  isPaintDue = true;
  requestAnimationFrame(() => {
    isPaintDue = false;
    if (page.clip) emit("paint");
  });
}

export function select(id) {
  Object.assign(page, { selectedId: id, drawing: null });
  repaint();
}

function unpack(text) {
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let place = 0; place < bytes.length; place++) bytes[place] = letters.charCodeAt(place);
  return new Float64Array(bytes.buffer);
}

class Target {
  constructor(count) {
    this.rows = new Float32Array(count * ROW).fill(-1);
    this.version = 0;
  }

  update({ cleared, frames, values, boxes, ...facts }, place) {
    const colour = `rgb(${page.about.palette[place % page.about.palette.length]})`;
    Object.assign(this, facts, { colour, boxes: new Map(boxes) });
    for (const [start, stop] of cleared) this.rows.fill(-1, start * ROW, stop * ROW);
    const numbers = unpack(values);
    unpack(frames).forEach((frame, at) => this.rows.set(numbers.subarray(at * ROW, (at + 1) * ROW), frame * ROW));
    if (numbers.length || cleared.length) Object.assign(this, { version: this.version + 1, knownDoubts: null });
    return this;
  }

  get isUnnamed() {
    return /^\d+$/.test(this.name);
  }

  get label() {
    return this.isUnnamed ? `Target ${this.name}` : this.name;
  }

  confidence(frame) {
    return this.rows[frame * ROW + 4];
  }

  /** One of STATES, "doubtful", or undefined where it is not tracked yet. */
  state(frame) {
    const state = STATES[this.rows[frame * ROW + 5]];
    return state === "tracked" && this.confidence(frame) < UNSURE ? "doubtful" : state;
  }

  box(frame) {
    if ([undefined, "absent"].includes(this.state(frame))) return null;
    return this.boxes.get(frame) ?? [...this.rows.subarray(frame * ROW, frame * ROW + 4)];
  }

  /** The [first, last] frames of each stretch in which it is unsure or lost. */
  get doubts() {
    if (this.knownDoubts) return this.knownDoubts;
    const spans = [];
    for (let frame = 0; frame < page.clip.count; frame++) {
      const state = this.state(frame);
      if (state !== "doubtful" && state !== "lost") continue;
      if (spans.length && frame - spans.at(-1)[1] <= DOUBT_GAP) spans.at(-1)[1] = frame;
      else spans.push([frame, frame]);
    }
    return (this.knownDoubts = spans);
  }
}

export function absorb({ project, opening, export: written }) {
  Object.assign(page, { project, opening, export: written });
  if (project?.clip) {
    const times = unpack(project.clip.times);
    const clip = { ...project.clip, count: times.length, hasTimes: !Number.isNaN(times[0]) };
    clip.times = clip.hasTimes ? times : times.map((_, index) => index / 25);
    Object.assign(page, { clip, targets: [], selectedId: null, shown: null, isPlaying: false, drawing: null });
  }
  if (project) {
    const known = new Map(page.targets.map((target) => [target.id, target]));
    page.targets = project.targets.map((facts, place) =>
      (known.get(facts.id) ?? new Target(page.clip.count)).update(facts, place),
    );
    const added = page.targets.find((target) => !known.has(target.id));
    page.selectedId = (added ?? selected() ?? page.targets.at(-1))?.id;
  }
  if (project?.clip) emit("clip");
  emit("state");
  repaint();
}

/** What a drag on the empty picture does: a target that is missing here is most likely being pointed out. */
export function drawingMode() {
  if (!selected()) return "add";
  return page.drawing ?? (["lost", "absent"].includes(selected().state(page.shown?.index)) ? "correct" : "add");
}
