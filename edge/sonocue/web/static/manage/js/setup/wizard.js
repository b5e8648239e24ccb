// The frame round the steps. Set-up is open for as long as this shows, and the address holds the place.

import { html, onChange } from "../../../js/dom.js";
import { api } from "../api.js";
import { banner, buttons, div, link, refill, statusLine, text, title } from "../parts.js";
import { poll } from "../poll.js";
import { introduction } from "./introduction.js";
import { isUnsaved, openSetup } from "./known.js";
import { STEPS } from "./steps.js";

const REST_MS = 500;
const CLOSED = "It was left for 10 minutes, or was ended from another page. What had been saved is kept.";
const LOSS = ["Leave set-up?", "What you have taught the box has not been saved, and will be lost.", "Leave set-up"];

const addressOf = ({ name }) => `#setup/${name}`;

// A controller that also aborts when `outer` does.
function within(outer) {
  const inner = new AbortController();
  if (outer.aborted) inner.abort();
  outer.addEventListener("abort", () => inner.abort(), { signal: inner.signal });
  return inner;
}

function stepLink(step, index) {
  const number = html("span", { className: "number", ariaHidden: true }, String(index + 1));
  return html("a", { href: addressOf(step) }, number, html("span", { className: "name" }, step.label));
}

function onward(index) {
  const [back, next] = [STEPS[index - 1], STEPS[index + 1]];
  const links = [back && link("Back", addressOf(back)), next ? link(`Next: ${next.label}`, addressOf(next)) : link("Finish set-up", "#health")];
  return div("buttons onward", ...links.filter(Boolean));
}

export async function showWizard(visit) {
  const opening = openSetup();
  // Also for someone who leaves while it opens. If the box does not hear this, set-up lapses.
  visit.close = () => opening.then(() => api("DELETE", "setup")).catch(() => {});
  const closed = (why) => {
    visit.close = visit.wouldLose = null;
    return introduction(() => visit.show(), why);
  };
  const known = await opening.catch((error) => error);
  if (known instanceof Error) return [closed(known.message)];
  visit.wouldLose = () => isUnsaved(known) && LOSS;

  const lapse = within(visit.signal);
  const open = lapse.signal;
  const links = STEPS.map(stepLink);
  const page = div("pile step");
  const [state, say] = statusLine();
  const list = html("nav", { className: "steps", ariaLabel: "Steps" }, html("ol", {}, ...links.map((one) => html("li", {}, one))));
  const frame = div("wizard", div("pile", list, state), page);
  let turning;

  async function turn() {
    turning?.abort();
    const { signal } = (turning = within(open));
    const index = Math.max(0, STEPS.findIndex((step) => addressOf(step) === location.hash));
    const heading = title(STEPS[index].title);
    links.forEach((one, place) => (one.ariaCurrent = place === index ? "step" : null));
    page.replaceChildren(div("", html("p", { className: "label" }, `Step ${index + 1} of ${STEPS.length}`), heading));
    heading.focus({ preventScroll: true });
    scrollTo(0, 0);
    const failed = (error) => [banner("fault", "This step cannot be shown", text(error.message), buttons(html("button", { onclick: turn }, "Try again")))];
    const body = await Promise.resolve({ known, signal, open }).then(STEPS[index].draw).catch(failed);
    if (!signal.aborted) page.append(...body, onward(index));
  }

  const showDone = onChange((done) => links.forEach((one, index) => {
    one.classList.toggle("done", done[index]);
    one.ariaLabel = `${STEPS[index].label}${done[index] ? ", done" : ""}`;
  }));
  known.watch(open, () => showDone(STEPS.map((step) => Boolean(step.done(known)))));

  poll(open, REST_MS, () => known.refresh().then(() => say("wait", "No cues while set-up is open.")), (error) => {
    if (error.status !== 409) return say("fault", error.message);
    lapse.abort();
    refill(frame.parentElement ?? frame, closed(CLOSED));
  });
  addEventListener("hashchange", ({ newURL }) => newURL.includes("#setup/") && turn(), { signal: open });
  turn();
  return [frame];
}
