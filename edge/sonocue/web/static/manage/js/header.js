// The box's name, who is signed in, and the tabs that they may use.

import { byId, html, setText } from "../../js/dom.js";
import { capitalise } from "../../js/wording.js";
import { strong } from "./parts.js";
import { isStaff, tabsFor } from "./routes.js";

export function showHeader(box, view) {
  const tab = ({ name, title }) => html("a", { href: `#${name}`, ariaCurrent: name === (view.tab ?? view.name) ? "page" : null }, title);
  document.title = `${view.title} · sonocue`;
  setText(byId("box-name"), box.name || "sonocue");
  byId("who").replaceChildren(...(isStaff(box) ? [strong(box.user), capitalise(box.role)] : []));
  byId("sign-out").hidden = !isStaff(box);
  byId("to-operator").hidden = !box.role;
  byId("tabs").replaceChildren(...tabsFor(box).map(tab));
}
