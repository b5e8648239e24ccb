// The words: the move and its size, or the state and its reason.

import { byId, setAttributes, setText } from "./dom.js";

const SIZES = { 1: "Small move", 2: "Medium move", 3: "Large move" };

export function showAdvice({ state, cue, words, reason }) {
  setAttributes(document.body, { "data-state": state, "data-axis": cue?.axis ?? "" });
  setText(byId("words"), words);
  setText(byId("reason"), reason);
  byId("size").hidden = !cue;
  setAttributes(byId("size"), { "data-size": cue?.size ?? "" });
  setText(byId("size-words"), SIZES[cue?.size] ?? "");
}

// Where the advice stands in the lesson or the exam.
export function showContext({ lesson, exam, home_title }) {
  setText(byId("step"), lesson ? `Lesson · step ${lesson.step} of ${lesson.steps}` : "");
  byId("detour").hidden = !(exam?.going_home && exam.stage === "scanning");
  setText(byId("detour"), `First, back to ${home_title}`);
  byId("guidance").classList.toggle("problem", Boolean(exam?.problem));
}
