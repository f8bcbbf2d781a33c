// Choosing a clip: by dropping it, with the system's file chooser, or by its path.

import { $, icon, make, toast } from "./dom.js";
import { events, page } from "./model.js";
import { attempt, command, refresh, request } from "./server.js";

const dialog = $("open-dialog");
let task = null; // {text, share, cancel} while the server has not answered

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
    $("open-problem").textContent = page.opening.failure;
    attempt("cancel_opening");
  }
  if ((!page.project || counting) && !dialog.open) showOpen();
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
  task = { text };
  update();
  await start().catch((error) => ($("open-problem").textContent = error.message));
  task = null;
  update();
}

// Windows' "Copy as path" adds quotes.
const openPath = (path) => perform("Opening…", () => command("open", { path: path.trim().replace(/^"(.*)"$/, "$1") }));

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
events.addEventListener("clip", () => document.querySelectorAll("dialog").forEach((other) => other.close()));
dialog.onclose = () => page.project || dialog.open || dialog.showModal();
$("choose").onclick = () => $("file").click();
$("file").onchange = () => {
  if ($("file").files.length) upload($("file").files[0]);
  $("file").value = "";
};
$("demo").onclick = () => perform("Drawing the demo clip…", () => command("open_demo"));
$("cancel-opening").onclick = () => (task?.cancel && !page.opening ? task.cancel() : attempt("cancel_opening"));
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
  if (files.length === 1 && !items[0].webkitGetAsEntry()?.isDirectory) upload(files[0]);
  else toast("Drop one video at a time. For a folder of images, give its path in the Open window.");
});
