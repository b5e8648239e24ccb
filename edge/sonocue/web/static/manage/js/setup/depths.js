// Teaching each depth setting, and confirming or dragging its crop, marker and ruler.

import { html, onChange } from "../../../js/dom.js";
import { action, clearOutcome, field, form } from "../controls.js";
import { banner, buttons, card, div, link, refill, row, rows, text } from "../parts.js";
import { createEditor } from "./editor.js";
import { faults } from "./known.js";

const sizeOf = ({ width_mm, depth_mm }) => `${width_mm} × ${depth_mm} mm`;

function partsOf(depth, index) {
  const part = (key, name, share, caption, advice) => ({ key, name, share, caption, advice, box: depth[key], path: `depths/${index}/${key}` });
  const crop = part("image", "Crop", 0.5, "What the crop keeps",
    "The crop must hold the whole image and nothing else: no name, ruler or text. If it does not, drag its corners or its middle.");
  return [
    { ...crop, aspect: depth.width_mm / depth.depth_mm },
    part("marker", "Marker", 0.05, "The marker", "This must hold the glyph that changes sides when the image is flipped, and nothing else. If it is on the other side, change that under Scanner."),
    part("ruler", "Ruler", 0.1, "The ruler", "This must hold the depth scale or, if there is none, the depth’s label. It is how the box tells depths apart."),
  ];
}

export function showDepths({ known, signal }) {
  if (!known.draft.marker) {
    return [banner("wait", "The marker’s side comes first", text("If you imported a profile, skip this step."), buttons(link("Choose the side", "#setup/scanner")))];
  }
  const list = rows();
  const editor = createEditor(known, signal);
  let chosenMm;

  function depthRow(depth, index, shown) {
    const size = sizeOf(depth);
    const missing = partsOf(depth, index).filter(({ box }) => !box).map(({ name }) => name.toLowerCase());
    const question = [`Remove ${size}?`, "The box will give no cues at this depth."];
    return row(
      size,
      missing.length ? `Not found: ${missing.join(", ")}` : shown && "Shown below. Keep the scanner at this depth while you check it.",
      html("button", { ariaLabel: `Check ${size}`, ariaPressed: shown, onclick: () => choose(depth.depth_mm) }, "Check"),
      action("Remove", () => known.edit("DELETE", `depths/${index}`), { question, ariaLabel: `Remove ${size}` }),
    );
  }

  const show = onChange((depths, wantedMm) => {
    const index = Math.max(0, depths.findIndex(({ depth_mm }) => depth_mm === wantedMm));
    refill(list, ...depths.map((depth, place) => depthRow(depth, place, place === index)));
    clearOutcome(list);
    editor.show(depths.length ? partsOf(depths[index], index) : []);
  });

  function choose(depthMm) {
    chosenMm = depthMm;
    show(known.draft.depths, chosenMm);
  }

  async function teach({ width, depth }) {
    await known.edit("POST", "depths", { width_mm: Number(width), depth_mm: Number(depth) });
    choose(Number(depth));
    if (faults(known).length) throw new Error(faults(known)[0]);
    return "Taught. Check its crop, marker and ruler, then teach any other depth.";
  }

  known.watch(signal, ({ draft }) => show(draft.depths, chosenMm));
  const length = { type: "number", min: 1, step: "any", inputMode: "decimal" };
  const fields = [field("Image width (mm)", "width", { ...length, value: known.draft.depths[0]?.width_mm ?? "" }), field("Depth (mm)", "depth", length)];
  const teaching = form(fields, "Teach this depth", teach, { waiting: "Watching for 3 seconds, then learning. Keep the probe moving…" });
  teaching.className = "inline";
  const advice = text("For each depth that operators will use: measure the image’s width with the calipers, clear them, and scan live with enough gain to show the bottom of the image.");
  return [card("", advice, teaching, div("", list)), editor.element];
}
