// The side's views, as buttons that show how each has gone.

import { byId, html, onChange, setAttributes, setText } from "./dom.js";
import { OUTCOMES } from "./wording.js";

const list = byId("views");
const viewsOf = ({ exam, side }) => exam?.results.filter((result) => result.side === side) ?? [];

export const currentView = (reading) => viewsOf(reading).find(({ view }) => view === reading.target);

export function createViews(send) {
  function step({ side, view, title }) {
    const button = html(
      "button",
      { onclick: () => send({ do: "pick", side, view }) },
      html("span", { className: "badge", ariaHidden: "true" }),
      html("span", { className: "title" }, title),
      html("span", { className: "status" }),
    );
    setAttributes(button, { "data-view": view, "data-pausable": "" });
    return html("li", {}, button);
  }

  // Built once a side and then only marked, so that a button never vanishes from under a finger.
  const build = onChange((views) => list.replaceChildren(...views.map(step)));

  return (reading, screen) => {
    const views = viewsOf(reading);
    list.hidden = screen !== "scanning" || Boolean(reading.exam.returning);
    build(views.map(({ side, view, title }) => ({ side, view, title })));
    views.forEach(({ view, outcome }, index) => {
      const item = list.children[index];
      const current = view === reading.target;
      setAttributes(item, { class: outcome });
      if (current) setAttributes(item.firstChild, { "aria-current": "step" });
      else item.firstChild.removeAttribute("aria-current");
      setText(item.querySelector(".badge"), outcome === "reached" ? "" : String(index + 1));
      setText(item.querySelector(".status"), current && outcome !== "reached" ? "Target" : OUTCOMES[outcome]);
    });
  };
}
