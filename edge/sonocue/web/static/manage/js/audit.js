// Who did what, newest first.

import { html } from "../../js/dom.js";
import { api } from "./api.js";
import { action } from "./controls.js";
import { buttons, card, text } from "./parts.js";

const COLUMNS = { number: "No.", action: "What", who: "Who", address: "From", clock: "Box’s clock" };

export async function auditCard() {
  const body = html("tbody");
  const head = html("thead", {}, html("tr", {}, ...Object.values(COLUMNS).map((name) => html("th", { scope: "col" }, name))));
  const line = (entry) => html("tr", {}, ...Object.keys(COLUMNS).map((key) => html("td", {}, String(entry[key] ?? ""))));

  async function refresh() {
    body.replaceChildren(...(await api("GET", "audit")).map(line));
  }

  await refresh();
  return card(
    "Audit log",
    text("Newest first. The box’s clock may be wrong, so go by the numbers."),
    html("div", { className: "log", tabIndex: 0, role: "region", ariaLabel: "Audit log" }, html("table", {}, head, body)),
    buttons(action("Refresh log", refresh)),
  );
}
