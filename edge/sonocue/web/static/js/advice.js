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
