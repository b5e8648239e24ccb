// How the box is: safe mode, each check with its fix, versions, the support file and the settings.

import { html, onChange } from "../../js/dom.js";
import { today } from "../../js/wording.js";
import { api, download } from "./api.js";
import { action } from "./controls.js";
import { banner, bullets, buttons, card, checkRow, div, facts, link, refill, rows, statusLine, text, title } from "./parts.js";
import { poll } from "./poll.js";
import { settingsForm } from "./settings.js";
import { trackerCard } from "./tracker.js";

const REST_MS = 1500;

const WAYS_OUT = {
  operator: () => [text("A technician or a maintainer can mend this."), buttons(link("Sign in", "#sign-in"))],
  maintainer: () => [
    text("For a broken model, upload another, roll back or use the built-in one. Anything else needs a technician."),
    buttons(link("Go to Models", "#models")),
  ],
  technician: () => [
    text("For broken settings, check them on this page and press Save settings. For a broken model, upload another, roll back or use the built-in one. For a broken profile, teach or import one."),
    buttons(link("Go to Models", "#models"), link("Go to Set-up", "#setup")),
  ],
};

function safeMode(reasons, role) {
  const meaning = text("The box gives no guidance until this is mended. It then leaves safe mode by itself.");
  return banner("fault", "Safe mode", bullets(...reasons), meaning, ...WAYS_OUT[role]());
}

function summary(checks) {
  const count = (wanted) => checks.filter(({ status }) => status === wanted).length;
  const [failed, warned] = [count("fail"), count("warn")];
  if (failed) return ["fault", `${failed} of ${checks.length} checks ${failed > 1 ? "fail" : "fails"}.`];
  return warned ? ["wait", `No check fails, but ${warned} ${warned > 1 ? "give" : "gives"} a warning.`] : ["good", "Every check passes."];
}

function supportCard() {
  const save = () => download("support", `sonocue-support-${today()}.zip`);
  return card("Support file", text("For whoever helps you with this box. It holds no pictures."), buttons(action("Download support file", save)));
}

export async function showHealth({ box: { role }, signal }) {
  const [alarm, list, versions] = [html("div", { role: "alert" }), rows(), div("")];
  const [state, say] = statusLine();
  const showSafeMode = onChange((reasons) => refill(alarm, reasons.length && safeMode(reasons, role)));
  const showChecks = onChange((checks) => list.replaceChildren(...checks.map(checkRow)));
  const showVersions = onChange((known) => versions.replaceChildren(facts(known)));

  async function refresh() {
    const health = await api("GET", "health");
    showSafeMode(health.safe_mode);
    showChecks(health.checks);
    showVersions(health.versions);
    say(...summary(health.checks));
  }

  // An old pass must not stand for a box that has stopped answering.
  poll(signal, REST_MS, refresh, (error) => {
    showChecks([]);
    say("fault", error.message);
  });

  const side = [
    role === "technician" && card("Settings", await settingsForm(["name", "grabber", "provider"], "Save settings")),
    role === "technician" && (await trackerCard()),
    role !== "operator" && supportCard(),
    card("Versions", versions),
  ];
  return [title("Health"), alarm, div("columns uneven", card("Checks", state, list), div("pile", ...side.filter(Boolean)))];
}
