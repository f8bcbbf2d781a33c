// Each of these modules draws its own part of the page when the model says "clip", "state" or "paint".
import "./keys.js";
import "./numbers.js";
import "./panels.js";
import "./stage.js";
import "./timeline.js";
import "./plots.js"; // after the timeline, which settles the axis
import "./tracking.js";
import "./transport.js";
import { page } from "./model.js";
import { refresh, request } from "./server.js";

for (const dialog of document.querySelectorAll("dialog")) {
  dialog.querySelector(".close").onclick = () => dialog.close();
}
page.about = await (await request("api/about")).json();
refresh();
