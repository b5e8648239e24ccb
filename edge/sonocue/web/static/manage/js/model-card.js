// One model: which it is, who signed it, what may be done with it, and its card.

import { html } from "../../js/dom.js";
import { capitalise } from "../../js/wording.js";
import { code, div, strong, text } from "./parts.js";
import { modelName } from "./permission.js";

function cardText(model) {
  // The one place where markup goes in as markup. The box has sanitised it.
  const article = html("article", { className: "model-card", tabIndex: 0, ariaLabel: `Card of ${modelName(model)}`, innerHTML: model.card_html });
  for (const heading of article.querySelectorAll("h1, h2, h3")) heading.ariaLevel = Number(heading.tagName[1]) + 3;
  return article;
}

export function modelCard(model, warning, controls) {
  const origin = model.key_id ? text("Signed with key ", code(model.key_id)) : text(model.damaged ? "" : "Came with the software");
  const head = [div("about", strong(capitalise(modelName(model))), origin), warning, controls];
  return [div("pile", ...head.filter(Boolean)), model.damaged ? text("Its files are damaged.") : cardText(model)];
}
