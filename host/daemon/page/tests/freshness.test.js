import assert from "node:assert/strict";
import { test } from "node:test";

import { AGE, fleet, list, pool } from "./fleet.js";
import { open } from "./harness.js";
import { each, go, isAccessible, isOnScreen, item, sees, seesNo, titled } from "./steps.js";

test("what is out of date never looks current, and a view that cannot load never shows another", async (t) => {
  const east = ["a", "b", "c", "d", "e"].map((name) => pool(name, { region: "iad", age: AGE.wedged }));
  const west = [pool("far", { region: "sjc", age: AGE.warn })];
  const { signedIn, write, freeze, thaw, stop } = await fleet(t, { east, west });
  const pages = await open(t, signedIn);
  const alarm = (page) => page.locator("#alarms p");
  const isMarked = (page) => page.locator(".command").last().evaluate((it) => getComputedStyle(it, "::before").content.includes("Out of date"));

  await each(pages, (page) => page.getByRole("link", { name: "1 warn" }).waitFor());
  write("west/all.json", "{");
  await each(pages, async (page) => {
    await sees(page.locator(".source").first(), /^west/);
    await sees(page.locator(".source").first(), "may be out of date");
    await go(page, "Findings");
    await sees(item(page, "pool far"), "out of date");
    await item(page, "pool e").locator(".command").scrollIntoViewIfNeeded();
    await sees(alarm(page), "Not up to date: west");
    await isOnScreen(alarm(page));
  });
  write("west/all.json", list(west));
  await each(pages, (page) => seesNo(page, "Not up to date"));

  freeze();
  await each(pages, async (page) => {
    await sees(page, /the daemon\..*What is shown is \d+s old/);
    await isOnScreen(alarm(page));
    assert.ok(await isMarked(page));
    await page.getByRole("link", { name: "pool a", exact: true }).click();
    await titled(page, "Cannot load this view");
    assert.equal(await page.locator(".command").count(), 0);
  });
  thaw();
  await each(pages, async (page) => {
    await titled(page, "pool a");
    await seesNo(page, "This page keeps trying");
    assert.ok(!(await isMarked(page)));
  });

  // A link gives a sign at once, before anything is known to be wrong.
  freeze();
  await each(pages, async (page) => {
    await page.getByRole("link", { name: "cluster space-iad" }).click();
    await titled(page, "Loading");
  });
  thaw();
  await each(pages, (page) => titled(page, "cluster space-iad"));

  await stop();
  await each(pages, (page) => sees(page, /Lost the daemon\. The daemon does not answer\. What is shown is \d+s old/));
  await isAccessible(pages[0]);
  await each(pages, async (page) => {
    await go(page, "Regions");
    await titled(page, "Cannot load this view");
    await seesNo(page, "space-iad");
  });
});
