// The server's refusals.

import assert from "node:assert/strict";
import { request } from "node:http";
import { test } from "node:test";
import { startServer } from "./rig.js";

test("only the server's own page, with the token, gets in", async (t) => {
  const { port, token } = await startServer(t);
  const status = (method, path, headers, body) =>
    new Promise((resolve, reject) => {
      const answered = (response) => (resolve(response.statusCode), response.socket.destroy());
      const asked = request({ host: "127.0.0.1", port, method, path, headers, agent: false }, answered);
      asked.on("upgrade", answered).on("error", reject).end(body);
    });
  const command = (offered, headers, body = '{"do": "interrupt"}') =>
    status("POST", "/runtimes/1", { ...(offered && { authorization: `Bearer ${offered}` }), ...headers }, body);
  const socket = (offered, headers) =>
    status("GET", "/socket/a", {
      connection: "upgrade",
      upgrade: "websocket",
      "sec-websocket-version": "13",
      "sec-websocket-key": Buffer.alloc(16).toString("base64"),
      "sec-websocket-protocol": offered ? `ptyfence, ${offered}` : "ptyfence",
      ...headers,
    });

  // Runtime 1 is not the session's, so a command that gets in is `StaleRuntime`.
  for (const [ask, admitted] of [
    [command, 410],
    [socket, 101],
  ]) {
    assert.equal(await ask(token), admitted);
    assert.equal(await ask(token, { origin: `http://127.0.0.1:${port}` }), admitted);
    assert.equal(await ask(token, { host: "localhost:1", origin: "http://localhost:1" }), admitted);
    for (const wrong of [undefined, "0".repeat(32), token.slice(1), `${token}0`]) assert.equal(await ask(wrong), 401);
    for (const origin of ["http://other.invalid", `http://127.0.0.1:${port + 1}`, "null"]) {
      assert.equal(await ask(token, { origin }), 403, origin);
    }
    for (const host of [`other.invalid:${port}`, "localhost.other.invalid"]) {
      assert.equal(await ask(token, { host, origin: `http://${host}` }), 403, host);
    }
  }
  assert.equal(await status("GET", "/"), 200);
  assert.equal(await status("GET", "/", { host: "other.invalid" }), 403);
  for (const body of ["", "{", '{"do": "dance"}', '{"do": "send"}']) assert.equal(await command(token, {}, body), 400);
  assert.notEqual((await startServer(t)).token, token);
});
