import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";

import { AGE, fleet, list, node, pool } from "./fleet.js";
import { open } from "./harness.js";
import { answer, each, go, isAccessible, item, press, sees, seesNo, titled } from "./steps.js";

test("the fleet is shown by source, with what no sink takes, and one silence covers one source", async (t) => {
  const sink = createServer((_, response) => response.end()).listen(0, "127.0.0.1");
  t.after(() => sink.close());
  await once(sink, "listening");
  const sinks = [{ name: "east-team", webhook: { url: `http://127.0.0.1:${sink.address().port}`, secret: { file: "secret" } }, match: { sources: ["east"] } }];
  const { signedIn, api } = await fleet(t, {
    east: [pool("web", { region: "iad", age: AGE.wedged })],
    west: ["one", "two"].map((namespace) => pool("web", { region: "iad", age: AGE.wedged, namespace })),
    config: { sinks },
    files: { secret: `whsec_${"A".repeat(32)}` },
  });
  await api("silences", { match: { sources: ["w*"], namespaces: ["three"] }, for: "1h", reason: "not there yet" });
  for (const page of await open(t, signedIn)) {
    const source = (name) => item(page, "Silence this source").filter({ has: page.getByRole("heading", { name }) });
    await titled(page, "Fleet");
    await sees(page, "No sink takes 2 alerts");
    await source("east").getByRole("link", { name: "1 wedged" }).waitFor();
    await source("west").getByRole("link", { name: "2 wedged" }).click();
    for (const namespace of ["one", "two"]) await sees(item(page, `source west · cluster space-iad · namespace ${namespace}`), "nobody is told");
    assert.equal(await item(page, "pool web").count(), 2);

    await go(page, "Fleet");
    await press(source("east"), "Silence this source");
    await answer(page, { "Your name": "one", "For how long": "soon", Reason: "an upgrade" });
    await sees(page.getByRole("dialog"), /must be a duration.*Nothing was changed/);
    await answer(page, { "For how long": "4h" });
    await sees(source("east"), "by one: an upgrade");
    await sees(source("east"), "· silenced");
    await sees(source("west"), "· partly silenced");
    await isAccessible(page);
    await go(page, "Findings");
    await sees(item(page, "source east"), "Silenced by one: an upgrade");
    assert.equal(await item(page, "Silenced by").count(), 1);

    await go(page, "Actions");
    await page.getByRole("row", { name: /\bsilenced.*east.*an upgrade.*until/ }).first().waitFor();
    await press(item(page, "Silenced: source east"), "End silence");
    await answer(page, {});
    await seesNo(page, "Silenced: source east");
    await go(page, "Findings");
    await sees(item(page, "source east"), "Routed to east-team");
  }
});

test("the region that delivers looks best, whenever its node came", async (t) => {
  const mixed = ["m1", "m2", "m3", "m4", "m5"].map((name) => pool(name, { region: "mixed", age: AGE.warn }));
  const late = (won) => pool("m6", { region: "mixed", age: AGE.waiting, won });
  const east = [pool("good", { region: "good", age: 600 }), node("good", 590), pool("slow", { region: "slow", age: AGE.warn }), ...mixed, node("m5", 26)];
  const { signedIn, write } = await fleet(t, { east: [...east, late(0)] });
  const pages = await open(t, signedIn);
  await each(pages, async (page) => {
    await go(page, "Regions");
    await page.getByRole("row", { name: /mixed.*4 of 5.*1 ready/ }).waitFor();
  });
  // A first node is timed only if the daemon has seen the wait begin.
  write("east/all.json", list([...east, late(1)]));
  await pages[0].getByRole("row", { name: /mixed.*4 of 6.*1 ready/ }).waitFor();
  write("east/all.json", list([...east, late(1), node("m6", 0)]));
  await each(pages, async (page) => {
    await page.getByRole("row", { name: /mixed.*4 of 6.*2 ready.*for pools that got one/ }).waitFor();
    assert.deepEqual(await page.locator("tbody a").allInnerTexts(), ["good", "mixed", "slow"]);
    assert.deepEqual(await page.locator("tbody .badge").allInnerTexts(), ["✓ delivering", "▲ partly short", "■ not delivering"]);
  });
});
