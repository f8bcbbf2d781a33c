// Choosing a clip: by dropping it, with the system's file chooser, or by its path.

import { $, icon, make } from "./dom.js";
import { edit } from "./edits.js";
import { events, page } from "./model.js";
import { notify } from "./notices.js";
import { attempt, command, refresh, request } from "./server.js";
import { sentence } from "./words.js";

const dialog = $("open-dialog");
let task = null; // {text, share, cancel} while the server has not answered
let isAwaited = true; // this tab has asked for the clip that comes next

export async function showOpen() {
  $("open-problem").textContent = "";
  if (!dialog.open) dialog.showModal();
  const { folder, suggestions } = await request("api/about").then(
    (response) => response.json(),
    () => page.about,
  );
  $("own-folder").textContent = folder;
  const buttonFor = ({ name, path }) =>
    make(
      "button",
      { className: "plain", title: path, onclick: () => openPath(path) },
      icon("film"),
      make("span", {}, name),
    );
  $("suggestions").replaceChildren(...suggestions.map(buttonFor));
}

function update() {
  const counting = page.opening && !page.opening.failure ? page.opening : null;
  if (page.opening?.failure) {
    showOpen();
    $("open-problem").textContent = sentence(page.opening.failure);
    isAwaited = false;
    attempt("cancel_opening");
  }
  if ((!page.project || counting) && !dialog.open) showOpen();
  if (isAwaited && page.project && !task && !page.opening) {
    isAwaited = false;
    dialog.close(); // the clip may be the one that was open, which is no news
  }
  $("choices").hidden = Boolean(task || counting);
  $("busy").hidden = !(task || counting);
  $("busy-text").textContent = counting ? `Counting the frames of ${counting.name}…` : task?.text;
  $("cancel-opening").hidden = !(counting || task?.cancel);
  if (task?.share < 1) $("busy-share").value = task.share;
  else $("busy-share").removeAttribute("value");
  if (counting && $("first-frame").hidden) $("first-frame").src = `api/first-frame?${Date.now()}`;
  $("first-frame").hidden = !counting;
}

async function perform(text, start) {
  if (task) return;
  showOpen();
  [task, isAwaited] = [{ text }, true];
  update();
  await start().catch((error) => {
    $("open-problem").textContent = sentence(error.message);
    isAwaited = false;
  });
  task = null;
  update();
}

const openPath = (path) => perform("Opening…", () => command("open", { path }));

/** Says where the work on a clip came from, if that is not plain. */
function introduce() {
  const { name, source, stranger } = page.clip;
  const { revision } = page.project;
  if (!isAwaited) notify(`Another tab has opened ${name}. Your work on the last clip is saved.`, { stays: true });
  if (source && !revision) {
    notify(`These targets were found in ${source}, which is of the same footage.`, { revision, stays: true });
  } else if (stranger && !revision) {
    const actions = stranger.fits ? { "Track from its boxes": () => edit("use_old_boxes") } : {};
    const text = `The project ${stranger.name} was made for other footage. It is kept, and this clip starts afresh.`;
    notify(text, { actions, revision, stays: true });
  }
}

/** A browser tells a page a file's content and never its path. Only XMLHttpRequest reports an upload's progress. */
function upload(file) {
  const send = (resolve, reject) => {
    const transfer = new XMLHttpRequest();
    transfer.open("POST", `api/upload?name=${encodeURIComponent(file.name)}`);
    transfer.responseType = "json";
    transfer.upload.onprogress = ({ loaded, total }) => {
      Object.assign(task, { share: loaded / total, cancel: () => transfer.abort() });
      update();
    };
    transfer.onabort = resolve;
    transfer.onloadend = () => {
      if (transfer.status === 200) resolve(refresh());
      else reject(new Error(transfer.response?.error ?? `cannot copy ${file.name}; give its path instead`));
    };
    transfer.send(file);
  };
  perform(`Copying ${file.name}…`, () => new Promise(send));
}

events.addEventListener("state", update);
events.addEventListener("clip", () => {
  for (const other of document.querySelectorAll("dialog")) other.close();
  introduce();
});
dialog.onclose = () => page.project || dialog.open || dialog.showModal();
$("choose").onclick = () => $("file").click();
$("file").onchange = () => {
  if ($("file").files.length) upload($("file").files[0]);
  $("file").value = "";
};
$("demo").onclick = () => perform("Drawing the demo clip…", () => command("open_demo"));
$("cancel-opening").onclick = () => {
  isAwaited = false;
  if (task?.cancel && !page.opening) task.cancel();
  else attempt("cancel_opening");
};
$("path-form").onsubmit = (event) => {
  event.preventDefault();
  openPath($("path").value);
};

addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dragging");
});
addEventListener("dragleave", () => document.body.classList.remove("dragging"));
addEventListener("drop", (event) => {
  const { files, items } = event.dataTransfer;
  if (!files.length) return;
  event.preventDefault();
  document.body.classList.remove("dragging");
  if (files.length === 1 && !items[0].webkitGetAsEntry()?.isDirectory) return upload(files[0]);
  showOpen();
  $("open-problem").textContent = "Drop one video at a time. For a folder of images, give its path.";
});
