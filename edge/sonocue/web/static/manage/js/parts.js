// The pieces that every view is built from.

import { html, setText } from "../../js/dom.js";

const BADGES = { pass: "Pass", warn: "Warning", fail: "Fail" };

export const div = (className, ...children) => html("div", { className }, ...children);
export const text = (...children) => html("p", {}, ...children);
export const strong = (words) => html("strong", {}, words);
export const code = (words) => html("code", {}, words);
export const fingerprintOf = (hex) => code(hex.replace(/.{4}(?!$)/g, "$& "));
// The box puts commands between backticks.
export const prose = (words) => words.split("`").map((part, index) => (index % 2 ? code(part) : part));
export const title = (words) => html("h2", { tabIndex: -1 }, words);
export const buttons = (...children) => div("buttons", ...children);
export const columns = (...children) => div("columns", ...children);
export const link = (words, href) => html("a", { className: "button", href }, words);
export const bullets = (...items) => html("ul", { className: "bullets" }, ...items.map((item) => html("li", {}, ...prose(item))));
export const badge = (status, words = BADGES[status]) => html("span", { className: `badge ${status}` }, words);
export const verdictBadge = (passed) => (passed === null ? badge("", "Not tried") : badge(passed ? "pass" : "fail"));
export const rows = () => html("ul", { className: "rows" });

// A panel that ends with a place for the outcome of whatever is pressed in it.
export function card(heading, ...children) {
  const outcome = html("p", { className: "outcome", role: "status" });
  return html("section", { className: "panel card" }, ...(heading ? [html("h3", {}, heading)] : []), ...children, outcome);
}

// The tones are the collar's: "fault" is yellow, "wait" blue and "good" green.
export const banner = (tone, heading, ...children) => div(`banner ${tone}`, html("h3", {}, heading), ...children);

export function row(name, detail, ...controls) {
  return html("li", {}, div("about", strong(name), ...(detail ? [text(detail)] : [])), ...controls);
}

export function facts(pairs) {
  const shown = Object.entries(pairs).map(([name, value]) => div("", html("dt", {}, name), html("dd", {}, value)));
  return html("dl", { className: "facts" }, ...shown);
}

export function checkRow({ title: name, status, value, fix }) {
  const advice = fix ? [html("p", { className: "fix" }, ...prose(fix))] : [];
  return html("li", { className: "verdict" }, badge(status), strong(name), div("about", text(value), ...advice));
}

// A line that a screen reader reads out when it changes, and the function that sets it.
export function statusLine() {
  const line = html("p", { className: "state", role: "status" });
  const say = (tone, words) => {
    line.dataset.tone = tone;
    setText(line, words);
  };
  return [line, say];
}

// Redraws part of a view without dropping a keyboard's user back at the top of the page.
export function refill(element, ...children) {
  const nameOf = (control) => control.ariaLabel ?? control.textContent;
  const focused = element.contains(document.activeElement) && nameOf(document.activeElement);
  element.replaceChildren(...children.filter(Boolean));
  if (focused === false) return;
  const successor = [...element.querySelectorAll("button")].find((button) => nameOf(button) === focused);
  (successor ?? Object.assign(element, { tabIndex: -1 })).focus({ preventScroll: true });
}
