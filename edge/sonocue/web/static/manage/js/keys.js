// The keys whose signatures the box trusts. Only a technician changes them.

import { api } from "./api.js";
import { action, field, form } from "./controls.js";
import { nameField } from "./fields.js";
import { card, code, columns, div, refill, row, rows, text } from "./parts.js";

const MOST_BYTES = 900; // a public key is one short line

export async function keysCard(role) {
  const list = rows();
  const technician = role === "technician";

  function revoker({ id, name }) {
    const question = [`Revoke the key “${name}”?`, "Models signed with it can no longer be uploaded or activated."];
    return action("Revoke", () => api("DELETE", `keys/${id}`).then(refresh), { question, ariaLabel: `Revoke ${name}` });
  }

  async function refresh() {
    const shown = (await api("GET", "keys")).map((key) => row(key.name, code(key.id), ...(technician ? [revoker(key)] : [])));
    refill(list, ...shown, !shown.length && row("No key is enrolled", "Every upload is refused until a technician enrols one."));
  }

  async function enrol({ name, file }, element) {
    if (file.size > MOST_BYTES) throw new Error(`${file.name} is too large to be a public key: choose the .pub file.`);
    const key = await file.text();
    if (/PRIVATE/.test(key)) throw new Error(`${file.name} is a private key, and was not sent: choose the .pub file.`);
    const { id } = await api("POST", "keys", { name, key });
    element.reset();
    await refresh();
    return `Enrolled. Check with its owner that their key’s id is ${id}.`;
  }

  await refresh();
  const known = div("pile", text("The box takes only models that are signed with one of these."), list);
  const fields = [nameField("Whose key it is"), field("Public key (.pub file)", "file", { type: "file" })];
  return card("Signing keys", technician ? columns(known, form(fields, "Enrol key", enrol, { className: "" })) : known);
}
