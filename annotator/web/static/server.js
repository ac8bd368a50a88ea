const page = document.body.dataset;
const REFUSALS = { 400: "signed-out", 401: "signed-out", 422: "invalid" };

// Calls the server. If it answers with an error, that has a `refusal`. If it is away, it has none.
export async function post(path, body = {}, options = {}) {
  const response = await fetch(`${page.root}/api/${path}`, {
    method: "POST",
    headers: { "Content-Type": "application/json", "X-CSRFToken": page.csrf, "X-Annotator": page.user },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(15000),
    ...options,
  });
  const reply = await response.json();
  if (response.ok) return reply;
  throw Object.assign(new Error(reply.error), { refusal: REFUSALS[response.status] ?? "failed" });
}
