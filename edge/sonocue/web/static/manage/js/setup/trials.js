// Trying the saved profile: live scanning must pass its gate, and a frozen screen must not.

import { onChange } from "../../../js/dom.js";
import { api } from "../api.js";
import { action } from "../controls.js";
import { banner, buttons, card, link, refill, row, rows, statusLine, text, verdictBadge } from "../parts.js";
import { isUnsaved } from "./known.js";
import { liveScreen } from "./screen.js";

const TRIALS = {
  live: ["Live", "Scan at a depth that was taught. The box must accept the picture."],
  frozen: ["Frozen", "Freeze the picture. The box must refuse it."],
};

export function showTrials({ known, signal }) {
  if (isUnsaved(known)) {
    return [banner("wait", "Save the profile first", text("What you have taught is not in use yet."), buttons(link("Go to Save profile", "#setup/marks")))];
  }
  if (!known.setup.has_profile) {
    return [banner("wait", "A profile comes first", text("Teach and save one, or import one."), buttons(link("Go to Scanner", "#setup/scanner")))];
  }
  const list = rows();
  const [gate, say] = statusLine();

  async function run(name) {
    const { passed, detail } = await api("POST", `setup/trials/${name}`);
    await known.refresh();
    if (!passed) throw new Error(detail);
    return detail;
  }

  const show = onChange((trials) => refill(list, ...Object.entries(TRIALS).map(([name, words]) =>
    row(...words, verdictBadge(trials[name]), action(`Try ${name}`, () => run(name), { className: "even", waiting: "Watching for 3 seconds…" })))));

  known.watch(signal, ({ setup }) => {
    show(setup.trials);
    say(setup.gate.open ? "good" : "wait", setup.gate.open ? "The box would guide from this picture." : `The box would not guide: ${setup.gate.reason}`);
  });
  const advice = text("Then try to fool it. Play a loop, flip the image, zoom, turn Doppler on, open the worklist, and change to a depth that you did not teach. It must not guide from any of them.");
  return [card("", list), card("", advice, gate, liveScreen(signal).element)];
}
