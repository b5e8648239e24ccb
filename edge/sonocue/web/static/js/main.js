// Hands each reading to the parts of the page.

import { createActions } from "./actions.js";
import { showAdvice, showContext } from "./advice.js";
import { createControls } from "./controls.js";
import { closeDialogs, showOffline } from "./dialogs.js";
import { byId, onChange } from "./dom.js";
import { showCollar, showHeader, showTracking, showTrouble } from "./header.js";
import { connect } from "./link.js";
import { leaveIfUnpaired } from "./pairing.js";
import { showProbe } from "./probe.js";
import { showRing } from "./ring.js";
import { showGoal, showScan } from "./scan.js";
import { screenOf, showScreen } from "./screens.js";
import { createSides } from "./sides.js";
import { createStart } from "./start.js";
import { createSummary } from "./summary.js";
import { createViews } from "./views.js";

// An old cue is a wrong cue, so a page that has lost the box shows none.
const OFFLINE = {
  state: "offline",
  cue: null,
  words: "",
  reason: "",
  ring: Array(16).fill([0, 0, 0]),
  vibrating: false,
};

const send = connect({
  onReading: show,
  onStale() {
    showGuidance(OFFLINE);
    showOffline(true);
    leaveIfUnpaired();
  },
});
const controls = createControls(send);
const parts = [createStart, createActions, createSides, createViews, createSummary].map((create) => create(send));

// A dialog opened for one patient must never answer for, or be seen by, the next.
const onNewExam = onChange(closeDialogs);

function show(reading) {
  const { exam, practice, paused, standby } = reading;
  const screen = screenOf(reading);
  showOffline(false);
  onNewExam(exam?.id, practice, standby);
  showScreen(screen);
  showHeader(reading);
  showTrouble(reading);
  showCollar(reading);
  showTracking(reading);
  showGuidance(reading);
  showContext(reading);
  showScan(byId("scan").hidden ? {} : reading);
  showGoal(screen === "scanning" ? exam.returning : null);
  controls.showStation(reading, screen);
  for (const showPart of parts) showPart(reading, screen);
  for (const button of document.querySelectorAll("[data-pausable]")) button.toggleAttribute("disabled", paused);
}

function showGuidance(reading) {
  showAdvice(reading);
  showRing(reading);
  showProbe(reading);
  controls.showCue(reading.cue);
}
