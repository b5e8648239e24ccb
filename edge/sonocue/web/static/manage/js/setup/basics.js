// The first two steps: the box's name, and its video.

import { card, statusLine, text } from "../parts.js";
import { settingsForm } from "../settings.js";
import { liveScreen } from "./screen.js";

export async function showName() {
  return [card("", text("It is shown on this page, on the label and on the pass/fail sheet."), await settingsForm(["name"], "Save name"))];
}

export async function showVideo({ known, signal }) {
  const [state, say] = statusLine();
  known.watch(signal, ({ setup: { video } }) => {
    if (video.trouble) say("fault", video.mode ? `${video.trouble} (${video.mode})` : video.trouble);
    else say(video.mode ? "good" : "wait", video.mode ? `Video: ${video.mode}` : "Waiting for video…");
  });
  const advice = text("This must be the scanner’s whole screen, sharp and moving. Make sure that no patient is registered.");
  return [card("", advice, state, liveScreen(signal).element), card("", await settingsForm(["grabber"], "Use this grabber", { className: "" }))];
}
