// Dialogs: the only state that one open page does not share with another.

import { byId, html, setText, singleTap } from "./dom.js";

const message = byId("message");
const offline = byId("offline");

for (const button of document.querySelectorAll("[data-close]")) {
  button.onclick = () => button.closest("dialog").close();
}

message.addEventListener("close", () => {
  if (message.open) return; // the next message is already up
  for (const part of message.children) part.replaceChildren();
});

function show(title, body, buttons) {
  setText(byId("message-title"), title);
  byId("message-body").replaceChildren(...body);
  byId("message-buttons").replaceChildren(...buttons);
  message.showModal();
}

function answer(label, className, act) {
  const onclick = singleTap(() => {
    message.close();
    act?.();
  });
  return html("button", { className, onclick }, label);
}

export const tell = (title, ...body) => show(title, body, [answer("Close", "primary")]);

// Cancel comes first and so has the focus: a stray Enter loses nothing.
export function ask(title, text, verb, act) {
  show(title, [html("p", {}, text)], [answer("Cancel", ""), answer(verb, "primary", act)]);
}

export function closeDialogs() {
  for (const dialog of document.querySelectorAll("dialog[open]")) dialog.close();
}

// Being modal, it makes the page and any dialog under it inert, and gives the focus back after.
export function showOffline(lost) {
  offline.onclose = lost ? () => offline.showModal() : null; // not every browser knows `closedby`
  if (lost) offline.showModal();
  else offline.close();
}
