import "./actions.js";
import "./stage.js";
import "./timeline.js";
import { page } from "./model.js";
import { refresh, request } from "./server.js";

for (const dialog of document.querySelectorAll("dialog")) {
  dialog.querySelector(".close").onclick = () => dialog.close();
}
page.about = await (await request("api/about")).json();
refresh();
