import assert from "node:assert/strict";
import { renameSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { fleet } from "./fleet.js";
import { open } from "./harness.js";
import { each, go, item, sees, seesNo } from "./steps.js";

const policy = (name, wedgedAfter) => `apiVersion: unwedge.dev/v1
kind: Policy
metadata: {name: ${name}}
spec:
  plugin: builtin:wedge
  settings:
    wedgedAfter: ${wedgedAfter}
`;

test("a broken policy says whether an earlier version runs, and a running one shows its settings", async (t) => {
  const { signedIn, path, write } = await fleet(t, { files: { "policies/mine.yaml": policy("mine", "50m") }, flags: "--policies policies" });
  const pages = await open(t, signedIn);
  const row = (page) => item(page, "wedgedAfter: 50m");
  await each(pages, async (page) => {
    await go(page, "Policies");
    await sees(row(page), "mine");
    assert.equal(await page.getByText("earlier version").count(), 0);
  });

  write("policies/mine.yaml", policy("mine", "soon"));
  write("policies/blank.yaml", policy("blank", ""));
  await each(pages, async (page) => {
    await sees(item(page, /mine\.yaml.*Fix:/), "Its last good version keeps running");
    await sees(row(page), "earlier version");
    await sees(item(page, /blank\.yaml.*Fix:/), "This policy is not running");
  });

  renameSync(join(path, "policies/mine.yaml"), join(path, "policies/moved.yaml"));
  await each(pages, async (page) => {
    await sees(item(page, /moved\.yaml.*Fix:/), "This policy is not running");
    await seesNo(page, "keeps running");
  });
});
