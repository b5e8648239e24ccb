// The collar's lights, from the cable end. The marker is on the left, as it is in the image, which
// puts light 4 at the top.

import { setAttributes } from "./dom.js";

export const LEDS = 16;

export function place(led, radius) {
  const angle = (2 * Math.PI * led) / LEDS;
  return [-radius * Math.cos(angle), -radius * Math.sin(angle)];
}

export function paint(lights, ring) {
  ring.forEach((rgb, led) => setAttributes(lights.children[led], { fill: `rgb(${rgb.join(", ")})` }));
}
