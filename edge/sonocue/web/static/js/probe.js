// The probe acting out the cue. Body and arrows follow the cue's own motion in the probe frame, so
// there is no drawing for each cue that could point the wrong way.

import { byId, onChange, setAttributes, svg } from "./dom.js";
import { LEDS, paint } from "./leds.js";
import { arrow, line, move, outline, polygon, project, solid } from "./space.js";

// Each part is a stack of outlines: height, half-length, half-thickness and squareness.
const stack = (...levels) => levels.map((level) => outline(level));
const PARTS = {
  lens: stack([0, 20, 4, 5], [1.5, 22, 5.5, 5], [4, 22.5, 6, 5]),
  shell: stack(
    [4, 23, 6.2, 6], [6, 24, 7, 5], [17, 24, 7.5, 4.5], [21, 23.3, 7.7, 4], [25, 21.5, 7.9, 3.5],
    [29, 18.6, 8, 3.2], [33, 16, 8, 3], [38, 14, 8, 2.8], [44, 13, 8.2, 2.6], [52, 13, 8.6, 2.5],
    [62, 13.4, 9, 2.4], [73, 12.4, 9, 2.3],
  ),
  "collar-side": stack([71, 16, 16], [72, 17, 17], [76, 17, 17]),
  "collar-top": stack([76, 17, 17], [76.5, 16.5, 16.5]),
  cable: stack([76.5, 4.5, 4.5], [79, 3.6, 3.6], [86, 2.6, 2.6], [87, 1.9, 1.9], [102, 1.9, 1.9]),
};
const SEAM = outline([8, 24, 7.1, 5]).slice(21, 38);
const LIGHTS = outline([76.5, 13.2, 13.2], LEDS);
const MARKER = [16, -7.2, -17];
const SKIN_MM = 56;

// For each axis, in its own unit: how far a large move goes, where arrows sit, and their extent.
const ACTS = {
  slide: { reach: 18, anchors: [[0, -27, 0]], span: [-24, 26] },
  sweep: { reach: 17, anchors: [[43, 0, 0], [-43, 0, 0]], span: [-22, 24] },
  fan: { reach: 18, anchors: [[-34, 0, -82], [34, 0, -82]], span: [-10, 20], leans: true },
  rock: { reach: 15, anchors: [[0, 0, -116]], span: [-8, 17], leans: true },
  rotate: { reach: 36, anchors: [[39, -17, 0], [-39, 17, 0]], span: [-42, 42] },
};
const CYCLE_MS = 2000;

const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");
const trace = (id, d) => setAttributes(byId(id), { d });
let began = 0;

function drawSkin() {
  const compass = outline([0, SKIN_MM, SKIN_MM], 4).map(project);
  trace("skin", polygon(outline([0, SKIN_MM, SKIN_MM], 72).map(project)));
  trace("skin-axes", line([compass[0], compass[2]]) + line([compass[1], compass[3]]));
  trace("rest", polygon(PARTS.shell[0].map(([x, y]) => project([x, y, 0]))));
  outline([0, SKIN_MM + 8, SKIN_MM + 8], 4).map(project).forEach(([x, y], quarter) => {
    byId("skin-numbers").append(svg("text", { x, y }, String((quarter * LEDS) / 4)));
  });
}

const drawProbe = onChange((axis, amount) => {
  const place = (point) => project(axis ? move(point, axis, amount) : point);
  const centre = (element, point) => {
    const [cx, cy] = place(point);
    setAttributes(element, { cx, cy });
  };
  for (const [id, levels] of Object.entries(PARTS)) {
    trace(id, solid(levels.map((level) => level.map(place))));
  }
  trace("seams", line(SEAM.map(place)));
  centre(byId("probe-marker"), MARKER);
  LIGHTS.forEach((point, led) => centre(byId("probe-lights").children[led], point));
});

const beginAct = onChange((axis, sign) => {
  began = performance.now();
  const { anchors = [], span, leans } = ACTS[axis] ?? {};
  const path = (anchor) =>
    Array.from({ length: 17 }, (_, i) => span[0] + ((span[1] - span[0]) * i) / 16)
      .map((amount) => project(move(anchor, axis, sign * amount)));
  const arrows = anchors.map((anchor) => arrow(path(anchor))).join("");
  trace("skin-arrows", leans ? "" : arrows);
  trace("lean-arrow", leans ? arrows : "");
});

// Moves, rests, then starts again with a cut: gliding back would act out the opposite cue.
function progress() {
  if (reducedMotion.matches) return 1;
  const phase = ((performance.now() - began) % CYCLE_MS) / CYCLE_MS;
  const run = Math.min(1, phase / 0.7);
  return run * run * (3 - 2 * run);
}

export function showProbe({ cue, ring }) {
  beginAct(cue?.axis, cue?.sign);
  const reach = cue ? (cue.sign * ACTS[cue.axis].reach * (cue.size + 2)) / 5 : 0;
  drawProbe(cue?.axis, reach * progress());
  paint(byId("probe-lights"), ring);
}

byId("probe-lights").append(...LIGHTS.map(() => svg("circle", { r: 1.7 })));
drawSkin();
drawProbe(undefined, 0);
