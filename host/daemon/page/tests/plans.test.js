import assert from "node:assert/strict";
import { test } from "node:test";

import { client, demo, open } from "./harness.js";
import { answer, each, go, item, press, sees } from "./steps.js";

test("an approval never erases a dismissal, shows while it waits for a resume, and is written once", async (t) => {
  const { found: [url], stop } = await demo(600);
  t.after(stop);
  const pages = await open(t, url);
  const [desk, phone] = pages;
  const api = client(url, url.split("#token=")[1]);
  const lines = async (event) => (await api("ledger")).split("\n").filter((line) => line.includes(`"event":"${event}"`)).length;
  const begin = async (page, button, name) => {
    await press(page, button);
    await page.getByLabel("Your name").fill(name);
  };
  const submit = (page) => page.getByRole("dialog").getByRole("button").first();

  await each(pages, (page) => go(page, "Actions"));
  await begin(desk, "Pause all actions", "one");
  await desk.getByLabel("Reason").fill("a drill");
  await submit(desk).dblclick();
  await sees(phone, "All actions are paused");
  await begin(desk, "Approve", "one");
  await sees(desk.getByRole("dialog"), /source simulation · namespace cloud-init-settings/);
  await begin(phone, "Dismiss", "two");
  await submit(phone).dblclick();
  await phone.getByRole("row", { name: /dismissed.*by two/ }).waitFor();
  await submit(desk).click();
  await sees(desk.getByRole("dialog"), /(two.*dismissed|dismissed.*two).*Nothing was changed/i);
  await press(desk, "Cancel");
  assert.deepEqual([await lines("paused"), await lines("dismissed"), await lines("approved")], [1, 1, 0]);

  await sees(desk, "Dismissed by two");
  await begin(phone, "Undo and approve", "three");
  await submit(phone).dblclick();
  await each(pages, async (page) => {
    await item(page, "Approved by three. It starts on resume.").getByRole("button", { name: "Dismiss" }).waitFor();
    await press(page, "Resume");
    await sees(page, "These are approved, and will then start: regenerate");
  });
  assert.deepEqual([await lines("approved"), await lines("started")], [1, 0]);

  // The demo's repair never fails, so its answer is changed into that of one that has.
  await press(phone, "Cancel");
  await answer(desk, { "Your name": "one" });
  await each(pages, async (page) => {
    await page.route("**/v1/actions?*", async (route) => {
      const json = await (await route.fetch()).json();
      for (const plan of json.plans.filter((it) => it.beganAt)) {
        Object.assign(plan, { state: "failed", endedAt: plan.beganAt, detail: "the server said no" });
        plan.steps.forEach((step, at) => (step.state = ["done", "failed", "waiting"][at]));
      }
      await route.fulfill({ json });
    });
    await sees(page.locator(".steps > li").filter({ hasText: /^wake .*failed/ }), "The server said no.");
    await sees(page.locator(".steps > li").filter({ hasText: /^wait / }), "not reached");
    await page.unrouteAll({ behavior: "wait" });
  });
});
