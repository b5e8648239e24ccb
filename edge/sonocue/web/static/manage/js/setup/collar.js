// What both of the collar's steps show: a drawing of its ring, and its condition.

import { html, svg } from "../../../js/dom.js";
import { LEDS, paint, place } from "../../../js/leds.js";
import { statusLine } from "../parts.js";

export const DARK = Array(LEDS).fill([0, 0, 0]);

// An LED's value is linear light; a screen needs it gamma-encoded to look as bright.
const encoded = (rgb) => rgb.map((value) => Math.round(255 * (value / 255) ** 0.45));

const dots = (r) => DARK.map((_, led) => {
  const [cx, cy] = place(led, 100);
  return svg("circle", { cx, cy, r });
});

// Gives the figure, and a function that lights it. `moving` is as the tour gives it.
export function ringDrawing(numberEvery) {
  const lights = svg("g", { class: "lights" }, ...dots(12));
  const numbers = DARK.map((_, led) => place(led, 137)).map(([x, y], led) => svg("text", { x, y }, led % numberEvery ? "" : String(led)));
  const drawing = svg(
    "svg",
    { viewBox: "-150 -150 300 300", role: "img", "aria-label": "The collar’s ring of lights, with the probe’s marker at light 0" },
    svg("circle", { class: "band", r: 100 }),
    svg("g", { class: "sockets" }, ...dots(13)),
    lights,
    ...numbers,
    svg("rect", { class: "footprint", x: -64, y: -20, width: 128, height: 40, rx: 15 }),
    svg("circle", { class: "marker", cx: -46, r: 7 }),
    svg("text", { class: "marker-name", x: -39, y: 36 }, "marker"),
  );
  function light(ring, moving) {
    paint(lights, ring.map(encoded));
    lights.dataset.moving = moving ?? "";
  }
  light(DARK);
  return [html("figure", { className: "ring" }, drawing, html("figcaption", {}, "From the cable end")), light];
}

export function conditionLine(known, signal) {
  const [line, say] = statusLine();
  known.watch(signal, ({ setup: { collar } }) => {
    if (collar.motor_ok === false) say("fault", "The collar’s motor driver does not answer: check its wiring.");
    else if (collar.condition === "ready") say("good", "The collar is connected.");
    else if (collar.condition === "not_mounted") say("wait", "The collar is connected, but has not been told how it is fitted.");
    else say("fault", collar.reason);
  });
  return line;
}
