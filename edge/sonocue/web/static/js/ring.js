// The collar from the cable end. It paints the colours that it is given and knows nothing of cues.
// The marker is on the left, as it is in the image, which puts light 4 at the top.

import { byId, setAttributes, svg } from "./dom.js";

export const LEDS = 16;

function place(led, radius) {
  const angle = (2 * Math.PI * led) / LEDS;
  return [-radius * Math.cos(angle), -radius * Math.sin(angle)];
}

for (let led = 0; led < LEDS; led++) {
  const [cx, cy] = place(led, 100);
  byId("sockets").append(svg("circle", { cx, cy, r: 13 }));
  byId("lights").append(svg("circle", { cx, cy, r: 12, "data-led": led }));
  if (led % 4 === 0) {
    const [x, y] = place(led, 139);
    byId("numbers").append(svg("text", { x, y }, String(led)));
  }
}

export function paint(lights, ring) {
  ring.forEach((rgb, led) => setAttributes(lights.children[led], { fill: `rgb(${rgb.join(", ")})` }));
}

export function showRing({ ring, vibrating }) {
  paint(byId("lights"), ring);
  byId("ring").classList.toggle("vibrating", vibrating);
}
