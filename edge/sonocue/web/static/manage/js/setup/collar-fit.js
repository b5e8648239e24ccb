// Fitting the collar, and telling it which way round it went on.

import { html, onChange } from "../../../js/dom.js";
import { LEDS } from "../../../js/leds.js";
import { api } from "../api.js";
import { action, choice, field, form, menu } from "../controls.js";
import { buttons, card, div, refill, text } from "../parts.js";
import { DARK, conditionLine, ringDrawing } from "./collar.js";

const YELLOW = [255, 220, 0];
const TAIL = [1, 0.3, 0.1, 0.03];
const PLACES = [["", "Choose…"], ...DARK.map((_, led) => [String(led), led ? `${led} clockwise from the marker` : "0, at the marker"])];
const DIRECTIONS = [["clockwise", "Clockwise"], ["anticlockwise", "Anticlockwise"]];

// The start of the sweep as the technician has described it, to compare with the real one.
function sweepOf({ rotation, direction }) {
  const ring = [...DARK];
  const way = direction === "clockwise" ? 1 : -1;
  if (rotation === "") return ring;
  TAIL.slice(0, direction ? undefined : 1).forEach((level, step) => {
    ring[(Number(rotation) + way * step + LEDS) % LEDS] = YELLOW.map((value) => value * level);
  });
  return ring;
}

function settingsForm(known, settings, light) {
  const percent = (min, value, hint) => ({ type: "number", min, max: 100, step: 1, value, hint });
  // There is no default rotation or direction, because a guess could mirror every cue.
  const fields = [
    menu("The first yellow light is", "rotation", PLACES, settings.direction ? String(settings.rotation) : "", { required: true }),
    choice("From there the ring fills", "direction", DIRECTIONS, settings.direction),
    div("columns",
      field("Brightness (%)", "brightness", percent(10, settings.brightness)),
      field("Vibration strength (%)", "strength", percent(0, settings.strength, "A motor may not start below 50."))),
  ];
  async function save({ rotation, direction, brightness, strength }) {
    const wanted = { rotation: Number(rotation), direction, brightness: Number(brightness), strength: Number(strength) };
    known.learn({ setup: await api("PUT", "setup/collar/settings", wanted), fitted: true });
    return "The collar has kept these. Test it next.";
  }
  const element = form(fields, "Save to collar", save);
  element.onchange = () => light(sweepOf(Object.fromEntries(new FormData(element))));
  element.onchange();
  return element;
}

export function showFitting({ known, signal }) {
  const [drawing, light] = ringDrawing(1);
  const holder = div("");
  const show = onChange((connected) => {
    refill(holder, connected ? settingsForm(known, known.setup.collar.settings, light) : text("Its settings appear once the collar answers."));
  });
  known.watch(signal, ({ setup }) => show(Boolean(setup.collar.settings)));

  const steps = [
    "Strap the lights round the handle, evenly spaced, above the fingers and clear of the gel, with one exactly in line with the probe’s marker.",
    "Fix the motor firmly against the handle, and the case to the cable.",
    "Look from the cable end and play the sweep. One yellow light comes on, and then the ring fills from it.",
  ];
  const sweep = action("Play the sweep", () => api("POST", "setup/collar/sweep").then(() => "Count from the marker to the first light, and note which way the ring fills."));
  return [
    card("", conditionLine(known, signal), html("ol", { className: "bullets" }, ...steps.map((step) => html("li", {}, step))), buttons(sweep)),
    card("What you saw", div("beside", drawing, holder)),
  ];
}
