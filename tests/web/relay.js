// A network between the browser and the server that fails on request.

import { once } from "node:events";
import { connect, createServer } from "node:net";

export async function startRelay(t, serverPort) {
  /** The page's latest WebSocket. */
  let current;
  let down = false;
  const sockets = new Set();

  const relay = createServer({ noDelay: true }, (browser) => {
    if (down) return browser.destroy();
    const server = connect({ port: serverPort, host: "127.0.0.1", noDelay: true });
    const link = { browser, server, up: true, back: true, delayed: [], greeted: false };
    browser.on("data", (bytes) => (link.up ? server.write(bytes) : link.delayed.push(bytes)));
    server.on("data", (bytes) => {
      if (link.back) browser.write(bytes);
      if (!link.greeted && bytes.includes('"hello":{"')) [link.greeted, current] = [true, link];
    });
    browser.on("close", () => link.lingers || server.end());
    server.on("close", () => browser.end());
    for (const socket of [browser, server]) sockets.add(socket.on("error", () => socket.destroy()));
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  t.after(() => {
    relay.close();
    sockets.forEach((socket) => socket.destroy());
  });

  return {
    port: relay.address().port,
    isConnected: () => current !== undefined,
    /** From now on the socket carries nothing to the server. */
    loseKeys: () => (current.up = false),
    /** From now on the socket carries nothing to the browser. */
    loseAcks: () => (current.back = false),
    setDown: (isDown) => (down = isDown),
    /** Cuts the socket. If it `lingers` the server is not told, and the result hands over its lost keys, late. */
    cut({ lingers = false } = {}) {
      const link = Object.assign(current, { lingers });
      current = undefined;
      link.browser.destroy();
      return () => link.server.end(Buffer.concat(link.delayed));
    },
  };
}
