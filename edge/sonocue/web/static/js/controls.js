// The visitor's hand on the simulated probe, in the demonstration and in practice.

import { byId, html, setAttributes, setText, svg } from "./dom.js";

const REPEAT_MS = 100; // the box lets go of a move that is not repeated
const SCREENS = ["place", "scanning", "lesson"];
const SLOW = 1;
const FAST = 3;
const ARROW_KEYS = { ArrowUp: "KeyW", ArrowLeft: "KeyA", ArrowDown: "KeyS", ArrowRight: "KeyD" };

const [UP, DOWN] = ["M12 19V5M6 11l6-6 6 6", "M12 5v14M6 13l6 6 6-6"];
const [LEFT, RIGHT] = ["M19 12H5M11 6l-6 6 6 6", "M5 12h14M13 6l6 6-6 6"];
const ICONS = {
  KeyQ: "M5 9.5A7.5 7.5 0 1 1 5.5 16M4.5 4v5.5H10",
  KeyE: "M19 9.5A7.5 7.5 0 1 0 18.5 16M19.5 4v5.5H14",
  KeyW: UP, KeyA: LEFT, KeyS: DOWN, KeyD: RIGHT,
  KeyI: UP, KeyJ: LEFT, KeyK: DOWN, KeyL: RIGHT,
};

const keys = [...document.querySelectorAll("[data-code]")];
const moveOf = ({ dataset }) => ({ axis: dataset.axis, sign: Number(dataset.sign) });

// Every text field is in a dialog, so this also keeps typing from moving the probe.
const canSteer = () => !byId("controls").hidden && !document.querySelector("dialog[open]");

export function createControls(send) {
  const held = new Map(); // a finger's id or a key's code, to the button that it holds down
  let manual = false;
  let shift = false;
  let latched = false;
  let repeat;

  // One axis at a time, like the cues: the latest press wins.
  function steer() {
    if (!canSteer()) held.clear();
    const key = [...held.values()].at(-1);
    for (const other of keys) other.classList.toggle("held", other === key);
    send({ do: "steer", move: key ? { ...moveOf(key), size: shift || latched ? FAST : SLOW } : null });
    clearTimeout(repeat);
    if (key) repeat = setTimeout(steer, REPEAT_MS);
  }

  function press(source, key) {
    held.set(source, key);
    steer();
  }

  function release(source) {
    if (held.delete(source)) steer();
  }

  function letGo() {
    for (const source of held.keys()) release(source);
  }

  function takeOver(wanted) {
    letGo();
    send({ do: "take_over", manual: wanted });
  }

  function showSpeed() {
    setAttributes(byId("fast"), { "aria-pressed": shift || latched });
  }

  function keyFor({ code, target }) {
    if (code === "Space" || code === "Enter") return keys.find((key) => key === target);
    return keys.find((key) => key.dataset.code === (ARROW_KEYS[code] ?? code));
  }

  addEventListener("keydown", (event) => {
    if (!canSteer()) return;
    shift = event.shiftKey;
    showSpeed();
    if (event.ctrlKey || event.metaKey || event.altKey) return letGo();
    if (event.code === "Escape") return takeOver(false);
    const key = keyFor(event);
    if (!key) return;
    event.preventDefault();
    if (!event.repeat) press(event.code, key);
  });
  addEventListener("keyup", (event) => {
    shift = event.shiftKey;
    showSpeed();
    release(event.code);
  });
  // A key let go in another window sends us nothing.
  addEventListener("blur", () => {
    shift = false;
    showSpeed();
    letGo();
  });

  for (const key of keys) {
    const { code } = key.dataset;
    const icon = svg("svg", { viewBox: "0 0 24 24" }, svg("path", { d: ICONS[code] }));
    key.append(icon, html("kbd", {}, code.at(-1)));
    key.addEventListener("pointerdown", (event) => {
      key.setPointerCapture(event.pointerId);
      press(event.pointerId, key);
    });
    key.addEventListener("lostpointercapture", (event) => release(event.pointerId));
    key.addEventListener("contextmenu", (event) => event.preventDefault()); // a long press
  }
  byId("take-over").addEventListener("click", () => takeOver(!manual));
  byId("fast").addEventListener("click", () => {
    latched = !latched;
    showSpeed();
  });

  return {
    showStation(reading, screen) {
      ({ manual } = reading);
      const steering = reading.simulated && SCREENS.includes(screen);
      byId("controls").hidden = byId("steering-help").hidden = !steering;
      byId("live").classList.toggle("steering", steering);
      byId("controls").classList.toggle("manual", manual);
      // In practice there is nobody to hand the probe back to.
      byId("take-over").hidden = byId("escape-help").hidden = reading.practice;
      setText(byId("holder"), manual || reading.practice ? "You have the probe" : "Simulated operator");
      setText(byId("take-over"), manual ? "Hand back" : "Take the probe");
    },
    showCue(cue) {
      for (const key of keys) {
        const { axis, sign } = moveOf(key);
        key.classList.toggle("cued", axis === cue?.axis && sign === cue.sign);
      }
    },
  };
}
