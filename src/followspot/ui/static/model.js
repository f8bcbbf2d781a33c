// What the page knows: the server's state, and where the user is in it.

const STATES = ["given", "tracked", "lost", "absent"];
const ROW = 6; // x, y, w, h, confidence, state
const DOUBT_GAP = 8; // frames; doubts this close are one stretch

export const page = {
  about: null, // what the server can do
  project: null,
  clip: null,
  opening: null,
  export: null,
  targets: [],
  selectedId: null,
  hoveredId: null,
  frame: 0, // the one asked for
  shown: null, // {index, bitmap, isExact, asked}: the one on the screen, to which boxes and edits belong
  isPlaying: false,
  speed: 1,
  drawing: null, // "add" or "correct", if the user has said what the next box is
  showsCrops: true,
  isMeasuring: false,
  measured: null, // the totals, and the titles of the plots
  unsaved: 0, // edits that the server has not confirmed
  isOffline: false,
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

/** Keeps what `read` gives through a reload. Returns a function that gives it back, if the project is the same. */
export function keptInTab(name, read) {
  const [project, value] = JSON.parse(sessionStorage.getItem(name) ?? "[]");
  addEventListener("pagehide", () => sessionStorage.setItem(name, JSON.stringify([page.project?.id, read()])));
  return () => (project === page.project.id ? value : undefined);
}
const keptSelection = keptInTab("selection", () => page.selectedId);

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

  update({ cleared, frames, values, boxes, ...facts }) {
    Object.assign(this, facts, { boxes: new Map(boxes) });
    for (const [start, stop] of cleared) this.rows.fill(-1, start * ROW, stop * ROW);
    const numbers = unpack(values);
    unpack(frames).forEach((frame, at) => this.rows.set(numbers.subarray(at * ROW, (at + 1) * ROW), frame * ROW));
    if (numbers.length || cleared.length) Object.assign(this, { version: this.version + 1, knownDoubts: null });
    return this;
  }

  confidence(frame) {
    return this.rows[frame * ROW + 4];
  }

  /** One of STATES, "doubtful", or undefined where it is not tracked yet. */
  state(frame) {
    const state = STATES[this.rows[frame * ROW + 5]];
    return state === "tracked" && this.confidence(frame) < page.about.unsure ? "doubtful" : state;
  }

  box(frame) {
    if ([undefined, "absent"].includes(this.state(frame))) return null;
    return this.boxes.get(frame) ?? [...this.rows.subarray(frame * ROW, frame * ROW + 4)];
  }

  status(frame) {
    const words = { given: "your box", lost: "lost", absent: "absent", undefined: "not tracked" }[this.state(frame)];
    return words ?? `${Math.round(this.confidence(frame) * 100)}% sure`;
  }

  /** Of frames `start` to `stop - 1`. The sum changes if their rows do. */
  summary(start, stop) {
    let [sum, hasBox, isTracked] = [0, false, true];
    for (let at = start * ROW; at < stop * ROW; at += ROW) {
      const state = STATES[this.rows[at + 5]];
      isTracked &&= Boolean(state);
      if (!state || state === "absent") continue;
      hasBox = true;
      for (let column = 0; column < ROW; column++) sum += this.rows[at + column] * (column + 1);
    }
    return { sum, hasBox, isTracked };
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
    Object.assign(page, {
      clip,
      targets: [],
      selectedId: keptSelection(),
      shown: null,
      isPlaying: false,
      drawing: null,
    });
  }
  if (project) {
    const known = new Map(page.targets.map((target) => [target.id, target]));
    const place = Math.max(page.targets.indexOf(selected()), 0);
    page.targets = project.targets.map((facts) => (known.get(facts.id) ?? new Target(page.clip.count)).update(facts));
    // News from the server may be another tab's doing, so it moves the selection only if that target has gone.
    if (!selected()) {
      page.selectedId = (page.targets[place] ?? page.targets.at(-1))?.id;
      if (page.drawing === "correct") page.drawing = null;
    }
  }
  if (project?.clip) emit("clip");
  emit("state");
  repaint();
}

/** What a drag on the empty picture does: a target that is missing here is most likely being pointed out. */
export function drawingMode() {
  if (!selected()) return "add";
  return (
    page.drawing ?? (["lost", "absent", undefined].includes(selected().state(page.shown?.index)) ? "correct" : "add")
  );
}

/** The start of the next (1) or previous (-1) doubtful stretch of any target, going round at the end. */
export function doubtBeyond(step) {
  const order = (frame, place) => step * (frame * page.targets.length + place);
  const doubts = page.targets
    .flatMap((target, place) => target.doubts.map(([frame]) => ({ target, frame, order: order(frame, place) })))
    .sort((a, b) => a.order - b.order);
  const now = order(page.frame, page.targets.indexOf(selected()));
  return doubts.find((doubt) => doubt.order > now) ?? doubts[0];
}
