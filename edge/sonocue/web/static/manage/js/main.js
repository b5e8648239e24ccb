// Shows the view that the address names, if the visitor's role may use it.
//
// A view is an async function that gives its elements. It is handed a `visit`, whose `signal` aborts
// when it is left, and on which it may set `wouldLose` and `close`.

import { ask, closeDialogs } from "../../js/dialogs.js";
import { byId, html } from "../../js/dom.js";
import { api, forgetToken, hasToken } from "./api.js";
import { showHeader } from "./header.js";
import { banner, buttons, text } from "./parts.js";
import { chooseView, isStaff, nameInAddress, takeSecret } from "./routes.js";

const IDLE_MS = 30 * 60 * 1000;

const main = document.querySelector("main");
let current = { leaving: new AbortController() };
let idle;

async function closeView() {
  const { leaving, close } = current;
  current = { leaving: new AbortController() };
  leaving.abort();
  closeDialogs();
  main.replaceChildren();
  await close?.();
}

async function show(notice) {
  const secret = takeSecret();
  const closed = closeView();
  const visit = Object.assign(current, { signal: current.leaving.signal, name: nameInAddress(), secret, notice, show });
  try {
    await closed;
    const box = await api("GET", "box");
    if (visit.signal.aborted) return;
    if (hasToken() && !isStaff(box)) return endSession();
    const view = chooseView(box);
    showHeader(box, view);
    const elements = await view.draw(Object.assign(visit, { box }));
    if (!visit.signal.aborted) main.replaceChildren(...elements.filter(Boolean));
  } catch (error) {
    if (visit.signal.aborted) return;
    const retry = html("button", { onclick: () => show() }, "Try again");
    main.replaceChildren(banner("fault", "This cannot be shown", text(error.message), buttons(retry)));
  }
  if (!visit.signal.aborted) (main.querySelector("h2") ?? main).focus({ preventScroll: true });
}

function endSession() {
  forgetToken();
  current.close = null; // it could only be refused
  show("Your session has ended: it timed out, the box restarted or the account changed. Sign in again.");
}

async function signOut(why) {
  await api("DELETE", "session").catch(() => {}); // without its token, the session is of no use to anyone
  forgetToken();
  history.replaceState(null, "", "#sign-in");
  show(why);
}

function leave(go) {
  const loss = current.wouldLose?.();
  const act = () => closeView().then(() => go());
  if (loss) ask(...loss, act);
  else act();
}

addEventListener("hashchange", ({ oldURL, newURL }) => {
  if (nameInAddress() === "wizard" && current.name === "wizard" && current.close) return; // it turns its own pages
  if (!current.wouldLose?.()) return show();
  history.replaceState(null, "", oldURL);
  leave(() => (location.href = newURL));
});
addEventListener("sessionended", endSession);
addEventListener("pageshow", () => show()); // also on coming back to a page that the browser kept

byId("to-operator").onclick = (event) => {
  event.preventDefault();
  leave(() => location.assign("../"));
};
byId("sign-out").onclick = () => leave(signOut);

// Polling would keep a session, and a set-up, open for ever on a page that nobody is at.
function restartIdleTimer() {
  clearTimeout(idle);
  idle = setTimeout(() => hasToken() && closeView().then(() => signOut("This page was left alone for 30 minutes.")), IDLE_MS);
}
for (const event of ["pageshow", "pointerdown", "keydown"]) addEventListener(event, restartIdleTimer);
