// What frames every screen: the side, the target, what is simulated, and any trouble.

import { byId, setText } from "./dom.js";
import { currentView } from "./views.js";
import { capitalise } from "./wording.js";

export function showHeader(reading) {
  const { side, home_title, simulated, simulated_model, practice, images_per_s, standby } = reading;
  setText(byId("side"), side ? capitalise(side) : "Not chosen");
  setText(byId("target"), currentView(reading)?.title ?? "None");
  setText(byId("home"), home_title);
  setText(byId("rate"), simulated || standby ? "" : `${Math.round(images_per_s)} new images a second`);
  byId("simulated").hidden = !simulated;
  byId("simulated-model").hidden = !simulated_model;
  byId("practice").hidden = !practice;
}

// The screens without guidance still say why the box could not give any.
export function showTrouble({ state, paused, words, reason }) {
  const troubled = byId("live").hidden && (paused || state === "fault");
  byId("trouble").hidden = !troubled;
  setText(byId("trouble-words"), troubled ? words : "");
  setText(byId("trouble-reason"), troubled ? reason : "");
}

export function showCollar({ collar }) {
  byId("collar").hidden = !collar;
  setText(byId("collar-trouble"), collar ?? "");
}

export function showTracking({ tracking }) {
  byId("tracked").hidden = !tracking || Boolean(tracking.trouble);
  setText(byId("tracked"), tracking?.force ? "Tracked, with force" : "Tracked");
  byId("untracked").hidden = !tracking?.trouble;
  setText(byId("untracked-reason"), tracking?.trouble ?? "");
}
