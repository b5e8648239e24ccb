// The wizard's steps, in order. `done` is judged from what the box says, so a reload keeps it.

import { showName, showVideo } from "./basics.js";
import { showFitting } from "./collar-fit.js";
import { showCollarTest } from "./collar-test.js";
import { showDepths } from "./depths.js";
import { faults, isUnsaved } from "./known.js";
import { showMarks } from "./marks.js";
import { showModel } from "./model.js";
import { showModes } from "./modes.js";
import { showScanner } from "./scanner.js";
import { showSheet } from "./sheet.js";
import { showTablet } from "./tablet.js";
import { showTrials } from "./trials.js";

const profiled = (known) => known.setup.has_profile && !isUnsaved(known);
const sound = (known) => known.draft.depths.length > 0 && !faults(known).length;
const placed = ({ image, marker, ruler }) => image && marker && ruler;
const taught = (draft, wanted) => draft.modes.some(({ mode, box }) => mode === wanted && box);

export const STEPS = [
  { name: "name", label: "Name", title: "Name the box", draw: showName, done: () => true },
  { name: "video", label: "Video", title: "Pick the grabber", draw: showVideo, done: ({ setup }) => setup.video.mode && !setup.video.trouble },
  { name: "scanner", label: "Scanner", title: "Teach this scanner, or import it", draw: showScanner, done: (known) => profiled(known) || known.draft.marker },
  {
    name: "depths", label: "Depths", title: "Teach each depth", draw: showDepths,
    done: (known) => profiled(known) || (sound(known) && known.draft.depths.every(placed)),
  },
  {
    name: "modes", label: "Freeze and cine", title: "Teach freeze and cine", draw: showModes,
    done: (known) => profiled(known) || (sound(known) && taught(known.draft, "frozen") && taught(known.draft, "cine")),
  },
  { name: "marks", label: "Save profile", title: "Check the marks and save", draw: showMarks, done: profiled },
  { name: "try", label: "Try it", title: "Try it live and frozen", draw: showTrials, done: ({ setup }) => setup.trials.live && setup.trials.frozen },
  // A collar remembers how it was last fitted, which may have been to another probe.
  { name: "fit", label: "Fit collar", title: "Fit the collar", draw: showFitting, done: ({ setup, fitted }) => fitted || setup.trials.lights },
  { name: "collar", label: "Test collar", title: "Test the collar", draw: showCollarTest, done: ({ setup }) => setup.trials.lights && setup.collar.presses.length > 1 },
  { name: "model", label: "Model", title: "Allow the model, or not", draw: showModel, done: ({ models, decided }) => decided || models.active?.allowed },
  { name: "tablet", label: "Tablet", title: "Pair a tablet", draw: showTablet, done: ({ tablets }) => tablets },
  { name: "sheet", label: "Sheet", title: "Pass or fail", draw: showSheet, done: () => false },
];
