// Buttons and forms that ask something of the box, and say in their card how it went.

import { ask } from "../../js/dialogs.js";
import { html, setText } from "../../js/dom.js";
import { buttons, div } from "./parts.js";

let hints = 0;

// Runs one piece of work at a time in a card. The words that it returns or throws are shown.
export async function attempt(control, work, waiting = "") {
  const card = control.closest(".card");
  if (!card || card.classList.contains("busy")) return;
  const outcome = card.querySelector(":scope > .outcome");
  const say = (tone, words) => {
    outcome.dataset.tone = tone;
    setText(outcome, typeof words === "string" ? words : "");
    if (outcome.textContent) outcome.scrollIntoView({ block: "nearest" });
  };
  card.classList.add("busy"); // `disabled` would throw the focus away
  say("wait", waiting);
  try {
    say("good", await work());
  } catch (error) {
    say("fault", error.message);
  } finally {
    card.classList.remove("busy");
  }
}

// For when what a card last said no longer holds.
export function clearOutcome(control) {
  control.closest(".card:not(.busy)")?.querySelector(":scope > .outcome").replaceChildren();
}

// With a `question`, which is a title and a text, it asks first.
export function action(label, work, { question, waiting, ...properties } = {}) {
  const button = html("button", { type: "button", ...properties }, label);
  button.onclick = () => {
    const card = button.closest(".card"); // the button may be redrawn while the question is up
    const act = () => attempt(card, work, waiting);
    if (question) ask(...question, label, act);
    else act();
  };
  return button;
}

export function fileAction(label, work, { accept = "", ...properties } = {}) {
  const input = html("input", { type: "file", accept, hidden: true });
  input.onchange = () => {
    const [file] = input.files;
    input.value = ""; // so that the same file can be tried again
    if (file) attempt(input, () => work(file));
  };
  return div("", html("button", { type: "button", onclick: () => input.click(), ...properties }, label), input);
}

// `work` is given the fields' values by name, and the form.
export function form(fields, label, work, { waiting, className = "primary" } = {}) {
  const element = html("form", {}, ...fields, buttons(html("button", { className }, label)));
  element.onsubmit = (event) => {
    event.preventDefault();
    attempt(element, () => work(Object.fromEntries(new FormData(element)), element), waiting);
  };
  return element;
}

function labelled(label, control, hint) {
  const field = div("field", html("label", {}, html("span", {}, label), control));
  if (!hint) return field;
  const id = `hint-${++hints}`;
  control.setAttribute("aria-describedby", id);
  field.append(html("small", { id }, hint));
  return field;
}

export function field(label, name, { hint, ...properties } = {}) {
  const defaults = { required: true, autocomplete: "off", spellcheck: false };
  return labelled(label, html("input", { name, ...defaults, ...properties }), hint);
}

// `options` are pairs of a value and its words.
export function menu(label, name, options, chosen, { hint, ...properties } = {}) {
  const items = options.map(([value, words]) => html("option", { value, selected: value === chosen }, words));
  return labelled(label, html("select", { name, ariaLabel: label, ...properties }, ...items), hint);
}

export function tick(words, properties) {
  return html("label", { className: "tick" }, html("input", { type: "checkbox", ...properties }), html("span", {}, words));
}

export function choice(legend, name, options, chosen) {
  const radio = ([value, words]) => tick(words, { type: "radio", name, value, required: true, checked: value === chosen });
  return html("fieldset", {}, html("legend", {}, legend), ...options.map(radio));
}
