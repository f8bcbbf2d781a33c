// The selected target's box as four numbers that can be typed over.

import { adjust, boxOn } from "./boxes.js";
import { $, make } from "./dom.js";
import { field } from "./fields.js";
import { events, page, selected } from "./model.js";
import { notify } from "./notices.js";
import { go } from "./player.js";

const box = () => selected() && boxOn(selected(), page.shown?.index);

const fields = ["x", "y", "width", "height"].map((name, place) => {
  const input = make("input", { id: `box-${name}`, inputMode: "decimal", autocomplete: "off", placeholder: "–" });
  const change = (to) => box() && adjust((old) => old.with(place, to(old[place])));
  const take = (text) => {
    const value = text ? Number(text.replace(",", ".")) : NaN;
    if (Number.isFinite(value)) change(() => value);
    else notify(`The ${name} is a number of pixels, such as 120 or 120.5.`, { isProblem: true });
  };
  input.addEventListener("focus", () => go(page.shown.index)); // or the number would land on a later frame
  $("numbers").append(make("label", {}, name, input));
  return { input, show: field(input, { take, step: (count) => change((value) => value + count) }) };
});

events.addEventListener("paint", () => {
  $("here").hidden = !selected();
  fields.forEach(({ input, show }, place) => {
    input.disabled = !box();
    show(box()?.[place].toFixed(1) ?? "");
  });
});
