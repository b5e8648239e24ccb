// Hands each reading to the parts of the page.

import { showAdvice } from "./advice.js";
import { createControls } from "./controls.js";
import { showExam } from "./exam.js";
import { connect } from "./link.js";
import { showProbe } from "./probe.js";
import { showRing } from "./ring.js";
import { showScan } from "./scan.js";

// An old cue is a wrong cue, so a page that has lost the box shows none.
const OFFLINE = {
  state: "offline",
  cue: null,
  words: "No live guidance",
  reason: "Waiting for the box. This page reconnects by itself.",
  ring: Array(16).fill([0, 0, 0]),
  vibrating: false,
};

const send = connect({
  onReading(reading) {
    showGuidance(reading);
    showScan(reading);
    showExam(reading);
    controls.showStation(reading);
  },
  onStale: () => showGuidance(OFFLINE),
});
const controls = createControls(send);

function showGuidance(reading) {
  showAdvice(reading);
  showRing(reading);
  showProbe(reading);
  controls.showCue(reading.cue);
}
