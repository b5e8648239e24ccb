// Requests to the box. A failure throws an Error whose message is fit to show, and which has a
// `status` if the box answered.

const PATIENCE_MS = 15000;

export const silence = () => new Error("The box did not answer: check the connection and try again.");

export function refusal(status, answer) {
  const explained = typeof answer?.detail === "string";
  const message = explained ? answer.detail : `The box refused that (error ${status}): try again.`;
  return Object.assign(new Error(message), { status });
}

// Gives the response itself, for an answer that is not JSON.
export async function send(method, path, body, { headers, patienceMs = PATIENCE_MS } = {}) {
  const response = await fetch(path, {
    method,
    signal: AbortSignal.timeout(patienceMs),
    headers: { ...headers, ...(body && { "Content-Type": "application/json" }) },
    body: body && JSON.stringify(body),
  }).catch(() => {
    throw silence();
  });
  if (response.ok) return response;
  throw refusal(response.status, await response.json().catch(() => null));
}

export async function request(...details) {
  const response = await send(...details);
  return response.json().catch(() => null);
}
