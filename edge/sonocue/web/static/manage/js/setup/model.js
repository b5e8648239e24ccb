// The technician's choice of whether a simulation-only model may give cues from this scanner.

import { onChange } from "../../../js/dom.js";
import { capitalise } from "../../../js/wording.js";
import { api } from "../api.js";
import { choice, form } from "../controls.js";
import { modelCard } from "../model-card.js";
import { banner, card, statusLine, text } from "../parts.js";
import { RISK, modelName, setAllowed } from "../permission.js";

const CHOICES = [
  ["yes", "Allow it on this scanner. I understand that its cues may be wrong."],
  ["no", "Do not allow it. The box will give no cues from this scanner."],
];

export async function showModel({ known, signal }) {
  known.learn({ models: await api("GET", "models") });
  const { active } = known.models;
  if (!active || active.damaged) return [banner("fault", "The box has no working model", text("Finish set-up, then choose or upload one under Models."))];
  const name = capitalise(modelName(active));
  const about = card("Active model", ...modelCard(active));
  if (!active.simulated) return [banner("good", "There is nothing to allow", text(`${name} was not trained on simulation alone.`)), about];

  const [state, say] = statusLine();
  const show = onChange((allowed) => (allowed ? say("good", `${name} is allowed on this scanner.`) : say("wait", `${name} is not allowed, so it gives no cues.`)));
  known.watch(signal, ({ models }) => show(models.active.allowed));

  async function save({ allow }) {
    known.learn({ models: await setAllowed(active, allow === "yes"), decided: true });
    return "Saved. Any later model needs a choice of its own.";
  }

  const choices = choice("May it give cues from this scanner?", "allow", CHOICES, active.allowed ? "yes" : null);
  choices.className = "stacked";
  return [card("", banner("fault", "Trained on simulation alone", text(RISK)), state, form([choices], "Save choice", save)), about];
}
