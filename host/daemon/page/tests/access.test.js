import assert from "node:assert/strict";
import { test } from "node:test";

import { AGE, fleet, list, pool } from "./fleet.js";
import { open } from "./harness.js";
import { answer, each, go, press, sees, seesNo, titled } from "./steps.js";

test("a finding comes with no reload, its text stays text, and a read-only token has no controls", async (t) => {
  const markup = `<img src=x onerror="document.title='owned'"><b>x</b>`;
  const { url, write } = await fleet(t, {});
  const pages = await open(t, url);
  await each(pages, async (page) => {
    await sees(page, "This daemon needs a token");
    await press(page, "Sign in");
    assert.ok(!(await page.getByRole("dialog").innerText()).includes("`"));
    for (const [token, words] of [["guess", "not one of this daemon's tokens"], ["read-token", "There is nothing to judge yet"]]) {
      await answer(page, { "Your token": token });
      await sees(page, words);
    }
  });

  write("east/all.json", list([pool(markup, { region: markup, cluster: "cs", age: AGE.wedged })]));
  await each(pages, async (page) => {
    await page.getByRole("link", { name: `pool ${markup}` }).click();
    await titled(page, markup);
    for (const [view, words] of [["Findings", `registered in ${markup}`], ["Fleet", "Worst now"], ["Regions", "Which regions"], ["Actions", "To approve, dismiss or pause, sign in"], ["Policies", "Objects by listing"]]) {
      assert.equal(await page.locator("main img, main p b, main a:not(.tally) b, main bdi b").count(), 0);
      assert.equal(await page.getByRole("button", { name: /Pause|Approve|Dismiss|Silence/ }).count(), 0);
      await go(page, view);
      await sees(page, words);
    }
    assert.deepEqual(page.complaints, []);
    await assert.rejects(page.evaluate(() => (document.body.innerHTML = "<b>")), /TrustedHTML/);
  });
  const pause = (headers) => fetch(`${url}/v1/pause`, { method: "POST", headers, body: `{"reason": "r"}` }).then((it) => it.status);
  assert.deepEqual([await pause({ Origin: "http://other.invalid" }), await pause({ Authorization: "Bearer read-token" })], [401, 403]);
});

test("a link's bad token is refused, and a named token signs its own changes", async (t) => {
  const tokens = [{ name: "olga", role: "operator", token: { file: "olga" } }];
  const { url } = await fleet(t, { config: { api: { tokens } }, files: { olga: "olga-token" } });
  const pages = await open(t, `${url}/#token=deadbeef`);
  for (const [at, page] of pages.entries()) {
    await sees(page, "The link's token was refused");
    await page.getByRole("button", { name: "Sign in" }).waitFor();
    await page.goto(`${url}/#token=olga-token`);
    await page.getByRole("button", { name: "olga, operator: sign out" }).waitFor();
    await seesNo(page, "The link's token was refused");
    await page.goto(`${url}/#token=deadbeef`);
    await sees(page, "You are still signed in as before");

    await go(page, "Actions");
    await sees(page, "but not approve");
    await page.getByRole("button", { name: /Pause all|own pause/ }).click();
    assert.equal(await page.getByLabel("Your name").count(), 0);
    await answer(page, { Reason: `drill ${at}` });
    await page.getByRole("row", { name: `by olga (proven by their token): drill ${at}` }).waitFor();
  }
});

test("a dialog says whether a failed change may have been made, and cannot be cancelled once it is sent", async (t) => {
  const { signedIn } = await fleet(t, {});
  await each(await open(t, signedIn), async (page) => {
    const dialog = page.getByRole("dialog");
    const fails = async (handler, words) => {
      await page.route("**/v1/pause", handler, { times: 1 });
      await answer(page, { "Your name": "one", Reason: "a drill" });
      await sees(dialog.getByRole("alert"), words);
    };
    await go(page, "Actions");
    await press(page, "Pause all actions");
    await fails((route) => route.abort(), /^The daemon does not answer\. The change may have gone through/);
    await fails((route) => route.fulfill({ status: 502, body: "<html>" }), /^Something other than the daemon answered\. The change may have gone through/);
    await fails((route) => route.continue({ headers: {} }), /^The daemon does not know your token\. Nothing was changed\. Sign in again\.$/);
    const colourOf = (locator) => locator.evaluate((it) => getComputedStyle(it).color);
    assert.notEqual(await colourOf(dialog.getByText("Nothing was changed")), await colourOf(dialog));

    let release;
    const held = new Promise((resolve) => (release = resolve));
    await fails((route) => held.then(() => route.abort()), "Waiting for the daemon's answer");
    await page.keyboard.press("Escape");
    await page.keyboard.press("Escape");
    assert.ok(await dialog.getByRole("button", { name: "Cancel" }).isDisabled());
    release();
    await sees(dialog, "may have gone through");
  });
});
