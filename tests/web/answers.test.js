// A dialog's card: the whole request, and each kind of answer.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { usePages } from "./person.js";
import { startServer, until } from "./rig.js";

const { start, newPage } = usePages();
const PROFILE = fileURLToPath(new URL("../support/scripted/profile.toml", import.meta.url));

test("own words, a refusal with its reason, and a command reach the agent", async (t) => {
  const ask = (question, options) => ({ Dialog: { question, options } });
  const orders = [
    { At: ["Turn", [ask("Which name?", ["Ada", "Other"])]] },
    { At: ["Answered", [ask("Run this tool?", ["Yes", "No"])]] },
  ];
  const args = ["--profile", PROFILE, "--", process.env.SCRIPTED_AGENT, ".", JSON.stringify(orders)];
  const { page, server, click, prompt, state } = await start(t, args);
  const log = () => readFileSync(join(server.directory, "log.jsonl"), "utf8").trim().split("\n").map(JSON.parse);
  const taken = () => log().flatMap((entry) => entry.Turn ?? entry.Answered ?? []);
  await prompt("go", "Send now");
  await page.getByLabel("Your own words").fill("Grace");
  await click("Send answer");
  await page.getByLabel("A reason to decline").fill("not that tool");
  await page.getByText("the whole request is not known").waitFor();
  await click("Decline");
  await until("the reason is sent", () => taken().length === 4);
  await state("idle");
  await page.getByLabel("Prompt", { exact: true }).fill("/clear");
  await click("Send now");
  await click("Send it as a command");
  await until("the command is sent", () => taken().length === 5);
  assert.deepEqual(taken(), ["go", "Other: Grace", "No", "not that tool", "/clear"]);
});

/** The scripted agent has neither kind of dialog, so the socket's news is given one. */
test("a request shows whole and as text, and several options go as one answer", async (t) => {
  const command = `rm '<b>first</b>'\n${"echo filler\n".repeat(60)}touch last`;
  const dialog = {
    id: "1",
    kind: "permission",
    question: "touch last",
    options: ["Olives", "Basil", "Figs"],
    descriptions: ["green", "", ""],
    takes_several: true,
    takes_text: true,
    request: { name: "Bash", input: JSON.stringify({ command, timeout: 5 }) },
  };
  const [{ port, token }, page] = [await startServer(t), await newPage(t)];
  await page.routeWebSocket(/socket/, (socket) =>
    socket.connectToServer().onMessage((message) => {
      const news = typeof message === "string" && JSON.parse(message);
      socket.send(news.session ? JSON.stringify({ ...news, session: { ...news.session, dialog } }) : message);
    }),
  );
  await page.goto(`http://127.0.0.1:${port}/#${token}`);
  await page.getByText("green").waitFor();
  assert.deepEqual(await page.locator("#request :is(strong, dt, pre)").allTextContents(), ["Bash", "command", command, "timeout", "5"]);
  for (const label of ["Olives", "Figs"]) await page.getByLabel(label).check();
  await page.getByLabel("Your own words").fill("no cheese");
  const posted = page.waitForResponse((response) => response.request().postData()?.includes("answer"));
  await page.getByRole("button", { name: "Send answer" }).click();
  const response = await posted;
  assert.deepEqual(response.request().postDataJSON(), { do: "answer", dialog: "1", labels: ["Olives", "Figs"], text: "no cheese" });
  assert.equal((await response.json()).code, "DialogChanged");
});
