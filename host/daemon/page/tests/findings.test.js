import assert from "node:assert/strict";
import { test } from "node:test";

import { AGE, fleet, list, node, pool } from "./fleet.js";
import { open } from "./harness.js";
import { choose, each, go, item, sees, seesNo, titled } from "./steps.js";

const stuck = [1, 2, 3, 4, 5, 6, 7].map((number) => pool(`stuck-${number}`, { region: "iad", age: AGE.wedged - number }));
const others = [pool("healthy", { region: "ord", age: 600, cluster: "payments" }), node("healthy", 590), pool("young", { region: "dfw", age: AGE.waiting })];

test("a search finds any subject, the tally follows the filters, and every filter is shown", async (t) => {
  const { signedIn } = await fleet(t, { east: stuck, west: [...others, pool("slow", { region: "sjc", age: AGE.warn, labels: { team: "ml" } })] });
  await each(await open(t, signedIn), async (page) => {
    const tally = page.getByRole("group", { name: "Rows by verdict" });
    const search = page.getByRole("searchbox", { name: "Search" });
    await go(page, "Findings");
    await tally.getByRole("link", { name: "7 wedged" }).waitFor();

    const searches = new Set();
    page.on("request", (request) => searches.add(new URL(request.url()).searchParams.get("search")));
    // All in one task, so that a slow machine cannot make a pause in the typing.
    await search.evaluate((input) => [..."payments"].forEach((letter) => {
      input.value += letter;
      input.dispatchEvent(new Event("input"));
    }));
    await sees(item(page, "pool healthy"), "cluster payments");
    assert.deepEqual([...searches].filter(Boolean), ["payments"]);
    await search.fill("young");
    await sees(page, "pool young");
    await page.goBack();
    await sees(page, "pool stuck-1");
    assert.equal(await search.inputValue(), "");

    await choose(page, "Verdict", "ok");
    await sees(page, "pool healthy");
    await choose(page, "Verdict", "");
    await choose(page, "Region", "sjc");
    await seesNo(tally, "wedged");
    await tally.getByRole("link", { name: "1 warn" }).waitFor();
    await choose(page, "Region", "");
    await sees(tally, "wedged");
    await page.getByLabel("Labels").fill("team=ml");
    await page.keyboard.press("Enter");
    await seesNo(tally, "wedged");
    await sees(page, "pool slow");
    await page.getByRole("link", { name: "Clear the filters" }).click();
    await page.getByRole("link", { name: "Show more" }).click();
    await sees(page, "pool stuck-7");
    for (const [name, value] of new URLSearchParams(page.url().split("?")[1])) await sees(page, `${name}: ${value}`);
    await page.getByRole("link", { name: "Remove the filter code" }).click();
    await seesNo(page, "pool stuck-7");
    assert.deepEqual(page.complaints, []);
  });
});

test("a redraw keeps the selection and the focus, Back keeps the place, and one button says Copied", async (t) => {
  const { signedIn, write } = await fleet(t, { east: stuck.slice(1, 5) });
  const pages = await open(t, signedIn);
  await each(pages, async (page) => {
    await go(page, "Findings");
    await item(page, "pool stuck-3").locator("pre").selectText();
    await item(page, "pool stuck-3").getByRole("button", { name: "Copy" }).focus();
  });
  write("east/all.json", list(stuck.slice(0, 5)));
  for (const page of pages) {
    await sees(page, "pool stuck-1");
    assert.match(await page.evaluate(() => String(getSelection())), /^kubectl .*stuck-3/);
    assert.equal(await item(page, "pool stuck-3").locator("button:focus").count(), 1);

    for (const name of ["pool stuck-2", "pool stuck-4"]) {
      await item(page, name).getByRole("button", { name: "Copy" }).click();
      await sees(item(page, name), "Copied");
    }
    assert.equal(await item(page, "pool stuck-2").getByRole("button").innerText(), "Copy");
    assert.match(await page.evaluate(() => navigator.clipboard.readText()), /^kubectl .*stuck-4/);

    const link = page.getByRole("link", { name: "pool stuck-5" });
    await link.evaluate((it) => new Promise((resolve) => {
      addEventListener("scroll", resolve);
      document.documentElement.scrollTop += it.getBoundingClientRect().top - 300;
      setTimeout(resolve, 1000);
    }));
    const scrolled = () => page.evaluate(() => document.documentElement.scrollTop);
    const before = await scrolled();
    await link.click();
    await titled(page, "pool stuck-5");
    assert.equal(await scrolled(), 0);
    await page.goBack();
    await link.waitFor();
    assert.ok(before > 0);
    assert.equal(await scrolled(), before);
  }
});
