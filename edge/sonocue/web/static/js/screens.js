// Which screen shows. It follows from the reading alone, so every open page shows the same one.

import { onChange } from "./dom.js";

export const screenOf = ({ exam, lesson }) => (lesson ? "lesson" : (exam?.stage ?? "start"));

export const showScreen = onChange((screen) => {
  document.body.dataset.screen = screen;
  for (const part of document.querySelectorAll("[data-on]")) {
    part.hidden = !part.dataset.on.split(" ").includes(screen);
  }
  // The button that had the focus may have gone with the last screen.
  document.querySelector("main").focus({ preventScroll: true });
  scrollTo(0, 0);
});
