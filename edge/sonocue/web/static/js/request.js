// Requests to the box. A failure throws an Error whose message is fit to show.

const PATIENCE_MS = 15000;

export async function request(method, path, body) {
  const response = await fetch(path, {
    method,
    signal: AbortSignal.timeout(PATIENCE_MS),
    ...(body && { headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) }),
  }).catch(() => {
    throw new Error("The box did not answer: check the connection and try again.");
  });
  const answer = await response.json().catch(() => null);
  if (response.ok) return answer;
  const explained = typeof answer?.detail === "string";
  throw new Error(explained ? answer.detail : `The box refused that (error ${response.status}): try again.`);
}
