// The side: choosing it, and where it puts the probe. The pictures show a neck from the front, so
// they serve only a model whose sides are the patient's right and left.

import { byId, html, onChange, setAttributes, setText, singleTap } from "./dom.js";
import { capitalise } from "./wording.js";

// In the order seen from the front, with each one's place on the drawing.
const NECK = { right: "translate(-34 264)", left: "translate(34 264)" };
const isNeck = (sides) => sides.toSorted().join() === "left,right";
const name = (side) => `${capitalise(side)} side`;

function chooser(sides, choose) {
  const button = (side, ...face) => html("button", { onclick: singleTap(() => choose(side)) }, ...face);
  if (!isNeck(sides)) return sides.map((side) => button(side, name(side)));
  const aside = (className, text) => html("span", { className, ariaHidden: "true" }, text);
  const half = (side) =>
    button(
      side,
      aside("letter", capitalise(side[0])),
      html("span", { className: "plate" }, aside("label", "Patient’s"), name(side)),
    );
  const patient = html("img", { src: "img/patient.svg", alt: "A patient, facing you" });
  return [
    html("div", { className: "patient" }, patient, ...Object.keys(NECK).map(half)),
    html("p", {}, "As you face the patient, their right is on your left."),
  ];
}

// The probe is moved and never mirrored: its marker is to the patient's right on both sides.
const showPlacement = onChange((sides, side) => {
  const drawn = isNeck(sides) && side in NECK;
  const words = drawn ? `Low on the ${side} of the neck and across it, marker to the patient’s right` : "";
  setAttributes(byId("placement"), { "aria-label": words, visibility: drawn ? "visible" : "hidden" });
  setAttributes(byId("placed"), { transform: drawn ? NECK[side] : "" });
  setText(byId("placement-words"), words);
});

export function createSides(send) {
  const dialog = byId("side-dialog");

  function choose(side) {
    dialog.close();
    send({ do: "side", side });
  }

  const showChoosers = onChange((sides) => {
    byId("portrait").hidden = !isNeck(sides);
    for (const id of ["sides", "other-sides"]) byId(id).replaceChildren(...chooser(sides, choose));
  });
  byId("change-side").onclick = () => dialog.showModal();

  return ({ sides, side, exam }) => {
    showChoosers(sides);
    showPlacement(sides, side);
    setText(byId("leave-sides"), exam?.results.length ? "Back to summary" : "Cancel");
    if (byId("change-side").hidden) dialog.close();
  };
}
