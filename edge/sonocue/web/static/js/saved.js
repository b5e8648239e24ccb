// The list of saved views, and deleting one.

import { ask } from "./dialogs.js";
import { byId, html, setText } from "./dom.js";
import { request } from "./request.js";
import { longDate, viewName } from "./wording.js";

const PAGE = 50;

const dialog = byId("saved");
const filter = byId("filter");
let rows = [];
let shown = PAGE;

function describe(saved) {
  const name = saved.damaged ? "Damaged file" : viewName(saved);
  const when = saved.damaged ? saved.problem : longDate(saved.date);
  const { id, hint } = saved;
  const words = `${name} ${when} ${saved.date ?? ""} ${hint}`.toLowerCase().split(/[\s,.·]+/);
  return { id, name, when, hint, words };
}

function item(row) {
  const { name, when, hint } = row;
  const text = `${name}\n${when}\nCode ${hint}\n\nThis cannot be undone.`;
  const onclick = () => ask("Delete this saved view?", text, "Delete view", () => remove(row));
  return html(
    "li",
    {},
    html("span", { className: "code" }, hint),
    html("p", {}, html("strong", {}, name), when),
    html("button", { onclick, ariaLabel: `Delete ${name}, ${when}` }, "Delete"),
  );
}

function count(matching) {
  if (!rows.length) return "No saved views. Save one from an exam’s summary.";
  if (!matching) return "No saved view matches.";
  if (matching > shown) return `Newest ${shown} of ${matching.toLocaleString("en-GB")}`;
  return matching === 1 ? "1 saved view" : `${matching} saved views`;
}

function draw() {
  const terms = filter.value.toLowerCase().split(/[\s,.]+/);
  const matching = rows.filter(({ words }) => terms.every((term) => words.some((word) => word.startsWith(term))));
  filter.hidden = !rows.length;
  byId("more").hidden = matching.length <= shown;
  byId("saved-list").replaceChildren(...matching.slice(0, shown).map(item));
  setText(byId("saved-count"), count(matching.length));
}

async function attempt(work) {
  setText(byId("saved-error"), "");
  try {
    await work();
    if (dialog.open) draw();
  } catch (error) {
    if (dialog.open) setText(byId("saved-error"), error.message);
  }
}

function remove(row) {
  attempt(async () => {
    await request("DELETE", `saved/${encodeURIComponent(row.id)}`);
    rows = rows.filter((other) => other !== row);
    byId("saved-title").focus(); // the button that had it is about to go
  });
}

export async function openSaved() {
  dialog.showModal();
  setText(byId("saved-count"), "Loading…");
  await attempt(async () => (rows = (await request("GET", "saved")).map(describe)));
  if (byId("saved-error").textContent) setText(byId("saved-count"), "");
}

filter.oninput = () => {
  shown = PAGE;
  draw();
  byId("saved-list").scrollTop = 0;
};
byId("more").onclick = () => {
  shown += PAGE;
  draw();
  byId("saved-list").children[shown - PAGE].scrollIntoView();
};
dialog.onclose = () => {
  rows = [];
  shown = PAGE;
  filter.value = "";
  draw();
};
