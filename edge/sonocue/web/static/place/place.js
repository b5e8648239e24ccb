// Takes the landmarks, and draws the probe where they put it.

import { byId, html, setAttributes, setText, singleTap, svg } from "../js/dom.js";
import { request } from "../js/request.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const picture = byId("picture");
const { side, task, width, height, landmarks, proposed } = await request("GET", "/placement").catch((error) => {
  setText(byId("prompt"), "Not placing. See the terminal.");
  throw error;
});
const history = [proposed]; // the last holds each marked landmark's pixel
let chosen; // the landmark that the next tap marks
let probe;
let cross = [Math.floor(width / 2), Math.floor(height / 2)];

const inside = ([x, y]) => x >= 0 && y >= 0 && x < width && y < height;

// Marks keep their size on the screen, however large the picture is drawn.
const at = ([x, y]) => ({ transform: `translate(${x} ${y}) scale(${1 / picture.getScreenCTM().a})` });

function draw() {
  const marked = history.at(-1);
  const check = ["Check the probe", "The violet dot is its marker. To move a landmark, choose it and mark it again."];
  const mend = ["Check the landmarks", "To move one, choose it and mark it again."];
  const [prompt, hint] = chosen ? [`Mark: ${chosen.title}`, chosen.hint] : probe ? check : mend;
  setText(byId("prompt"), prompt);
  setText(byId("hint"), hint);
  byId("marks").replaceChildren();
  landmarks.forEach((landmark, index) => {
    const button = byId("landmarks").children[index];
    const pixel = marked[landmark.name];
    button.ariaCurrent = landmark === chosen;
    button.lastChild.className = pixel ? "marked" : "";
    setText(button.lastChild, pixel ? "Marked" : "Not marked");
    if (pixel) byId("marks").append(svg("g", at(pixel), svg("circle", { r: 4 }), svg("text", { x: 8, y: -6 }, index + 1)));
  });
  byId("probe").replaceChildren();
  if (probe) {
    byId("probe").append(svg("polygon", { points: probe.outline }), svg("circle", { class: "marker", r: 6, ...at(probe.marker) }));
  }
  setAttributes(byId("cross"), at(cross));
  byId("undo").disabled = history.length === 1;
  byId("accept").disabled = !probe;
}

async function update() {
  const marked = history.at(-1);
  chosen = landmarks.find(({ name }) => !marked[name]);
  probe = null;
  setText(byId("refusal"), "");
  draw();
  if (chosen) return;
  const answer = await request("POST", "/placement/preview", { landmarks: marked }).catch((error) => error);
  if (marked !== history.at(-1)) return; // they have changed since
  if (answer instanceof Error) setText(byId("refusal"), answer.message);
  else probe = answer;
  draw();
}

function mark(pixel) {
  if (!chosen || !inside(pixel)) return;
  cross = pixel;
  history.push({ ...history.at(-1), [chosen.name]: pixel });
  update();
}

function choose(landmark) {
  chosen = landmark;
  cross = history.at(-1)[landmark.name]?.map(Math.round) ?? cross;
  picture.focus();
  draw();
}

picture.onclick = (event) => {
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(picture.getScreenCTM().inverse());
  const pixel = [Math.round(x), Math.round(y)];
  const bounced = event.detail > 1 && Math.hypot(x - cross[0], y - cross[1]) < width / 50;
  if (!bounced) mark(pixel);
};

picture.onkeydown = (event) => {
  if (event.key in ARROWS) {
    const step = Math.ceil(width / 1000) * (event.shiftKey ? 10 : 1);
    const moved = cross.map((value, axis) => value + step * ARROWS[event.key][axis]);
    if (inside(moved)) cross = moved;
    draw();
  } else if (event.key === "Enter" || event.key === " ") {
    if (!event.repeat) mark(cross);
  } else return;
  event.preventDefault();
};

byId("undo").onclick = () => {
  history.pop();
  update();
};

byId("accept").onclick = singleTap(async () => {
  try {
    await request("POST", "/placement/accept", { landmarks: history.at(-1) });
  } catch (error) {
    return setText(byId("refusal"), error.message);
  }
  window.onresize = null;
  byId("work").remove();
  setText(byId("prompt"), "Done. See the terminal for the pose.");
  setText(byId("hint"), "");
});

setText(byId("side"), side);
setText(byId("task"), task);
setAttributes(picture, { viewBox: `-0.5 -0.5 ${width} ${height}` });
setAttributes(byId("photograph"), { href: "/placement/picture.jpg", width, height });
byId("landmarks").append(
  ...landmarks.map((landmark, index) =>
    html("button", { onclick: () => choose(landmark) }, `${index + 1}. ${landmark.title}`, html("small")),
  ),
);
byId("work").hidden = false;
window.onresize = draw;
update();
