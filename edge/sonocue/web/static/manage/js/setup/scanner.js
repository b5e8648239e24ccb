// The start of a profile: the marker's side. Or a profile from, or for, another box.

import { ask } from "../../../js/dialogs.js";
import { setText } from "../../../js/dom.js";
import { download, upload } from "../api.js";
import { action, attempt, choice, fileAction } from "../controls.js";
import { buttons, card, columns, link, text } from "../parts.js";
import { liveScreen } from "./screen.js";

const MOST_BYTES = 4 * 2 ** 20;

function markerCard(known) {
  const sides = choice("Which side of the image is the marker on?", "side", [["left", "Left"], ["right", "Right"]], known.draft.marker);
  const radios = [...sides.elements];
  sides.onchange = async ({ target }) => {
    await attempt(sides, () => known.edit("PUT", "marker", { side: target.value }).then(() => `The marker is on the ${target.value}.`));
    for (const radio of radios) radio.checked = radio.value === known.draft.marker;
  };
  const advice = text("The marker is the dot or logo at a top corner of the image, which changes sides when the image is flipped. The wrong side would mirror the cues.");
  return card("Teach it", advice, sides);
}

function fileCard(known, signal) {
  const state = text();
  const onward = link("Skip to Try it", "#setup/try");
  const exporter = action("Export profile", () => download("profile", "profile.json"));

  async function store(file) {
    await known.store(upload("setup/profile", file));
    return `Imported ${file.name}. There is nothing more to teach.`;
  }

  function choose(file) {
    if (file.size > MOST_BYTES) throw new Error(`${file.name} is too large to be a profile: choose one that a box exported.`);
    if (!known.setup.has_profile) return store(file);
    return ask("Replace this box’s profile?", `The one that it has now will be lost, and ${file.name} used.`, "Replace", () => attempt(state, () => store(file)));
  }

  known.watch(signal, ({ setup }) => {
    exporter.hidden = onward.hidden = !setup.has_profile;
    setText(state, setup.has_profile ? "This box has a profile, which stays until you save or import another." : "This box has no profile yet.");
  });
  const advice = text("A profile can be copied from a box on the same model of scanner, with the same software and video output.");
  return card("Or import it", advice, state, buttons(fileAction("Import a profile", choose, { accept: ".json,application/json" }), exporter, onward));
}

export const showScanner = ({ known, signal }) => [columns(markerCard(known), fileCard(known, signal)), card("", liveScreen(signal).element)];
