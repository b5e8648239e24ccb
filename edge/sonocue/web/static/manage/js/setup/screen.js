// The scanner's whole screen, live. It may show a patient's name, so it is only ever on a canvas,
// and it goes the moment that it stops coming.

import { html, setText } from "../../../js/dom.js";
import { fetchBlob } from "../api.js";
import { div } from "../parts.js";
import { poll } from "../poll.js";

const REST_MS = 150;
const RETRY_MS = 500;
const STALE_MS = 1000;
const PATIENCE_MS = 4000;

// The canvas gets a "picture" event whenever it is drawn or blanked. It keeps its size when blank.
export function liveScreen(signal) {
  const canvas = html("canvas", { width: 1280, height: 720, role: "img", ariaLabel: "The scanner’s screen, live" });
  const absence = html("p", { className: "absence" }, "Waiting for the picture…");
  const element = div("screen", canvas, absence);
  let stale;

  function announce(live) {
    element.classList.toggle("live", live);
    canvas.dispatchEvent(new Event("picture"));
  }

  function blank(why = "The picture has stopped coming.") {
    clearTimeout(stale);
    canvas.getContext("2d").clearRect(0, 0, canvas.width, canvas.height);
    setText(absence, why);
    announce(false);
  }

  async function draw() {
    const bitmap = await createImageBitmap(await fetchBlob("setup/screen", PATIENCE_MS));
    if (!signal.aborted && !document.hidden) {
      Object.assign(canvas, { width: bitmap.width, height: bitmap.height }).getContext("2d").drawImage(bitmap, 0, 0);
      clearTimeout(stale);
      stale = setTimeout(blank, STALE_MS);
      announce(true);
    }
    bitmap.close();
  }

  poll(signal, REST_MS, draw, (error) => {
    blank(error.status && error.message);
    return new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  });
  document.addEventListener("visibilitychange", () => blank(), { signal });
  signal.addEventListener("abort", () => blank());
  return { element, canvas };
}
