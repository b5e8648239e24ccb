// Which view an address means, and who may see it.

import { showAccess } from "./access.js";
import { showClaim, showPair, showPassword, showSignIn } from "./entry.js";
import { showHealth } from "./health.js";
import { showModels } from "./models.js";
import { showIntroduction } from "./setup/introduction.js";
import { showWizard } from "./setup/wizard.js";

const STAFF = ["maintainer", "technician"];
const VISITORS = [null, "operator"];
const CLAIM = { title: "Claim", draw: showClaim };

// The first that a role may see is its home. `tab` names the tab that a view lies under.
const VIEWS = [
  { name: "sign-in", title: "Sign in", roles: VISITORS, draw: showSignIn },
  { name: "health", title: "Health", roles: ["operator", ...STAFF], draw: showHealth },
  { name: "setup", title: "Set-up", roles: ["technician"], draw: showIntroduction },
  { name: "wizard", title: "Set-up", roles: ["technician"], draw: showWizard, tab: "setup" },
  { name: "models", title: "Models", roles: STAFF, draw: showModels },
  { name: "access", title: "Access", roles: ["technician"], draw: showAccess },
  { name: "password", title: "Password", roles: STAFF, draw: showPassword },
  { name: "pair", title: "Pair", roles: [...VISITORS, ...STAFF], draw: showPair, tab: "pair" },
];

const viewsFor = ({ role }) => VIEWS.filter(({ roles }) => roles.includes(role));

export const isStaff = ({ role }) => STAFF.includes(role);
export const nameInAddress = () => (location.hash.startsWith("#setup/") ? "wizard" : location.hash.slice(1));

export function tabsFor(box) {
  const offered = ({ name, tab }) => !tab || (name === "pair" && !box.role);
  return box.claimed ? viewsFor(box).filter(offered) : [];
}

export function chooseView(box) {
  const views = viewsFor(box);
  return box.claimed ? (views.find(({ name }) => name === nameInAddress()) ?? views[0]) : CLAIM;
}

// A QR code's secret must not stay in the address bar, a bookmark or the tab's history.
export function takeSecret() {
  const [[name, secret] = []] = new URLSearchParams(location.hash.slice(1));
  if (!secret) return {};
  history.replaceState(null, "", `#${name}`);
  return { [name]: secret };
}
