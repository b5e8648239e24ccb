// What set-up needs and does. Opening it stops the cues, so it never opens unasked.

import { html } from "../../../js/dom.js";
import { banner, bullets, buttons, card, div, text, title } from "../parts.js";

// `why` is for a set-up that would not open, or has closed under the technician.
export function introduction(start, why) {
  const needs = bullets(
    "The scanner, with its linear probe and carotid preset, and no patient registered",
    "A volunteer or a phantom to scan, and gel",
    "The grabber and the collar, plugged into the box",
    "The operator’s tablet",
  );
  const body = card(
    "You will need",
    needs,
    text("The box gives no cues while set-up is open. What is already set up stays, so you can go straight to any step."),
    buttons(html("button", { className: "primary", onclick: start }, why ? "Open set-up again" : "Start set-up")),
  );
  const trouble = why ? [Object.assign(banner("wait", "Set-up is not open", text(why)), { role: "alert" })] : [];
  return div("narrow", title("Set-up"), ...trouble, body);
}

export const showIntroduction = () => [introduction(() => (location.hash = "#setup/name"))];
