// The probe acting out the cue. Body and arrows follow the cue's own motion in the probe frame, so
// there is no drawing for each cue that could point the wrong way.

import { byId, onChange, setAttributes, svg } from "./dom.js";
import { LEDS, paint } from "./ring.js";
import { arrow, line, move, outline, polygon, project, solid } from "./space.js";

// Each part is a stack of outlines: height, half-length, half-thickness and squareness.
const stack = (...levels) => levels.map((level) => outline(level));
const PARTS = {
  lens: stack([0, 20, 4, 5], [1.5, 22, 5.5, 5], [4, 22.5, 6, 5]),
  shell: stack(
    [4, 23, 6.5, 5], [7, 24, 7.5, 4.5], [15, 24, 8, 4], [19, 23, 8.2, 3.6], [23, 20.5, 8.4, 3.2],
    [27, 17, 8.5, 3], [31, 14.3, 8.5, 2.8], [36, 12.6, 8.5, 2.6], [42, 12, 8.5, 2.5],
    [50, 12.3, 9, 2.4], [60, 12, 9.5, 2.3],
  ),
  "collar-side": stack([58, 17, 17], [59, 18, 18], [63, 18, 18]),
  "collar-top": stack([63, 18, 18], [63.5, 17.5, 17.5]),
  cable: stack([63.5, 5.5, 5.5], [66, 4.2, 4.2], [71, 2.8, 2.8], [77, 2, 2], [86, 2, 2]),
};
const SEAM = outline([9, 24, 7.6, 4.4]).slice(21, 38);
const LIGHTS = outline([63.5, 14.2, 14.2], LEDS);
const MARKER = [17, -7.5, -15];
const SKIN_MM = 54;

// For each axis, in its own unit: how far a large move goes, where arrows sit, and their extent.
const ACTS = {
  slide: { reach: 18, anchors: [[0, -27, 0]], span: [-24, 26] },
  sweep: { reach: 20, anchors: [[37, 0, 0], [-37, 0, 0]], span: [-22, 26] },
  fan: { reach: 20, anchors: [[-28, 0, -76], [28, 0, -76]], span: [-10, 22], leans: true },
  rock: { reach: 17, anchors: [[0, 0, -106]], span: [-10, 18], leans: true },
  rotate: { reach: 36, anchors: [[39, 0, 0], [-39, 0, 0]], span: [-62, 22] },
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
