// Boxes on the live screen, one of them chosen for dragging, with a preview of exactly what it holds.
//
// A part is {key, name, box, advice, caption, aspect, share, path}. `path` is its place in the API, and
// `share` its first size, as a share of the screen, if it has to be placed by hand.

import { html, onChange, setText } from "../../../js/dom.js";
import { capitalise } from "../../../js/wording.js";
import { field } from "../controls.js";
import { banner, bullets, buttons, card, div, refill, statusLine, text } from "../parts.js";
import { createHandles, position } from "./handles.js";
import { faults } from "./known.js";
import { liveScreen } from "./screen.js";

const SIDES = ["left", "top", "width", "height"];
const SETTLE_MS = 400; // the profile is learnt afresh from each change, so a run of key presses is sent as one
const WAY_OUT = "Drag the outline to its place. Or set the scanner to that depth or mode and teach it again, which finds the outlines afresh.";

const same = (one, other) => SIDES.every((side) => one?.[side] === other?.[side]);

export function createEditor(known, signal) {
  const { element: screen, canvas } = liveScreen(signal);
  const preview = html("canvas", { role: "img", ariaLabel: "What is inside the outline" });
  const [picker, others, advice, caption] = [buttons(), div(""), text(), html("figcaption")];
  const [state, say] = statusLine();
  const trouble = html("div", { role: "alert" });
  const numbers = html("form", { className: "numbers" }, ...SIDES.map((side) => field(capitalise(side), side, { type: "number", min: 0, step: 1 })));
  const placer = html("button", { onclick: placeAfresh }, "Place it");
  const undoer = html("button", { onclick: undo, disabled: true }, "Undo");
  const handles = createHandles(canvas, { current: () => boxOf(chosen()), onMove: move, onDrop: drop });
  const tools = div("tools", html("figure", { className: "preview" }, preview, caption), div("pile", advice, numbers, buttons(placer, undoer), state));
  const moved = new Map(); // by path: where a part has been put, until the draft has it too
  let parts = [];
  let chosenKey, before, timer;
  let sending = Promise.resolve();

  const chosen = () => parts.find(({ key }) => key === chosenKey) ?? parts[0];
  const boxOf = (part) => part && (moved.get(part.path) ?? part.box);

  function move(box) {
    clearTimeout(timer);
    moved.set(chosen().path, box);
    draw();
  }

  function drop() {
    clearTimeout(timer);
    timer = setTimeout(() => (sending = sending.then(send)), SETTLE_MS);
  }

  async function send() {
    for (const [path, box] of [...moved]) {
      const was = parts.find((part) => part.path === path)?.box;
      if (!same(was, box)) {
        say("wait", "Learning from the new outline…");
        await known.edit("PUT", path, box).then(() => {
          before = was && { path, box: was, after: box };
          if (faults(known).length) say("fault", "Moved, but see what is wrong below.");
          else say("good", `Kept: ${box.width} × ${box.height} pixels at ${box.left}, ${box.top}.`);
        }, (error) => say("fault", error.message));
      }
      if (moved.get(path) === box) moved.delete(path);
    }
    draw();
  }

  function put(box) {
    move(box);
    drop();
  }

  function placeAfresh() {
    const [width, height] = [Math.round(canvas.width * chosen().share), Math.round(canvas.height * chosen().share)];
    put({ left: (canvas.width - width) >> 1, top: (canvas.height - height) >> 1, width, height });
    handles.firstChild.focus();
  }

  function undo() {
    put(before.box);
    handles.firstChild.focus({ preventScroll: true }); // Undo itself is now disabled
  }

  function drawPreview() {
    const box = boxOf(chosen());
    preview.width = box?.width ?? 1; // which also blanks it
    if (!box) return;
    preview.height = box.height;
    preview.style.setProperty("--aspect", chosen().aspect ?? box.width / box.height);
    preview.getContext("2d").drawImage(canvas, -box.left, -box.top);
  }

  const drawPicker = onChange((names, current) => {
    const choose = (key) => () => show(parts, key);
    refill(picker, ...names.map(([key, name]) => html("button", { ariaPressed: key === current, onclick: choose(key) }, name)));
  });

  // Only when they change, or it would wipe what is being typed.
  const drawNumbers = onChange((box) => SIDES.forEach((side) => (numbers.elements[side].value = box[side])));

  function outline(part) {
    const element = div("outline");
    position(element, boxOf(part), canvas);
    return element;
  }

  function draw() {
    const [part, box] = [chosen(), boxOf(chosen())];
    drawPicker(parts.map(({ key, name }) => [key, name]), part?.key);
    others.replaceChildren(...parts.filter((one) => one !== part && boxOf(one)).map(outline));
    tools.hidden = !part;
    handles.hidden = numbers.hidden = undoer.hidden = preview.parentElement.hidden = !box;
    placer.hidden = Boolean(box);
    undoer.disabled = !box || before?.path !== part.path || !same(before.after, box);
    if (part) setText(advice, box ? part.advice : `The box could not find this. Place it yourself. ${part.advice}`);
    if (box) {
      setText(caption, part.caption);
      position(handles, box, canvas);
      drawNumbers(box);
    }
    drawPreview();
  }

  function show(shown, key = chosenKey) {
    say("", "");
    [parts, chosenKey] = [shown, key];
    draw();
  }

  numbers.onsubmit = (event) => event.preventDefault();
  numbers.onchange = () => numbers.reportValidity() && put(Object.fromEntries(SIDES.map((side) => [side, numbers.elements[side].valueAsNumber])));
  const onResize = onChange(draw);
  canvas.addEventListener("picture", () => {
    onResize(canvas.width, canvas.height);
    drawPreview();
  });
  const showFaults = onChange((found) => refill(trouble, found.length && banner("fault", "The profile cannot be saved like this", bullets(...found), text(WAY_OUT))));
  known.watch(signal, () => showFaults(faults(known)));
  screen.append(others, handles);
  return { element: card("", picker, screen, tools, trouble), show };
}
