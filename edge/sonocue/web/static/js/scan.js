// The ultrasound image at its true proportions, with a depth scale and, on a return, the saved one.

import { byId, html, onChange } from "./dom.js";
import { longDate, viewName } from "./wording.js";

const TICK_MM = 5;
const canvas = byId("image");
let decoding = false;

const showScale = onChange((widthMm, depthMm) => {
  byId("scan").style.setProperty("--aspect", widthMm / depthMm);
  const ticks = [];
  for (let mm = 0; mm <= depthMm; mm += TICK_MM) {
    const label = mm % 10 ? "" : mm ? String(mm) : "0 mm";
    const tick = html("span", {}, label);
    tick.style.top = `${(100 * mm) / depthMm}%`;
    ticks.push(tick);
  }
  byId("depth").replaceChildren(...ticks);
});

async function draw(jpeg) {
  const bytes = Uint8Array.from(atob(jpeg), (character) => character.charCodeAt(0));
  const bitmap = await createImageBitmap(new Blob([bytes], { type: "image/jpeg" }));
  if (byId("picture").hidden) return bitmap.close(); // withdrawn while it was being decoded
  if (canvas.width !== bitmap.width) canvas.width = bitmap.width;
  if (canvas.height !== bitmap.height) canvas.height = bitmap.height;
  canvas.getContext("2d").drawImage(bitmap, 0, 0);
  bitmap.close();
}

export function showScan({ jpeg, size_mm }) {
  byId("picture").hidden = !jpeg;
  byId("no-picture").hidden = Boolean(jpeg);
  if (!jpeg) canvas.width = 0; // so that an old picture never shows again when video returns
  if (!jpeg || decoding) return; // a slow tablet drops pictures; it never queues them
  showScale(...size_mm);
  decoding = true;
  draw(jpeg).finally(() => (decoding = false));
}

export const showGoal = onChange((saved) => {
  const goal = byId("goal");
  goal.hidden = !saved;
  byId("live").classList.toggle("returning", Boolean(saved));
  if (!saved) return goal.replaceChildren();
  goal.replaceChildren(
    html("div", { className: "frame" }, html("img", { src: saved.picture, alt: "The saved picture" })),
    html("figcaption", {}, html("strong", {}, `Saved ${longDate(saved.date)}`), viewName(saved)),
  );
});
