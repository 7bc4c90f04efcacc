// Everything but keys goes by HTTP.

/** Resolves to the result. Rejects with an error whose `delivery` is set if the library gave one. */
export async function post(token, runtime, command) {
  const response = await fetch(`/runtimes/${runtime}`, {
    method: "POST",
    headers: { authorization: `Bearer ${token}` },
    body: JSON.stringify(command),
  });
  if (response.ok) return response.json();
  const isJson = response.headers.get("content-type") === "application/json";
  throw Object.assign(new Error(), isJson ? await response.json() : { message: await response.text() });
}

/** A page is not told why a WebSocket was refused, so it asks. Resolves to the server's complaint, if it has one. */
export async function checkToken(token) {
  const response = await fetch("/token", { headers: { authorization: `Bearer ${token}` } }).catch(() => undefined);
  return response?.status === 401 ? response.text() : undefined;
}

/** Gives a prompt the same idempotency key until it has gone through, so that pressing Send again is safe. */
export class PromptKeys {
  #last;

  for(text) {
    if (this.#last?.text !== text) this.#last = { text, key: crypto.randomUUID() };
    return this.#last.key;
  }

  forget() {
    this.#last = undefined;
  }
}
