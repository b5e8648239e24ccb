// Asks the box again and again until `signal` aborts. A hidden tab asks nothing, so that a set-up
// that has been forgotten lapses.

const next = (event, signal) => new Promise((resolve) => document.addEventListener(event, resolve, { once: true, signal }));
const rest = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export async function poll(signal, restMs, ask, onError) {
  while (!signal.aborted) {
    if (document.hidden) {
      await next("visibilitychange", signal);
      continue;
    }
    try {
      await ask();
    } catch (error) {
      if (!signal.aborted) await onError(error);
    }
    await rest(restMs);
  }
}
