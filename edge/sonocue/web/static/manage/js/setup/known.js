// What the wizard knows of the box: `setup`, `draft`, `models` and the number of `tablets`.

import { api } from "../api.js";

const LEARNING_MS = 120000; // a small board takes its time over a recording
const NO_SIGN = /^No mark tells live from /; // each mode's own row says so

export const isUnsaved = ({ draft }) => draft.depths.length > 0 && !draft.saved;

// What is wrong with what has been taught so far. A draft keeps a bad change, to be mended by dragging.
export const faults = ({ draft }) => (draft.depths.length ? draft.problems.filter((problem) => !NO_SIGN.test(problem)) : []);

export async function openSetup() {
  const setup = await api("PUT", "setup");
  const [draft, models, tablets] = await Promise.all(["setup/draft", "models", "tablets"].map((path) => api("GET", path)));
  const known = { setup, draft, models, tablets: tablets.length };
  const events = new EventTarget();
  let changes = 0;

  function learn(news) {
    changes++;
    Object.assign(known, news);
    events.dispatchEvent(new Event("change"));
  }

  return Object.assign(known, {
    learn,
    watch(signal, show) {
      events.addEventListener("change", () => show(known), { signal });
      show(known);
    },
    async refresh() {
      const before = changes;
      const latest = await api("GET", "setup");
      if (changes === before) learn({ setup: latest }); // or else it may be older than what is known
    },
    edit: async (method, path, body) => learn({ draft: await api(method, `setup/draft/${path}`, body, LEARNING_MS) }),
    // For a request that stores a profile, which bears on both.
    store: async (answer) => learn({ setup: await answer, draft: await api("GET", "setup/draft") }),
  });
}
