// The example's server, and a browser on its page.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

const DEADLINE_MS = Number(process.env.DEADLINE_MS ?? 60_000);
export const BASHRC = fileURLToPath(new URL("logging.bashrc", import.meta.url));
/** Small, because drawing the terminal is most of what a test costs. */
const LOGGING_BASH = ["--size", "40x6", "--", "bash", "--rcfile", BASHRC];

export async function until(what, isDone) {
  for (const deadline = Date.now() + DEADLINE_MS; !(await isDone()); await sleep(10)) {
    if (Date.now() > deadline) throw new Error(`timed out waiting until ${what}`);
  }
}

/** Runs the example until test `t` ends. */
export async function startServer(t, args = LOGGING_BASH) {
  const directory = mkdtempSync(join(tmpdir(), "ptyfence-web-"));
  const log = join(directory, "log");
  writeFileSync(log, "");
  const env = { ...process.env, LOG: log, LC_ALL: "C.UTF-8", INPUTRC: "/dev/null" };
  const child = spawn(process.env.WEB_EXAMPLE, args, { cwd: directory, env, stdio: ["ignore", "pipe", "inherit"] });
  const exited = once(child, "exit");
  t.after(async () => {
    child.kill("SIGINT");
    await exited;
    rmSync(directory, { recursive: true });
  });
  const failed = exited.then(([code]) => Promise.reject(new Error(`the server exited with ${code}`)));
  const [address] = await Promise.race([once(createInterface(child.stdout), "line"), failed]);
  const { port, hash, origin } = new URL(address);
  const token = hash.slice(1);
  return {
    port: Number(port),
    token,
    directory,
    stop: () => (child.kill("SIGINT"), exited),
    /** What the program has logged, from its first prompt on. */
    lines: () => readFileSync(log, "utf8").split("\n").slice(1, -1),
    async post(runtime, command) {
      const request = { method: "POST", headers: { authorization: `Bearer ${token}` }, body: JSON.stringify(command) };
      const response = await fetch(`${origin}/runtimes/${runtime}`, request);
      return { status: response.status, ...(await response.json()) };
    },
  };
}

export function startBrowser() {
  const args = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];
  return chromium.launch({ executablePath: process.env.CHROMIUM, args });
}

/** Opens the page, and waits for an idle program. `runtime()` is the one that the server last greeted it with. */
export async function openPage(browser, port, token) {
  const page = await browser.newPage({ viewport: { width: 760, height: 480 } });
  page.setDefaultTimeout(DEADLINE_MS);
  const errors = [];
  page.on("pageerror", (error) => errors.push(error));
  let runtime;
  page.on("websocket", (socket) =>
    socket.once("framereceived", ({ payload }) => (runtime = JSON.parse(payload).hello.runtime)),
  );
  await page.goto(`http://127.0.0.1:${port}/#${token}`);
  const state = (name) => page.locator(`#state[data-state=${name}]`).waitFor();
  const settled = () => page.locator("#link[data-connected=true][data-unacknowledged='0']").waitFor();
  await state("idle");
  return { page, errors, state, settled, runtime: () => runtime };
}
