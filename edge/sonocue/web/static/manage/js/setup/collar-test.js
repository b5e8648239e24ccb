// Testing the collar: every light and buzz beside a drawing of it, and both presses of the button.

import { html, onChange, setText } from "../../../js/dom.js";
import { api } from "../api.js";
import { action } from "../controls.js";
import { badge, buttons, card, div, refill, row, rows, text, verdictBadge } from "../parts.js";
import { poll } from "../poll.js";
import { conditionLine, ringDrawing } from "./collar.js";

const RENEW_MS = 10000; // the collar holds a step for only 30 s
const MOVING = { pulsing: "Pulsing", clockwise: "Circling clockwise", anticlockwise: "Circling anticlockwise" };
const BUZZES = ["no buzz", "one tick", "two buzzes", "three buzzes"];
const PRESSES = { short: ["Short press", "Press the collar’s button once."], long: ["Long press", "Hold it down for a second or two."] };

function looks({ ring, moving, buzzes }) {
  const lit = ring.flatMap((rgb, led) => (rgb.some(Boolean) ? [led] : []));
  const where = lit.length === ring.length ? " all round" : ` at ${lit.join(", ")}`;
  const lights = (MOVING[moving] ?? "Steady") + (moving?.endsWith("wise") ? "" : where);
  return `${lights}${buzzes in BUZZES ? `; ${BUZZES[buzzes]}` : ""}.`;
}

async function tourCard(known, signal, open) {
  const tour = await api("GET", "setup/collar/tour");
  const [drawing, light] = ringDrawing(4);
  const [count, words, detail] = [html("p", { className: "label" }), html("p", { className: "words" }), text()];
  const [controls, verdict] = [buttons(), rows()];
  const play = (step) => api("PUT", "setup/collar/tour", { step });
  let index = null;
  let seenAll = false;

  async function go(step) {
    await play(step);
    index = step;
    seenAll ||= step === tour.length - 1;
    show();
  }

  async function judge(passed) {
    known.learn({ setup: await api("PUT", "setup/trials/lights", { passed }) });
    if (!passed) throw new Error("Go back to Fit collar and check the first light and the direction. If those are right, check the wiring.");
  }

  const showVerdict = onChange((passed, allowed) => refill(verdict, row(
    "Your verdict",
    allowed ? "The box cannot see or feel the collar." : "Go through the whole tour first.",
    verdictBadge(passed),
    buttons(action("Something was wrong", () => judge(false)), action("All matched", () => judge(true), { disabled: !allowed })),
  )));

  function show() {
    const step = tour[index];
    setText(count, step ? `${index + 1} of ${tour.length}` : "");
    setText(words, step?.words ?? "");
    setText(detail, step ? looks(step) : "Hold the probe with its marker on your left, and look from the cable end. At each step the collar must match the drawing.");
    if (step) light(step.ring, step.moving);
    const last = index === tour.length - 1;
    const offered = step
      ? [action("Previous light", () => go(index - 1), { disabled: index === 0 }), action("Next light", () => go(index + 1), { className: "primary", disabled: last })]
      : [action("Start the tour", () => go(0), { className: "primary" })];
    refill(controls, ...offered);
    showVerdict(known.setup.trials.lights, seenAll);
  }

  show();
  known.watch(signal, ({ setup }) => showVerdict(setup.trials.lights, seenAll));
  poll(signal, RENEW_MS, () => index !== null && play(index), () => {}); // the condition's line says why
  signal.addEventListener("abort", () => index !== null && !open.aborted && play(null).catch(() => {}));
  const step = html("div", { className: "pile tour-step", role: "status" }, count, words, detail);
  return card("Lights and vibration", conditionLine(known, signal), div("beside", drawing, div("pile", step, controls)), verdict);
}

function buttonCard(known, signal) {
  const list = Object.assign(rows(), { ariaLive: "polite" });
  const show = onChange((presses) => list.replaceChildren(...Object.entries(PRESSES).map(([kind, words]) =>
    row(...words, presses.includes(kind) ? badge("pass", "Seen") : badge("", "Waiting")))));
  known.watch(signal, ({ setup }) => show(setup.collar.presses));
  return card("Button", list);
}

export const showCollarTest = async ({ known, signal, open }) => [await tourCard(known, signal, open), buttonCard(known, signal)];
