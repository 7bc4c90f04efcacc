// 2,000 keys over a socket that is cut 50 times, beside a bot. The judge is the shell's own log.

import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { startRelay } from "./relay.js";
import { openPage, startBrowser, startServer, until } from "./rig.js";

const SEED = Number(process.env.SEED ?? 1);
const [KEYS, CUTS] = [2000, 50];
const STRETCH = KEYS / CUTS;
/** Longer than the page keeps a key. */
const OUTAGE_MS = 2200;
/** Every key but Enter is a character of its own, so the log shows just which arrived. */
const FIRST_CHARACTER = 0x4e00;
const FAULTS = ["clean", "keys lost", "acks lost", "keys late"];

/** mulberry32: whole numbers below `limit`. */
function seeded(state) {
  return (limit) => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) % limit;
  };
}

class Typist {
  typed = 0;

  constructor(devtools, random) {
    Object.assign(this, { devtools, random });
  }

  /** A burst of real key events. */
  async press(keys) {
    this.typed += keys.length;
    const event = (key) => (key === "Enter" ? { key, text: "\r", windowsVirtualKeyCode: 13 } : { key, text: key });
    await Promise.all(
      keys.map((key) => this.devtools.send("Input.dispatchKeyEvent", { type: "keyDown", ...event(key) })),
    );
  }

  async type(count, { endLine = false } = {}) {
    const key = (_, at) =>
      this.random(12) === 0 || (endLine && at === count - 1)
        ? "Enter"
        : String.fromCodePoint(FIRST_CHARACTER + this.typed + at);
    const keys = Array.from({ length: count }, key);
    while (keys.length > 0) await this.press(keys.splice(0, 1 + this.random(8)));
  }
}

/** Submits one numbered turn after another, each once, and keeps every answer. */
function startBot(server, runtime) {
  const answers = new Map();
  let running = true;
  const done = (async () => {
    while (running) {
      const text = `bot-${answers.size} reporting in`;
      answers.set(text, await server.post(runtime, { do: "submit", text, key: text }));
      await sleep(25);
    }
  })();
  const accepted = () => [...answers.values()].filter(({ status }) => status === 200).length;
  return { answers, accepted, stop: () => ((running = false), done) };
}

/** Gives every notice that a screen reader is told of. */
async function watchDropNotices(page) {
  await page.evaluate(() => {
    const alert = document.querySelector("#drops[role=alert]");
    window.notices = [];
    new MutationObserver(() => window.notices.push(alert.textContent)).observe(alert, { childList: true });
  });
  return () => page.evaluate(() => window.notices);
}

test(`keys survive a flaky socket (seed ${SEED})`, async (t) => {
  const random = seeded(SEED);
  const server = await startServer(t);
  const relay = await startRelay(t, server.port);
  const browser = await startBrowser();
  t.after(() => browser.close());
  const { page, errors, settled, runtime } = await openPage(browser, relay.port, server.token);
  const notices = await watchDropNotices(page);
  const bot = startBot(server, runtime());
  t.after(bot.stop);
  const typist = new Typist(await page.context().newCDPSession(page), random);

  for (let cut = 0; cut < CUTS; cut++) {
    const [fault, isOutage] = [FAULTS[random(FAULTS.length)], cut % 17 === 7];
    const [before, during, offline] = [1 + random(10), 1 + random(10), 1 + random(10)];
    await typist.type(before);
    await until("the socket is there", relay.isConnected);
    if (fault === "keys lost" || fault === "keys late") relay.loseKeys();
    if (fault === "acks lost") relay.loseAcks();
    await typist.type(during);
    relay.setDown(isOutage);
    const deliverLate = relay.cut({ lingers: fault === "keys late" });
    await typist.type(offline);
    if (isOutage) await sleep(OUTAGE_MS);
    relay.setDown(false);
    await until("the socket is remade", relay.isConnected);
    deliverLate();
    if (isOutage) await settled();
    await typist.type(STRETCH - before - during - offline, { endLine: true });
    if (cut % 2 === 1) {
      // The bot is at full tilt when the typing goes on.
      const accepted = bot.accepted();
      await settled();
      await Promise.race([
        sleep(1000),
        until("the bot has a turn", () => bot.accepted() > accepted || t.signal.aborted),
      ]);
      await sleep(random(30));
    }
  }
  assert.equal(typist.typed, KEYS);
  await bot.stop();
  await settled();
  // This Enter flushes what a dropped one has left in the line.
  await typist.press(["Enter", ..."end", "Enter"]);
  await until("the shell has taken every line", () => server.lines().at(-1) === "end");
  const lines = server.lines().slice(0, -1);

  const botLines = lines.filter((line) => /[ -~]/.test(line));
  const typedLines = lines.filter((line) => !/[ -~]/.test(line));
  for (const line of botLines) assert.ok(bot.answers.has(line), `a merged or broken turn: ${line}`);
  for (const [text, { status, delivery, code }] of bot.answers) {
    const times = botLines.filter((line) => line === text).length;
    const allowed = status === 200 ? [1] : delivery === "unknown" ? [0, 1] : [0];
    assert.ok(allowed.includes(times), `${text} ran ${times} times after ${status} ${code} ${delivery}`);
  }

  const arrived = [...typedLines.join("")].map((character) => character.codePointAt(0) - FIRST_CHARACTER);
  arrived.forEach((key, at) =>
    assert.ok(at === 0 || key > arrived[at - 1], `key ${key} came after ${arrived[at - 1]}`),
  );
  const missing = KEYS - arrived.length - (typedLines.length - 1);
  const told = await notices();
  assert.ok(missing > 0, "the outages lost nothing, so the notices went untested");
  assert.equal(Number(told.at(-1).match(/^(\d+) keys? dropped/)[1]), missing, told.join("\n"));
  assert.ok(missing < KEYS / 4, `${missing} keys were dropped: short cuts must be bridged\n${told.join("\n")}`);

  const tally = {};
  for (const { code = "accepted", delivery = "" } of bot.answers.values()) {
    tally[`${code} ${delivery}`.trim()] = (tally[`${code} ${delivery}`.trim()] ?? 0) + 1;
  }
  t.diagnostic(
    `${KEYS - missing} keys arrived, ${missing} dropped in ${told.length} notices; bot: ${JSON.stringify(tally)}`,
  );
  assert.ok(bot.accepted() >= 10, "the bot hardly took part");
  assert.deepEqual(errors, []);
});
