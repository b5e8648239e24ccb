// The operators' tablets: those that are paired, and a code for one more.

import { html, onChange } from "../../js/dom.js";
import { api } from "./api.js";
import { action } from "./controls.js";
import { buttons, card, code, div, refill, row, rows, text } from "./parts.js";
import { poll } from "./poll.js";

const REST_MS = 1000;

export async function tabletsCard(signal, onCount) {
  const [list, offer] = [rows(), div("offer")];
  let known = [];
  let expiry;

  function unpairer({ id, name }) {
    const question = [`Unpair “${name}”?`, "It will show no guidance until it is paired again."];
    return action("Unpair", () => api("DELETE", `tablets/${id}`).then(refresh), { question, ariaLabel: `Unpair ${name}` });
  }

  const show = onChange((tablets) => {
    if (tablets.some(({ id }) => !known.includes(id))) offer.replaceChildren(); // its code is spent
    known = tablets.map(({ id }) => id);
    refill(list, ...tablets.map((tablet) => row(tablet.name, "", unpairer(tablet))), !tablets.length && row("No tablet is paired"));
    onCount?.(tablets.length);
  });

  async function refresh() {
    show(await api("GET", "tablets"));
  }

  async function showCode() {
    const { code: digits, valid_s, url, qr } = await api("POST", "tablets/code");
    const shown = html("p", { className: "pairing-code" }, digits);
    const advice = text("Scan this with the tablet, or open ", code(new URL(url).origin), " on it and type:");
    const limit = text(`It works once, within ${Math.round(valid_s / 60)} minutes.`);
    offer.replaceChildren(html("img", { className: "qr", src: qr, alt: "QR code for pairing" }), div("pile", advice, shown, limit));
    clearTimeout(expiry);
    expiry = setTimeout(() => offer.childElementCount && offer.replaceChildren(text("That code has run out.")), 1000 * valid_s);
  }

  // A tablet cannot scan its own screen.
  async function pairThis() {
    const { code: digits } = await api("POST", "tablets/code");
    const taken = new Set([...list.querySelectorAll("strong")].map((name) => name.textContent));
    let number = 1;
    while (taken.has(`Tablet ${number}`)) number++;
    await api("POST", "pair", { code: digits, name: `Tablet ${number}` });
    await refresh();
    return `This device is paired as Tablet ${number}. Sign out before you hand it over.`;
  }

  await refresh();
  poll(signal, REST_MS, refresh, () => {}); // the list stands until the box answers again
  const question = ["Pair the device in your hands?", "Whoever holds it will see this box’s pictures and saved views, without signing in."];
  return card("Tablets", list, buttons(action("Show a pairing code", showCode), action("Pair this device", pairThis, { question })), offer);
}
