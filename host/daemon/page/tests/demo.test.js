import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";

import { DESK, PHONE, demo, open } from "./harness.js";
import { choose, go, isAccessible, isOnScreen, item, sees, seesNo, titled } from "./steps.js";

test("the demo's incidents are found, explained and repaired", async (t) => {
  const { found: [url, policy], stop } = await demo(600);
  t.after(stop);
  const [page] = await open(t, url, [DESK]);
  await sees(page, "This is a simulation");
  await titled(page, "Fleet");
  assert.ok(!page.url().includes("token"));
  await go(page, "Findings");
  await sees(page, "This cannot work in eu-ch2");
  for (const region of ["us-east-iad-1", "us-central-dfw-1"]) await sees(page, new RegExp(`Stuck at stage registered in ${region}.*Delivering now: us-central-ord-1`));
  await isAccessible(page);

  // A filter shows the cause, and never a symptom in its place.
  for (const [filter, words] of [["search=fsn1", "secret stale"], ["verdict=wedged", "secret stale"], ["search=train", "The AMI does not exist"]]) {
    await page.goto(new URL(`#/findings?${filter}`, url).href);
    await sees(page, words);
    assert.equal(await page.getByRole("heading", { level: 3, name: /^(machine|workload) / }).count(), 0);
  }

  await go(page, "Findings");
  await choose(page, "Region", "us-east-iad-1");
  await seesNo(page, "This cannot work in eu-ch2");
  await page.reload();
  assert.equal(await page.getByLabel("Region", { exact: true }).inputValue(), "us-east-iad-1");
  await page.getByRole("link", { name: "pool render-east" }).click();
  await page.getByRole("img", { name: /granted 5.*ready 0.*wedgedAfter 45m/ }).locator("canvas").waitFor();
  await page.getByRole("link", { name: "cluster batch-east" }).waitFor();
  await page.getByText("Show it").click();
  await sees(page, /^# /);
  await isAccessible(page);

  await go(page, "Regions");
  await page.getByRole("row", { name: /us-east-iad-1.*not delivering.*100%/ }).waitFor();
  await sees(page.getByRole("row", { name: /us-central-ord-1.*delivering.*\(0%\)/ }).locator("[data-label='Time to first node']"), /^\d+m/);
  await isAccessible(page);

  await go(page, "Fleet");
  await item(page, "Silence this source").getByRole("link", { name: /\d+ wedged/ }).waitFor();
  await isAccessible(page);
  await page.setViewportSize(PHONE);
  await isOnScreen(page.locator(".command").first());
  await page.setViewportSize(DESK);

  await go(page, "Actions");
  await sees(page, "delete secrets/general-kube-system-bootstrap-config");
  await sees(page, "Not started, because the policy's mode is observe");
  await page.getByRole("row", { name: /awaits approval.*regenerate/ }).waitFor();
  await page.getByRole("row", { name: /suggested.*dataVolumeType from SATA to SAS/ }).waitFor();
  await isAccessible(page);
  // By keyboard alone.
  await page.getByRole("button", { name: "Approve" }).press("Enter");
  await page.keyboard.type("a tester");
  await isAccessible(page);
  await page.keyboard.press("Enter");
  await page.getByRole("row", { name: /approved.*by a tester/ }).first().waitFor();
  await page.getByRole("row", { name: /ended.*regenerate.*helped/ }).waitFor();
  const plan = item(page, "Approved by a tester");
  await sees(plan, /^Plan [0-9a-f]{12} of stale-secret, ended/);
  await plan.getByText("Its steps").click();
  assert.deepEqual(await plan.locator(".steps .badge").allInnerTexts(), ["✓ done", "✓ done", "✓ done"]);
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
  await go(page, "Findings");
  await sees(page, "Slow at stage registered in us-east-iad-1");
  assert.deepEqual(page.complaints, []);
});
