// Who may use the box: accounts and tablets, the label that leads to it, and the audit log.

import { html } from "../../js/dom.js";
import { capitalise } from "../../js/wording.js";
import { api } from "./api.js";
import { auditCard } from "./audit.js";
import { action, form, menu } from "./controls.js";
import { newPasswordFields, userField } from "./fields.js";
import { buttons, card, columns, div, facts, fingerprintOf, refill, row, rows, text, title } from "./parts.js";
import { tabletsCard } from "./tablets.js";

const ROLES = [["maintainer", "Maintainer"], ["technician", "Technician"]];

async function accountCards(self) {
  const list = rows();

  function accountRow({ id, user, role }) {
    if (user === self) return row(user, `${capitalise(role)} (you)`);
    const question = [`Remove “${user}”?`, "They will be signed out, and cannot sign in again."];
    const remove = () => api("DELETE", `accounts/${id}`).then(refresh);
    return row(user, capitalise(role), action("Remove", remove, { question, ariaLabel: `Remove ${user}` }));
  }

  async function refresh() {
    refill(list, ...(await api("GET", "accounts")).map(accountRow));
  }

  async function add(values, element) {
    await api("POST", "accounts", values);
    element.reset();
    await refresh();
    return `${values.user} can now sign in, and should change that password.`;
  }

  await refresh();
  const hint = "A maintainer updates models. A technician can do everything.";
  const fields = [userField(), menu("Role", "role", ROLES, "maintainer", { hint }), ...newPasswordFields("Password")];
  return [card("Accounts", list), card("New account", form(fields, "Add account", add, { className: "" }))];
}

async function labelCard() {
  const { name, url, cable_url, fingerprint, qr } = await api("GET", "label");
  const label = div(
    "paper box-label",
    html("img", { className: "qr", src: qr, alt: "QR code of the box’s address" }),
    html("h4", {}, name),
    facts({ "Address": url, "By direct cable": cable_url, "Certificate": fingerprintOf(fingerprint) }),
  );
  const advice = text("When a browser warns of an unknown certificate, compare its fingerprint with this one.");
  return card("Label", advice, label, buttons(action("Print label", () => print())));
}

export async function showAccess({ box, signal }) {
  const [accounts, tablets, label, audit] = await Promise.all([accountCards(box.user), tabletsCard(signal), labelCard(), auditCard()]);
  return [title("Access"), columns(div("pile", ...accounts), div("pile", tablets, label)), audit];
}
