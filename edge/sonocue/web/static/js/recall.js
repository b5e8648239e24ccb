// Returning to a saved view: its code, then a tick each for the side, the view and the date.

import { byId, setText } from "./dom.js";
import { request } from "./request.js";
import { capitalise, longDate, today } from "./wording.js";

const dialog = byId("recall");
const [codeForm, checkForm] = dialog.querySelectorAll("form");
const ticks = [...checkForm.querySelectorAll("input")];
let found = null;
let visit = 0; // an answer that arrives after the dialog has closed is dropped

export const openRecall = () => dialog.showModal();

function show(saved) {
  found = saved;
  codeForm.reset();
  checkForm.reset();
  codeForm.hidden = Boolean(saved);
  checkForm.hidden = !saved;
  byId("start-return").disabled = true;
  setText(byId("found-side"), saved ? capitalise(saved.side) : "");
  setText(byId("found-view"), saved ? saved.title : "");
  setText(byId("found-date"), saved ? longDate(saved.date) : "");
  for (const error of dialog.querySelectorAll(".error")) setText(error, "");
}

function onSubmit(form, post, then) {
  let waiting = false;
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (waiting) return;
    const asked = visit;
    waiting = true;
    try {
      const answer = await post();
      if (asked === visit) then(answer);
    } catch (error) {
      if (asked === visit) setText(form.querySelector(".error"), error.message);
    }
    waiting = false;
  };
}

async function lookUp() {
  const code = byId("code").value;
  return { ...(await request("POST", "saved/lookup", { code })), code };
}

function startReturn() {
  const { code, side, view, date } = found;
  return request("POST", "saved/return", { code, side, view, date, today: today() });
}

onSubmit(codeForm, lookUp, (saved) => {
  show(saved);
  ticks[0].focus();
});
onSubmit(checkForm, startReturn, () => dialog.close());
checkForm.onchange = () => (byId("start-return").disabled = !ticks.every((tick) => tick.checked));
dialog.onclose = () => {
  visit++;
  show(null);
};
