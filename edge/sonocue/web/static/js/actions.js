// The exam's buttons: only those that make sense now, with what the collar's button would do.

import { ask } from "./dialogs.js";
import { byId, setText, singleTap } from "./dom.js";
import { currentView } from "./views.js";

const collar = (does) => `Collar button: ${does}.`;

// The ids of the buttons on offer, and a hint.
function offer(reading, screen) {
  const { exam, state, sides } = reading;
  if (screen === "lesson") return [["next"], collar("press for the next step")];
  if (screen === "scanning") {
    const reached = currentView(reading)?.outcome === "reached";
    const stuck = state === "lost" || exam.going_home;
    if (reached) return [["finish", "repeat", "next"], collar("press for next, hold to repeat")];
    if (stuck) return [["finish", "repeat", "skip"], collar("press to skip, hold to repeat")];
    return [["finish", "skip"], collar("press to skip")];
  }
  if (screen !== "touch" && screen !== "place") return [[], ""];
  const always = exam.returning || sides.length < 2 ? ["finish"] : ["finish", "change-side"];
  switch (exam.problem) {
    case "wrong_end":
    case "contrary":
      return [[...always, "retest"], collar("press to test again")];
    case "unsure":
      return [[...always, "confirm-side"], collar("press to carry on")];
    case "mirrored":
      return [[...always, "confirm-side"], "Confirm only after checking side and marker."];
    default:
      return [always, "This step moves on by itself."];
  }
}

export function createActions(send) {
  let latest;

  function confirmSide() {
    const { side, exam } = latest;
    const carryOn = () => latest.side === side && send({ do: "confirm_side" });
    if (exam.problem !== "mirrored") return carryOn();
    const text = `The picture suggests otherwise. Unless the probe is on the ${side} side with its marker as shown, cues will point the wrong way.`;
    ask("Carry on with this side?", text, "Carry on", carryOn);
  }

  for (const button of document.querySelectorAll("[data-do]")) {
    button.onclick = singleTap(() => send({ do: button.dataset.do }));
  }
  byId("confirm-side").onclick = confirmSide;

  return (reading, screen) => {
    latest = reading;
    const [offered, hint] = offer(reading, screen);
    for (const button of byId("actions").querySelectorAll("button")) button.hidden = !offered.includes(button.id);
    setText(byId("hint"), reading.paused ? "The exam waits for a live picture." : hint);
  };
}
