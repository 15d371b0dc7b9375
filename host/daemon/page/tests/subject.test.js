import assert from "node:assert/strict";
import { test } from "node:test";

import { AGE, fleet, pool } from "./fleet.js";
import { open } from "./harness.js";
import { answer, each, go, isOnScreen, press, sees, titled } from "./steps.js";

/** The share of the chart's width over which the line of `ready`, which is green, is drawn. */
function filledShare(canvas) {
  const { data, width } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const columns = new Set();
  for (let at = 0; at < data.length; at += 4) {
    if (data[at + 1] > data[at] + 40 && data[at + 1] > data[at + 2] + 20) columns.add((at / 4) % width);
  }
  return columns.size / width;
}

test("a subject's cause and command come first, and its past is whole and in UTC", async (t) => {
  const { url, signedIn } = await fleet(t, { east: [pool("old", { region: "iad", age: AGE.wedged })] });
  const pages = await open(t, signedIn);
  await each(pages, async (page) => {
    for (const [arrive, title] of [[() => {}, "Fleet"], [() => go(page, "Findings"), "Findings"], [() => page.getByRole("link", { name: "pool old" }).click(), "pool old"]]) {
      await arrive();
      await titled(page, title);
      await sees(page, "Stuck at stage registered");
      await isOnScreen(page.locator(".command").first());
    }
    await sees(page, /^Began 2d 23h ago \(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d UTC\)/);
    const time = page.locator("time").first();
    assert.ok((await time.innerText()).includes((await time.getAttribute("datetime")).slice(11, 19)));
    await sees(page, "before the first count was recorded");
    await sees(page, /^wedgedAfter 45m passed 2d 22h ago/);
    assert.ok((await page.locator("canvas").evaluate(filledShare)) > 0.6);
  });
  const { width, height } = await pages[1].getByRole("button", { name: "Copy" }).first().boundingBox();
  assert.ok(width >= 44 && height >= 44);
  await press(pages[1], "Silence this subject");
  await answer(pages[1], { "Your name": "one", Reason: "known" });

  await each(pages, async (page) => {
    await sees(page, "Silenced by one: known");
    // So long a past would take minutes to make.
    await page.route("**/v1/subjects/*", async (route) => {
      const json = await (await route.fetch()).json();
      json.history?.push(...Array.from({ length: 40 }, (_, at) => ({ type: "fault", at: json.history.at(-1).at, fault: { message: `number ${at}.` } })));
      await route.fulfill({ json });
    });
    await page.getByText(/^Show \d+ earlier marks/).click();
    for (const words of ["Fault: number 0.", "Fault: number 39."]) await sees(page, words);
    await page.unrouteAll({ behavior: "wait" });

    await page.goto(`${url}/#/subject/nobody`);
    await titled(page, "No such subject");
    assert.ok(!(await page.locator("main").innerText()).includes("`"));
  });
});
