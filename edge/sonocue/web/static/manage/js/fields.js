// Fields that several forms share, with the box's own limits.

import { field } from "./controls.js";

export const nameField = (label, properties) => field(label, "name", { maxLength: 60, ...properties });
export const userField = (properties) => field("User name", "user", { maxLength: 60, autocapitalize: "none", ...properties });
export const passwordField = (label, name) => field(label, name, { type: "password", autocomplete: "current-password" });
export const boxNameField = (value = "") => nameField("Name of the box", { value, hint: "Such as its room or its scanner." });

// Typed twice, since a mistyped password can only be undone at the box's console.
export function newPasswordFields(label) {
  const secret = { type: "password", autocomplete: "new-password", maxLength: 200 };
  const fields = [
    field(label, "password", { ...secret, minLength: 10, hint: "At least 10 characters." }),
    field(`${label} again`, "", secret),
  ];
  const [first, second] = fields.map((one) => one.querySelector("input"));
  first.oninput = second.oninput = () => second.setCustomValidity(first.value === second.value ? "" : "The passwords differ.");
  return fields;
}
