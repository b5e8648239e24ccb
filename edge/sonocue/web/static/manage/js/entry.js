// The ways in: claiming a new box, signing in and pairing a tablet. Also changing one's password.

import { api, keepToken } from "./api.js";
import { field, form } from "./controls.js";
import { boxNameField, nameField, newPasswordFields, passwordField, userField } from "./fields.js";
import { banner, card, code, div, prose, text, title } from "./parts.js";

const CODE = { className: "typed-code", autocapitalize: "characters" };

function page(heading, { box, notice }, ...children) {
  const problem = box.problem && banner("fault", "Nobody can sign in", text(...prose(box.problem)));
  const why = notice && Object.assign(banner("wait", "Signed out", text(notice)), { role: "alert" });
  return [div("narrow", ...[title(heading), problem, why, card("", ...children)].filter(Boolean))];
}

export function showClaim(visit) {
  const fields = [
    field("Secret", "secret", { ...CODE, value: visit.secret.claim ?? "", hint: "It is on the box’s label." }),
    boxNameField(),
    userField({ autocomplete: "username" }),
    ...newPasswordFields("Password"),
  ];
  async function claim(values) {
    keepToken(await api("POST", "claim", values));
    history.replaceState(null, "", "#setup/video");
    visit.show();
  }
  return page("Claim this box", visit, text("Nobody manages this box yet. You will be its first technician."), form(fields, "Claim", claim));
}

export function showSignIn(visit) {
  async function signIn(values) {
    keepToken(await api("POST", "session", values));
    visit.show();
  }
  return page(
    "Sign in",
    visit,
    form([userField({ autocomplete: "username" }), passwordField("Password", "password")], "Sign in", signIn),
    text("Forgotten it? Another technician can replace your account. Failing that, run ", code("sonocue box reset-access"), " at the box’s console."),
  );
}

export function showPair(visit) {
  const fields = [
    field("Pairing code", "code", { ...CODE, value: visit.secret.pair ?? "" }),
    nameField("Name of this tablet", { hint: "So that it can be told apart if it is ever lost." }),
  ];
  async function pair(values) {
    await api("POST", "pair", values);
    location.replace("../");
  }
  const advice = text("A tablet is paired once, to show this box’s guidance. A technician gets the code under Access.");
  return page("Pair this tablet", visit, advice, form(fields, "Pair", pair));
}

export function showPassword(visit) {
  async function change({ old, password }, element) {
    keepToken(await api("PUT", "password", { old, new: password }));
    element.reset();
    return "Your password has been changed.";
  }
  const fields = [passwordField("Current password", "old"), ...newPasswordFields("New password")];
  return page("Your password", visit, form(fields, "Change password", change));
}
