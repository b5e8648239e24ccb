// The collar from the cable end. It paints the colours that it is given and knows nothing of cues.

import { byId, svg } from "./dom.js";
import { LEDS, paint, place } from "./leds.js";

for (let led = 0; led < LEDS; led++) {
  const [cx, cy] = place(led, 100);
  byId("sockets").append(svg("circle", { cx, cy, r: 13 }));
  byId("lights").append(svg("circle", { cx, cy, r: 12, "data-led": led }));
  if (led % 4 === 0) {
    const [x, y] = place(led, 139);
    byId("numbers").append(svg("text", { x, y }, String(led)));
  }
}

export function showRing({ ring, vibrating }) {
  paint(byId("lights"), ring);
  byId("ring").classList.toggle("vibrating", vibrating);
}
