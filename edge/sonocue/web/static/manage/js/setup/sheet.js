// The pass/fail sheet, to print on one page and sign. No picture from the scanner is on it.

import { html } from "../../../js/dom.js";
import { longDate, today } from "../../../js/wording.js";
import { api } from "../api.js";
import { action } from "../controls.js";
import { badge, buttons, card, checkRow, div, facts, fingerprintOf, rows, text } from "../parts.js";

function sheet({ name, technician, fingerprint, passed, checks, versions }) {
  const list = rows();
  list.append(...checks.map(checkRow));
  return [
    div("heading", html("h3", {}, "sonocue set-up sheet"), badge(passed ? "pass" : "fail", passed ? "Passed" : "Failed")),
    // The box's clock may be wrong.
    facts({ "Box": name, "Technician": technician, "Date": longDate(today()), "Certificate": fingerprintOf(fingerprint) }),
    list,
    html("small", {}, Object.entries(versions).map((pair) => pair.join(" ")).join(" · ")),
    div("signatures", ...["Scanner and probe", "Signature"].map((words) => text(words))),
    html("small", {}, "For research and training, not a medical device."),
  ];
}

export async function showSheet() {
  const paper = div("paper sheet");
  const refresh = async () => paper.replaceChildren(...sheet(await api("GET", "setup/sheet")));
  await refresh();
  return [card("", buttons(action("Print sheet", () => print(), { className: "primary" }), action("Check again", refresh))), paper];
}
