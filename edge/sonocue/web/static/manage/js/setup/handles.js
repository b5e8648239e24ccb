// A box on the live screen that can be moved and resized, by pointer or by the arrow keys.

import { html } from "../../../js/dom.js";

const SMALLEST = 4;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const clamp = (value, least, most) => Math.max(least, Math.min(Math.round(value), most));

// How each grip changes one axis of a box, given as its start and length, on a screen `limit` long.
const GRIPS = {
  whole: { label: "Whole outline", drag: (start, length, by, limit) => [clamp(start + by, 0, limit - length), length] },
  first: {
    label: "Top left corner",
    drag(start, length, by) {
      const moved = clamp(start + by, 0, start + length - SMALLEST);
      return [moved, start + length - moved];
    },
  },
  last: { label: "Bottom right corner", drag: (start, length, by, limit) => [start, clamp(length + by, SMALLEST, limit - start)] },
};

export function position(element, { left, top, width, height }, screen) {
  const across = (pixels) => `${(100 * pixels) / screen.width}%`;
  const down = (pixels) => `${(100 * pixels) / screen.height}%`;
  Object.assign(element.style, { left: across(left), top: down(top), width: across(width), height: down(height) });
}

// `onMove` gets the box as it goes, and `onDrop` is called when the finger or key is lifted.
export function createHandles(canvas, { current, onMove, onDrop }) {
  function grip([name, { label, drag }]) {
    const button = html("button", { type: "button", className: `grip ${name}`, ariaLabel: `${label}: drag, or use the arrow keys` });
    let held;

    function move(box, dx, dy) {
      const [left, width] = drag(box.left, box.width, dx, canvas.width);
      const [top, height] = drag(box.top, box.height, dy, canvas.height);
      onMove({ left, top, width, height });
    }

    button.onpointerdown = ({ pointerId, clientX, clientY }) => {
      button.setPointerCapture(pointerId);
      held = { box: current(), clientX, clientY };
    };
    button.onpointermove = ({ clientX, clientY }) => {
      const scale = canvas.width / canvas.getBoundingClientRect().width;
      if (held) move(held.box, (clientX - held.clientX) * scale, (clientY - held.clientY) * scale);
    };
    button.addEventListener("lostpointercapture", () => {
      held = null;
      onDrop();
    });
    button.onkeydown = (event) => {
      if (!ARROWS[event.key]) return;
      event.preventDefault();
      move(current(), ...ARROWS[event.key].map((way) => way * (event.shiftKey ? 10 : 1)));
    };
    button.onkeyup = button.onblur = () => held || onDrop();
    return button;
  }

  return html("div", { className: "outline chosen" }, ...Object.entries(GRIPS).map(grip));
}
