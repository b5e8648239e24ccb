// Teaching the signs by which the scanner shows that its picture is not plain live B-mode.

import { onChange } from "../../../js/dom.js";
import { action, clearOutcome } from "../controls.js";
import { badge, banner, buttons, card, link, refill, row, rows, text } from "../parts.js";
import { createEditor } from "./editor.js";
import { faults } from "./known.js";

const MODES = {
  frozen: { name: "Freeze", how: "Freeze the picture.", required: true },
  cine: { name: "Cine", how: "Play a stored loop, so that the picture moves.", required: true },
  zoom: { name: "Zoom", how: "Scan live with zoom on." },
  doppler: { name: "Doppler", how: "Scan live with colour Doppler on." },
};

const nounOf = (mode) => (mode === "doppler" ? MODES[mode].name : MODES[mode].name.toLowerCase());

function partOf({ mode, box }) {
  const { name } = MODES[mode];
  const advice = "This must hold a symbol or word, outside the image, that the scanner always shows in this mode. Never a name, a time or a measurement.";
  return { key: mode, name, box, advice, share: 0.08, caption: `The sign of ${nounOf(mode)}, live`, path: `modes/${mode}` };
}

export function showModes({ known, signal }) {
  if (!known.draft.depths.length) {
    return [banner("wait", "A depth comes first", text("If you imported a profile, skip this step."), buttons(link("Teach a depth", "#setup/depths")))];
  }
  const list = rows();
  const editor = createEditor(known, signal);

  async function teach(mode) {
    await known.edit("POST", `modes/${mode}`);
    editor.show(known.draft.modes.map(partOf), mode);
    if (faults(known).length) throw new Error(faults(known)[0]);
    if (known.draft.modes.some((one) => one.mode === mode && !one.box)) {
      throw new Error(`The box saw no sign of ${nounOf(mode)}. ${MODES[mode].how} Then teach it again, or place the sign yourself.`);
    }
    return `${MODES[mode].name} has been watched. Check its sign below before you change the scanner.`;
  }

  function modeRow([mode, { name, how, required }], taught) {
    const noun = nounOf(mode);
    const question = [`Forget ${noun}?`, required ? "The profile cannot be saved until it is taught again." : "You can teach it again."];
    const untaught = required ? badge("warn", "Needed") : badge("", "Optional");
    return row(
      name,
      how,
      taught ? badge(taught.box ? "pass" : "fail", taught.box ? "Taught" : "No sign") : untaught,
      ...(taught ? [action("Forget", () => known.edit("DELETE", `modes/${mode}`), { question, ariaLabel: `Forget ${noun}` })] : []),
      action(`Teach ${noun}`, () => teach(mode), { className: "even", waiting: "Watching for 3 seconds. Leave the scanner as it is…" }),
    );
  }

  const show = onChange((modes) => {
    refill(list, ...Object.entries(MODES).map((entry) => modeRow(entry, modes.find(({ mode }) => mode === entry[0]))));
    clearOutcome(list);
    editor.show(modes.map(partOf));
  });
  known.watch(signal, ({ draft }) => show(draft.modes));
  return [card("", text("The box must never guide from a picture that is not live. Put the scanner in each mode, then teach it."), list), editor.element];
}
