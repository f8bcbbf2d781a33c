// The page's words for what the server lists by name. Anything that is missing here is shown by that name.

export const TRACKERS = {
  spot: "Fast and accurate",
  "spot-large": "A little more accurate, half as fast",
  fftnet: "From a paper; less accurate",
  "fftnet-s": "The same, at three scales",
  rankingt: "From a paper; seconds a frame",
  "rankingt-fast": "The same, tuned; still slow",
};

export const KINDS = {
  csv: { title: "CSV", note: "Excel, Python, R" },
  json: { title: "JSON", note: "Your own programs" },
  jsonl: { title: "JSON Lines", note: "An object for each row" },
  mot: { title: "MOT", note: "MOTChallenge text" },
  cvat: { title: "CVAT", note: "Carry on annotating" },
  coco: { title: "COCO", note: "Train a detector" },
  yolo: { title: "YOLO", note: "Labels, or a dataset" },
  mlt: { title: "Kdenlive", note: "Keyframes to import" },
  shotcut: { title: "Shotcut", note: "A project to open" },
  "after-effects": { title: "After Effects", note: "Keyframes to paste" },
  fusion: { title: "Resolve, Fusion", note: "A Transform node" },
  nuke: { title: "Nuke", note: "A Transform node" },
  blender: { title: "Blender", note: "A script to run" },
  report: { title: "Report", note: "Paths, heat map, plots" },
  motion: { title: "Motion", note: "Speed on each frame" },
  totals: { title: "Totals", note: "Distance, time in zones" },
  boxes: { title: "Boxes", note: "With names and trails" },
  blur: { title: "Blur", note: "Hide faces or plates" },
  pixelate: { title: "Pixelate", note: "Hide with blocks" },
  fill: { title: "Solid fill", note: "Hide with one colour" },
  matte: { title: "Matte", note: "White on black" },
  pin: { title: "Pin", note: "Attach text or an image" },
  crop: { title: "Follow crop", note: "Keep a target in frame", takesOne: true },
  stabilise: { title: "Stabilise", note: "Hold a target still", takesOne: true },
  paths: { title: "Paths", note: "A picture of the motion" },
};
export const kindOf = (name) => KINDS[name] ?? { title: name, note: "" };

const OPTIONS = {
  suffix: { text: "File type" },
  smooth: { text: "Smooth, in frames", placeholder: "none" },
  thin: { text: "Thin keys, in pixels", placeholder: "keep all" },
  rate: { text: "Project's frame rate", placeholder: "the clip's" },
  label: { text: "Class", placeholder: "its name", type: "text" },
  trail: { text: "Trail, in seconds" },
  margin: { text: "Margin, in box sizes" },
  shape: { text: "Shape", choices: { box: "box", oval: "oval", outline: "outline" } },
  model: { text: "Outlines' model", placeholder: "SAM 2.1 tiny", type: "text", needs: { shape: "outline" } },
  scale: { text: "Scale", choices: { one: "one", both: "each axis", none: "position only" } },
  every: { text: "Every Nth frame", placeholder: "1" },
  dataset: { text: "As a dataset, with images" },
  split: { text: "Share for validation", placeholder: "0.2", needs: { dataset: true } },
  feather: { text: "Soft edge, in box sizes" },
  when_lost: { text: "Where doubtful, hide", choices: { all: "all it may be", box: "only a guess" } },
  colour: { text: "Colour", type: "text" },
  text: { text: "Text", placeholder: "its name", type: "text" },
  image: { text: "Or an image's path", placeholder: "none", type: "text" },
  offset: { text: "Offset x,y, in pixels", placeholder: "automatic", type: "text" },
  height: { text: "Height, in pixels", placeholder: "automatic" },
  grow: { text: "Change size with the target" },
  font: { text: "A font's path", placeholder: "built in", type: "text" },
  size: { text: "Size, width x height", placeholder: "as it fits", type: "text" },
  save_path: { text: "With its path as CSV", link: "Get the path" },
  mute: { text: "Without sound" },
  review: { text: "With a review sheet", link: "Open the review sheet" },
  aspect: { text: "Aspect, width:height", type: "text" },
  capture_rate: { text: "Capture rate" },
  zoom: { text: "Zoom" },
  steadiness: { text: "Steadiness, seconds" },
};
export const optionOf = (name) => OPTIONS[name] ?? { text: name };

export function listed(items, most = 8) {
  const shown = items.length > most ? [...items.slice(0, most - 1), `${items.length - most + 1} more`] : items;
  return new Intl.ListFormat("en-GB").format(shown.map(String));
}

/** A message of the server's. It gets a capital only if it begins with a plain word, and not with a path or a name. */
export const sentence = (message) =>
  message
    .replace(/`(\w+)`/g, (word, name) => (OPTIONS[name] ? `“${OPTIONS[name].text}”` : word))
    .replace(/^[a-z](?=[a-z]* )/, (letter) => letter.toUpperCase());
