// The first two steps: the box's name, and its video.

import { api } from "../api.js";
import { card, div, refill, statusLine, text } from "../parts.js";
import { poll } from "../poll.js";
import { settingsForm } from "../settings.js";
import { liveScreen } from "./screen.js";

const REST_MS = 2000;

export async function showName() {
  return [card("", text("It is shown on this page, on the label and on the pass/fail sheet."), await settingsForm(["name"], "Save name"))];
}

// It is drawn afresh when a grabber is plugged in or pulled out.
async function grabberCard(signal) {
  const holder = div("");
  let listed;
  async function refresh() {
    const found = JSON.stringify(await api("GET", "grabbers"));
    if (found !== listed) refill(holder, await settingsForm(["grabber"], "Use this grabber", { className: "" }));
    listed = found;
  }
  await refresh();
  poll(signal, REST_MS, refresh, () => {}); // the list stands until the box answers again
  return card("", holder);
}

export async function showVideo({ known, signal }) {
  const [state, say] = statusLine();
  known.watch(signal, ({ setup: { video } }) => {
    if (video.trouble) say("fault", video.mode ? `${video.trouble} (${video.mode})` : video.trouble);
    else say(video.mode ? "good" : "wait", video.mode ? `Video: ${video.mode}` : "Waiting for video…");
  });
  const advice = text("This must be the scanner’s whole screen, sharp and moving. Make sure that no patient is registered.");
  return [card("", advice, state, liveScreen(signal).element), await grabberCard(signal)];
}
