import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import axe from "axe-core";

import { demo, folder, open, start } from "./harness.js";

const sees = (page, words) => page.getByText(words).first().waitFor();
const go = (page, name) => page.getByRole("navigation").getByRole("link", { name }).click();

/** In light at a desk's width, and in dark at a phone's. */
async function isAccessible(page) {
  for (const [colorScheme, width] of [["dark", 375], ["light", 1280]]) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 800 });
    await page.evaluate(axe.source);
    const { violations } = await page.evaluate("axe.run()");
    assert.deepEqual(violations.map((it) => `${it.id}: ${it.nodes[0].html}`), []);
    await page.waitForFunction(() => document.documentElement.scrollWidth <= innerWidth);
  }
}

test("the demo's incidents are found, explained and repaired", async (t) => {
  const { found: [url, policy], stop } = await demo(600);
  t.after(stop);
  const { page, complaints, close } = await open(url);
  t.after(close);
  await sees(page, "This is a simulation");
  assert.ok(!page.url().includes("token"));
  await sees(page, "This cannot work in eu-ch2");
  for (const region of ["us-east-iad-1", "us-central-dfw-1"]) await sees(page, new RegExp(`Stuck at stage registered in ${region}.*Delivering now: us-central-ord-1`));
  await isAccessible(page);

  await page.getByLabel("Region").fill("us-east-iad-1");
  await page.getByText("This cannot work in eu-ch2").waitFor({ state: "detached" });
  await page.reload();
  assert.equal(await page.getByLabel("Region").inputValue(), "us-east-iad-1");
  await page.getByRole("link", { name: "pool render-east" }).click();
  await page.getByRole("img", { name: /granted 5.*ready 0.*wedgedAfter 45m/ }).locator("canvas").waitFor();
  await page.getByRole("link", { name: "cluster batch-east" }).waitFor();
  await page.getByText("Show it").click();
  await sees(page, /^# /);
  await isAccessible(page);

  await go(page, "Regions");
  await page.getByRole("row", { name: /us-east-iad-1.*100%/ }).waitFor();
  await page.getByRole("row", { name: /us-central-ord-1.*\(0%\).*\dm/ }).waitFor();
  await isAccessible(page);

  await go(page, "Actions");
  await sees(page, "delete secrets/general-kube-system-bootstrap-config");
  await sees(page, "Not started, because the policy's mode is observe");
  await isAccessible(page);
  // By keyboard alone.
  await page.getByRole("button", { name: "Approve" }).press("Enter");
  await page.keyboard.type("a tester");
  await isAccessible(page);
  await page.keyboard.press("Enter");
  await page.getByRole("row", { name: /approved.*by a tester/ }).waitFor();
  await page.getByRole("row", { name: /ended.*regenerate.*helped/ }).waitFor();
  await page.getByRole("button", { name: "Pause all actions" }).click();
  await page.getByLabel("Reason").fill("a drill");
  await page.keyboard.press("Enter");
  await sees(page, "All actions are paused");

  const text = readFileSync(policy, "utf8");
  writeFileSync(policy, text.replace("wedgedAfter: 45m", "wedgedAfter: soon"));
  await go(page, "Policies and sources");
  await sees(page, "must be a duration");
  await isAccessible(page);
  writeFileSync(policy, text.replace("wedgedAfter: 45m", "wedgedAfter: 30d"));
  await go(page, "Overview");
  await sees(page, "Slow at stage registered in us-east-iad-1");
  assert.deepEqual(complaints, []);
});

test("an approval never erases a dismissal, shows while it waits for a resume, and is written once", async (t) => {
  const { found: [url], stop } = await demo(600);
  t.after(stop);
  const [first, second] = [await open(url), await open(url)];
  [first, second].forEach((it) => t.after(it.close));
  const { origin, hash } = new URL(url);
  const headers = { Authorization: `Bearer ${hash.slice("#token=".length)}` };
  const api = (path, body) => fetch(`${origin}/v1/${path}`, { headers, ...(body && { method: "POST", body: JSON.stringify(body) }) }).then((it) => it.text());
  const lines = async (event) => (await api("ledger")).split("\n").filter((line) => line.includes(`"event":"${event}"`)).length;
  const begin = async ({ page }, button, name) => {
    await page.getByRole("button", { name: button }).click();
    await page.getByLabel("Your name").fill(name);
  };
  const submit = ({ page }) => page.getByRole("dialog").getByRole("button", { name: /Approve|Dismiss|Pause/ });

  for (const { page } of [first, second]) await go(page, "Actions");
  await begin(first, "Pause all actions", "one");
  await first.page.getByLabel("Reason").fill("a drill");
  await submit(first).dblclick();
  await sees(second.page, "All actions are paused");
  await begin(first, "Approve", "one");
  await begin(second, "Dismiss", "two");
  await submit(second).dblclick();
  await second.page.getByRole("row", { name: /dismissed.*by two/ }).waitFor();
  await submit(first).click();
  await first.page.getByRole("dialog").getByText(/two.*dismissed|dismissed.*two/).waitFor();
  assert.deepEqual([await lines("paused"), await lines("dismissed"), await lines("approved")], [1, 1, 0]);

  const [{ plan }] = JSON.parse(await api("actions?state=dismissed")).plans;
  const { dismissal } = JSON.parse(await api(`actions/${plan}`));
  await api(`actions/${plan}/approve`, { by: "three", dismissal: dismissal.at });
  await sees(second.page, "Approved by three. It starts on resume.");
  await second.page.getByRole("button", { name: "Dismiss" }).waitFor();
  await second.page.getByRole("button", { name: "Resume" }).click();
  await sees(second.page, "These are approved, and will then start: regenerate");
  assert.equal(await lines("started"), 0);
});

test("a finding comes with no reload, its text stays text, and a read-only token has no controls", async (t) => {
  const { path, write } = folder();
  const markup = `<img src=x onerror="document.title='owned'"><b>x</b>`;
  write("config.json", { apiVersion: "unwedge.dev/v1", kind: "Config", api: { token: { file: "full" }, readToken: { file: "read" } } });
  ["full", "read"].forEach((name) => write(name, `${name}-token`));
  write("in/nodes.json", { apiVersion: "v1", kind: "NodeList", items: [] });
  const { found: [url], stop } = await start("run --files in --state state --config config.json --listen 127.0.0.1:0", path, [/http:\/\/[\d.:]+/]);
  t.after(stop);
  const { page, complaints, close } = await open(url);
  t.after(close);
  await sees(page, "This daemon needs a token");
  await page.getByRole("button", { name: "Sign in" }).click();
  for (const [token, words] of [["guess", "not one of this daemon's tokens"], ["read-token", "There is nothing to judge yet"]]) {
    await page.locator("input[name=token]").fill(token);
    await page.keyboard.press("Enter");
    await sees(page, words);
  }

  const object = (kind, name, rest) => ({ apiVersion: "ngpc.rxt.io/v1", kind, metadata: { name, namespace: "org", creationTimestamp: "2026-01-01T00:00:00Z" }, ...rest });
  write("in/pool.json", [object("CloudSpace", "cs", { spec: { region: markup } }), object("SpotNodePool", markup, { spec: { cloudSpace: "cs", desired: 1 }, status: { wonCount: 1 } })]);
  await page.getByRole("link", { name: `pool ${markup}` }).click();
  await page.getByRole("heading", { level: 1, name: markup }).waitFor();
  for (const [view, words] of [["Overview", `registered in ${markup}`], ["Regions", "Which regions"], ["Actions", "To approve, dismiss or pause, sign in"]]) {
    assert.equal(await page.locator("main img, main p b, main a b").count(), 0);
    await go(page, view);
    await sees(page, words);
  }
  assert.equal(await page.getByRole("button", { name: /Pause|Approve|Dismiss/ }).count(), 0);
  assert.deepEqual(complaints, []);

  const pause = (headers) => fetch(`${url}/v1/pause`, { method: "POST", headers, body: `{"reason": "r"}` }).then((it) => it.status);
  assert.deepEqual([await pause({ Origin: "http://other.invalid" }), await pause({ Authorization: "Bearer read-token" })], [401, 403]);
  await assert.rejects(page.evaluate(() => (document.body.innerHTML = "<b>")), /TrustedHTML/);
  write("in/pool.json", "{");
  await sees(page, "Not up to date: files");
  await stop();
  await sees(page, "Lost the daemon");
});
