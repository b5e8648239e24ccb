// Just enough 3-D to draw the probe. Points are [x, y, z] in the probe frame, in millimetres: +x
// towards the marker and +z into the patient.

const radians = (degrees) => (degrees * Math.PI) / 180;

// The camera looks down from the side of light 12, so that the marker is on the left and light 4
// is beyond, as on the ring. It stands a little off centre, or a fan would be seen end on.
const YAW_DEG = 24;
const ELEVATION = radians(34);

// A right-handed turn about axis 0, 1 or 2.
function turn(point, axis, degrees) {
  const [i, j] = [(axis + 1) % 3, (axis + 2) % 3];
  const [cos, sin] = [Math.cos(radians(degrees)), Math.sin(radians(degrees))];
  const turned = [...point];
  turned[i] = cos * point[i] - sin * point[j];
  turned[j] = sin * point[i] + cos * point[j];
  return turned;
}

const MOTIONS = {
  slide: ([x, y, z], mm) => [x + mm, y, z],
  sweep: ([x, y, z], mm) => [x, y + mm, z],
  fan: (point, degrees) => turn(point, 0, degrees),
  rock: (point, degrees) => turn(point, 1, degrees),
  rotate: (point, degrees) => turn(point, 2, degrees),
};

export const move = (point, axis, amount) => MOTIONS[axis](point, amount);

export function project(point) {
  const [x, y, z] = turn(point, 2, YAW_DEG);
  return [-x, z * Math.cos(ELEVATION) - y * Math.sin(ELEVATION)];
}

// A level outline at a height above the skin, starting at the marker and running clockwise.
// `squareness` is 2 for an ellipse and more for a rounded rectangle.
export function outline([height, halfX, halfY, squareness = 2], count = 40) {
  const bend = (value) => Math.sign(value) * Math.abs(value) ** (2 / squareness);
  return Array.from({ length: count }, (_, index) => {
    const angle = (2 * Math.PI * index) / count;
    return [halfX * bend(Math.cos(angle)), halfY * bend(Math.sin(angle)), -height];
  });
}

export const line = (points) => `M${points.map((p) => p.map((v) => v.toFixed(2))).join("L")}`;
export const polygon = (points) => `${line(points)}Z`;

// The silhouette of a solid through these projected outlines: the union of each pair's hull.
export function solid(outlines) {
  return outlines.slice(1).map((next, i) => polygon(hull([...outlines[i], ...next]))).join("");
}

// Andrew's monotone chain.
function hull(points) {
  const sorted = [...points].sort((a, b) => a[0] - b[0] || a[1] - b[1]);
  const bends = (a, b, c) => (b[0] - a[0]) * (c[1] - a[1]) > (b[1] - a[1]) * (c[0] - a[0]);
  const chain = (run) => {
    const kept = [];
    for (const point of run) {
      while (kept.length > 1 && !bends(kept.at(-2), kept.at(-1), point)) kept.pop();
      kept.push(point);
    }
    return kept.slice(0, -1);
  };
  return [...chain(sorted), ...chain(sorted.reverse())];
}

// An arrow along projected points, with an open head at the last.
export function arrow(points) {
  const [[x0, y0], [x, y]] = points.slice(-2);
  const heading = Math.atan2(y - y0, x - x0);
  const barb = (angle) => [x - 6 * Math.cos(heading + angle), y - 6 * Math.sin(heading + angle)];
  return line(points) + line([barb(0.6), [x, y], barb(-0.6)]);
}
