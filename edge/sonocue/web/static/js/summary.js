// The summary: how each view went, saving one, the downloads, and the ways on.

import { ask, tell } from "./dialogs.js";
import { byId, html, onChange, setAttributes, singleTap } from "./dom.js";
import { request } from "./request.js";
import { OUTCOMES, capitalise, longDate, viewName } from "./wording.js";

function thumbnail(src, name) {
  if (!src) return html("button", { className: "thumbnail", disabled: true }, "No picture");
  const onclick = () => tell(name, html("img", { src, alt: name }));
  return html("button", { className: "thumbnail", onclick }, html("img", { src, alt: `Enlarge ${name}` }));
}

function card(className, picture, title, ...rest) {
  return html("li", { className: `card panel ${className}` }, picture, html("h4", {}, title), ...rest);
}

function savedCard(saved) {
  const when = `Saved ${longDate(saved.date)}`;
  return card("", thumbnail(saved.picture, `${viewName(saved)} · ${when}`), saved.title, html("p", {}, when));
}

function effort({ time_s, tries }) {
  return [time_s !== null && `${Math.round(time_s)} s`, tries > 1 && `${tries} tries`].filter(Boolean).join(", ");
}

function tellCode(result, code, date) {
  tell(
    "View saved",
    html("p", {}, viewName(result), date ? `\n${longDate(date)}` : ""),
    html("p", { className: "code" }, code),
    html("p", {}, "Write this code in the patient’s notes, with the side, view and date. The list of saved views never shows it."),
  );
}

export function createSummary(send) {
  let examId;

  async function save(result) {
    const { side, view } = result;
    const exam = examId;
    try {
      const { code } = result.code ? result : await request("POST", "saved", { exam, side, view });
      // A return asks for the exam's date, which may not be today. The code matters more.
      const summary = await request("GET", `exam/${exam}/summary.json`).catch(() => null);
      if (exam === examId) tellCode(result, code, summary?.date);
    } catch (error) {
      if (exam === examId) tell("View not saved", html("p", { className: "error" }, error.message));
    }
  }

  function saveButton(result) {
    const { code } = result;
    const onclick = singleTap(() => save(result));
    if (!code) return html("button", { onclick }, "Save view");
    return html("button", { onclick, className: "code", ariaLabel: `Saved as ${code}` }, code);
  }

  function resultCard(result) {
    const { side, view, title, outcome, picture } = result;
    const again = html("button", { onclick: singleTap(() => send({ do: "pick", side, view })) }, "Scan again");
    setAttributes(again, { "data-pausable": "" });
    const status = html("p", {}, html("span", { className: "outcome" }, OUTCOMES[outcome]), html("br"), effort(result));
    const buttons = picture ? [saveButton(result), again] : [again];
    const item = card(outcome, thumbnail(picture, viewName(result)), title, status, ...buttons);
    Object.assign(item.dataset, { side, view });
    return item;
  }

  function sideSection(results, returning) {
    const reached = results.filter(({ outcome }) => outcome === "reached").length;
    const tally = html("span", {}, returning ? "Return to a saved view" : `${reached} of ${results.length} views reached`);
    const cards = [...results.map(resultCard), ...(returning ? [savedCard(returning)] : [])];
    return html("section", {}, html("h3", {}, `${capitalise(results[0].side)} side `, tally), html("ul", {}, ...cards));
  }

  const draw = onChange((exam, sides) => {
    const scanned = [...new Set(exam?.results.map(({ side }) => side))];
    const section = (side) => sideSection(exam.results.filter((result) => result.side === side), exam.returning);
    byId("results").replaceChildren(...scanned.map(section));
    for (const link of document.querySelectorAll("[data-file]")) {
      if (exam) link.href = `exam/${exam.id}/${link.dataset.file}`;
      else link.removeAttribute("href");
    }
    const last = Boolean(exam?.returning) || scanned.length >= sides.length;
    byId("other-side").hidden = last;
    byId("dismiss").classList.toggle("primary", last);
  });

  byId("dismiss").onclick = singleTap(() => {
    const text = "Pictures that you have not saved or downloaded will be lost.";
    ask("Dismiss this exam?", text, "Dismiss exam", () => send({ do: "dismiss" }));
  });

  return ({ exam, sides }, screen) => {
    examId = exam?.id;
    draw(screen === "summary" ? exam : null, sides);
  };
}
