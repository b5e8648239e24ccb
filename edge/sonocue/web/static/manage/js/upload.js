// Sends a model to the box, with progress, and waits while the box checks it.

import { html, setText } from "../../js/dom.js";
import { upload } from "./api.js";
import { clearOutcome, fileAction } from "./controls.js";
import { buttons, card, div, text } from "./parts.js";

const LOSS = ["Leave during the upload?", "It may be cut short, and you will not see why if it is refused.", "Leave"];

const megabytes = (bytes) => `${(bytes / 1e6).toFixed(1)} MB`;

// Gives the card, and the function that shows it what the box last said.
export function uploadCard(visit, change) {
  const bar = html("progress", { ariaLabel: "Upload" });
  const phase = html("p", { role: "status" });
  const progress = Object.assign(div("pile", bar, phase), { hidden: true });
  const elsewhere = text();
  let limitBytes, wasStaged;

  function showProgress(file, share) {
    if (share < 1) bar.value = share;
    else bar.removeAttribute("value"); // the box cannot say how far its checks have got
    setText(phase, share < 1 ? `Sending ${file.name} (${megabytes(file.size)})…` : "Checking its signature and running its self-test. This can take a minute…");
  }

  async function send(file) {
    // A browser may report a refusal that comes in the middle of an upload as a lost connection.
    if (file.size > limitBytes) throw new Error(`${file.name} is ${megabytes(file.size)}, and a model may be at most ${megabytes(limitBytes)}: check the file.`);
    const stay = (event) => event.preventDefault();
    addEventListener("beforeunload", stay);
    progress.hidden = false;
    showProgress(file, 0);
    try {
      await change(upload("models/staged", file, (share) => showProgress(file, share)));
      return `${file.name} passed every check.`;
    } catch (error) {
      throw error.status ? new Error(`${file.name} was refused. ${error.message}`) : error;
    } finally {
      progress.hidden = true;
      removeEventListener("beforeunload", stay);
    }
  }

  visit.wouldLose = () => !progress.hidden && LOSS;
  const chooser = fileAction("Upload a model", send);

  function show({ limit_bytes, pinned, receiving, staged }) {
    if (wasStaged && !staged) clearOutcome(chooser);
    [limitBytes, wasStaged] = [limit_bytes, Boolean(staged)];
    const busy = receiving && progress.hidden && !staged;
    chooser.firstChild.disabled = pinned;
    setText(elsewhere, busy ? "The box is receiving or checking another upload." : "");
  }

  const advice = text("Choose a signed .sonocue file. The active model keeps guiding until you activate the new one.");
  return [card("Update", advice, buttons(chooser), progress, elsewhere), show];
}
