// The ways in: an exam, a return, the saved views and practice.

import { ask } from "./dialogs.js";
import { byId, singleTap } from "./dom.js";
import { openRecall } from "./recall.js";
import { openSaved } from "./saved.js";
import { today } from "./wording.js";

export function createStart(send) {
  let examOpen = false;

  function endPractice() {
    const end = () => send({ do: "practice", on: false });
    if (examOpen) ask("End practice?", "The practice exam will be lost.", "End practice", end);
    else end();
  }

  byId("begin").onclick = singleTap(() => send({ do: "begin", date: today() }));
  byId("open-recall").onclick = openRecall;
  byId("open-saved").onclick = openSaved;
  byId("practise").onclick = () => send({ do: "practice", on: true });
  byId("end-practice").onclick = endPractice;

  return ({ exam, can_return, can_practise, standby, managed }) => {
    examOpen = Boolean(exam);
    for (const id of ["begin", "open-saved", "practise"]) byId(id).disabled = Boolean(standby);
    byId("open-recall").disabled = Boolean(standby) || !can_return;
    byId("no-return").hidden = Boolean(standby) || can_return;
    byId("practise").hidden = !can_practise;
    byId("manage").hidden = !managed;
  };
}
