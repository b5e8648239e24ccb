// The last look at every pixel that the profile will keep, and saving it.

import { html, onChange } from "../../../js/dom.js";
import { api } from "../api.js";
import { form, tick } from "../controls.js";
import { banner, bullets, buttons, card, div, link, refill, text } from "../parts.js";

const SAVING_MS = 60000;

const figure = ({ name, png }) => html("figure", {}, html("img", { src: png, alt: "" }), html("figcaption", {}, name));

export function showMarks({ known, signal }) {
  const body = div("pile");

  function confirmation() {
    const promises = [
      tick("At each depth, the crop holds the whole image and nothing else.", { required: true }),
      tick("No mark holds a name, a date, a time or a measurement.", { required: true }),
    ];
    const replacing = known.setup.has_profile ? [text("This replaces the profile that the box has now.")] : [];
    return form([...promises, ...replacing], "Save profile", () => known.store(api("POST", "setup/draft/save", undefined, SAVING_MS)), { waiting: "Saving…" });
  }

  function verdict({ depths, problems, saved }) {
    if (saved || (known.setup.has_profile && !depths.length)) {
      return Object.assign(banner("good", "The profile is saved", text("Go on to try it.")), { role: "status" });
    }
    if (!problems.length) return confirmation();
    return banner("fault", "It cannot be saved yet", bullets(...problems), buttons(link("Go to Depths", "#setup/depths"), link("Go to Freeze and cine", "#setup/modes")));
  }

  const show = onChange((draft) => {
    const advice = text("These patches are the only part of the scanner’s screen that the profile keeps. They go on the box’s disk, and with any export.");
    refill(body, ...(draft.marks.length ? [advice, div("marks", ...draft.marks.map(figure))] : []), verdict(draft));
  });
  known.watch(signal, ({ draft }) => show(draft));
  return [card("", body)];
}
