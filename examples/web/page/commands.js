// Everything but keys goes by HTTP.

/** Resolves to nothing, or to an error with a `code` and a `delivery`. */
export async function post(token, runtime, command) {
  if (!runtime) return { code: token ? "Unanswered" : "Unauthorized", delivery: "not_written" };
  try {
    const response = await fetch(`/runtimes/${runtime}`, {
      method: "POST",
      headers: { authorization: `Bearer ${token}` },
      body: JSON.stringify(command),
    });
    if (response.ok) return undefined;
    if (response.headers.get("content-type") === "application/json") return await response.json();
    const code = { 401: "Unauthorized", 413: "TooLarge" }[response.status] ?? `status ${response.status}`;
    return { code, delivery: "not_written" };
  } catch {
    return { code: "Unanswered", delivery: "unknown" };
  }
}

/** A page is not told why a WebSocket was refused, so it asks. */
export async function isRefused(token) {
  const response = await fetch("/token", { headers: { authorization: `Bearer ${token}` } }).catch(() => undefined);
  return response?.status === 401;
}
