// Shows how the recording is going, and takes the expert's marks.

import { byId, html, onChange, setText, singleTap } from "../js/dom.js";
import { request } from "../js/request.js";

const POLL_MS = 250;
let stopped = false;

async function ask(what, body) {
  try {
    await request("POST", `/recording/${what}`, body);
    setText(byId("refusal"), "");
    stopped ||= what === "stop";
  } catch (error) {
    setText(byId("refusal"), error.message);
  }
}

const drawSources = onChange((troubles) => {
  const line = ([name, trouble]) =>
    html("li", { className: trouble ? "troubled" : "" }, html("strong", {}, name), trouble ?? "Recording");
  byId("sources").replaceChildren(...Object.entries(troubles).map(line));
});

// The buttons are made once, so that none is replaced between a press and its release.
const makeButtons = onChange((views) => {
  const button = ([view, title]) =>
    html("button", { onclick: singleTap(() => ask("marks", { view })) }, title, html("small"));
  byId("marks").replaceChildren(...views.map(button));
});

function draw(now) {
  setText(byId("subject"), now.subject);
  setText(byId("side"), now.side);
  setText(byId("frames"), now.frames.toLocaleString("en-GB"));
  const weighing = `Fan and rock the probe slowly in the air: ${Math.ceil(now.weighing_s)} s`;
  setText(byId("prompt"), now.weighing_s ? weighing : "Hold a view still, then mark it");
  drawSources(now.troubles);
  makeButtons(now.views.map(({ name, title }) => [name, title]));
  now.views.forEach(({ name, marks }, index) => {
    const button = byId("marks").children[index];
    button.ariaCurrent = name === now.chosen;
    button.lastChild.className = marks ? "marked" : "";
    setText(button.lastChild, marks ? `${marks} mark${marks > 1 ? "s" : ""}` : "Not marked");
  });
  byId("filming").hidden = !now.camera;
  byId("weigh").hidden = !now.force;
  byId("undo").disabled = !now.views.some(({ marks }) => marks);
}

async function poll() {
  const now = await request("GET", "/recording", undefined, { patienceMs: 2000 }).catch(() => null);
  const live = Boolean(now) && !stopped;
  byId("controls").disabled = byId("sources").hidden = !live;
  if (live) draw(now);
  else setText(byId("prompt"), `${stopped ? "Stopped" : "Not recording"}. See the terminal for the result.`);
  if (!stopped) setTimeout(poll, POLL_MS);
}

for (const what of ["undo", "weigh", "stop"]) byId(what).onclick = singleTap(() => ask(what));
poll();
