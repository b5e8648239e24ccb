// Updating the model: what is guiding now, the new one beside it, and the way back.

import { html, onChange } from "../../js/dom.js";
import { capitalise } from "../../js/wording.js";
import { api } from "./api.js";
import { action } from "./controls.js";
import { keysCard } from "./keys.js";
import { modelCard } from "./model-card.js";
import { banner, buttons, card, columns, div, refill, statusLine, text, title } from "./parts.js";
import { RISK, modelName, setAllowed } from "./permission.js";
import { poll } from "./poll.js";
import { uploadCard } from "./upload.js";

const REST_MS = 1000;
const NO_CUES = "It was trained on simulation alone, and gives no cues until a technician allows it on this scanner.";

function describe({ active, running, loading, exam_open, pinned }) {
  if (pinned) return ["wait", "This box was started with --bundle, so its model cannot be changed here."];
  if (!active || active.damaged) return ["fault", "The box has no working model. Upload one, or choose one under Roll back."];
  const name = capitalise(modelName(active));
  if (active.id !== running && exam_open) return ["wait", `Waiting for the exam to end. ${name} then takes over by itself.`];
  if (active.id !== running) return loading ? ["wait", `${name} is loading…`] : ["fault", `${name} is not running: see Health.`];
  return active.allowed ? ["good", `${name} is running.`] : ["fault", `${name} is running, but gives no cues until a technician allows it.`];
}

// Activating the active model afresh clears a fall-back's notice, and any count of failed starts.
function againLabel({ running, loading, notice, pinned }) {
  if (pinned || loading) return null;
  return running ? notice && "Keep this model" : "Try it again";
}

export async function showModels(visit) {
  const { box: { role }, signal } = visit;
  const [state, say] = statusLine();
  const [notice, ways, activeBody, stagedBody] = [html("div", { role: "alert" }), div("pile"), div("pile"), div("pile")];
  const staging = card("New model", stagedBody);
  const [uploader, showUploader] = uploadCard(visit, change);
  let changes = 0;

  // An answer to a poll that set out before a change would undo it on the page.
  async function change(answer) {
    const models = await answer;
    changes++;
    show(models);
  }

  async function refresh() {
    const before = changes;
    const models = await api("GET", "models");
    if (changes === before) show(models);
  }

  const activate = ({ id }) => () => change(api("PUT", "models/active", { id }));
  const warning = (model) => !model.allowed && !model.damaged && html("p", { className: "caution" }, NO_CUES);

  function permission(model) {
    if (role !== "technician" || !model.simulated || model.damaged) return [];
    const [label, question] = model.allowed
      ? ["Stop allowing", ["Stop allowing this model?", "It will give no cues from this scanner."]]
      : ["Allow on this scanner", ["Allow this model?", RISK]];
    return [action(label, () => change(setAllowed(model, !model.allowed)), { question })];
  }

  const showNotice = onChange((words) => refill(notice, words && banner("fault", "A model did not start", text(words))));

  const showActive = onChange((model, again) => {
    if (!model) return refill(activeBody, text("The box cannot tell which model is active."));
    const retry = again && !model.damaged ? [action(again, activate(model))] : [];
    refill(activeBody, ...modelCard(model, warning(model), buttons(...retry, ...permission(model))));
  });

  const showStaged = onChange((model) => {
    staging.hidden = !model;
    if (!model) return refill(stagedBody);
    const question = model.allowed ? undefined : ["Activate a model that gives no cues?", `${NO_CUES} Until then, operators will get no guidance.`];
    const discard = () => change(api("DELETE", "models/staged"));
    const offered = buttons(
      action("Activate", activate(model), { className: "primary", question }),
      ...permission(model),
      action("Discard", discard, { question: ["Discard the new model?", "To use it later, upload it again."] }),
    );
    refill(stagedBody, ...modelCard(model, warning(model), offered));
  });

  const showWays = onChange((activeId, previous, demo, pinned) => {
    const back = previous && !previous.damaged && previous;
    const question = ["Use the built-in model?", `It is the demonstration that came with the box. ${demo.allowed ? "" : NO_CUES}`];
    const offered = [
      back && action(`Roll back to ${modelName(back)}`, activate(back), { disabled: pinned }),
      ![activeId, back?.id].includes(demo.id) && action("Use the built-in model", activate(demo), { question, disabled: pinned }),
    ];
    const words = back ? "The model before this one is kept, and takes over between exams." : "There is no earlier model to go back to.";
    refill(ways, text(words), back && warning(back), buttons(...offered.filter(Boolean)));
  });

  function show(models) {
    say(...describe(models));
    showNotice(models.notice);
    showUploader(models);
    showActive(models.active, againLabel(models));
    showStaged(models.staged);
    showWays(models.active?.id, models.previous, models.demo, models.pinned);
  }

  const [keys] = await Promise.all([keysCard(role), refresh()]);
  poll(signal, REST_MS, refresh, (error) => say("fault", error.message));
  return [title("Models"), notice, state, columns(uploader, card("Roll back", ways)), div("columns compared", card("Active model", activeBody), staging), keys];
}
