// What a reader does and sees.

import assert from "node:assert/strict";
import axe from "axe-core";

import { DESK, PHONE } from "./harness.js";

export const sees = (within, words) => within.getByText(words).filter({ visible: true }).first().waitFor();
export const seesNo = (within, words) => within.getByText(words).first().waitFor({ state: "detached" });
export const go = (page, name) => page.getByRole("navigation").getByRole("link", { name }).click();
export const titled = (page, name) => page.getByRole("heading", { level: 1, name }).waitFor();
export const press = (within, name) => within.getByRole("button", { name, exact: true }).click();
export const each = (pages, steps) => Promise.all(pages.map(steps));

/** The item of a list that has these words. */
export const item = (page, hasText) => page.locator(".items > li").filter({ hasText });

/** Chooses a filter, which on a phone has to be unfolded first. */
export async function choose(page, name, value) {
  const list = page.getByLabel(name, { exact: true });
  await list.waitFor({ state: "attached" });
  if (!(await list.isVisible())) await page.getByText("Filters", { exact: true }).click();
  await list.selectOption(value);
}

/** Fills in the open dialog, and submits it. */
export async function answer(page, values) {
  for (const [label, value] of Object.entries(values)) await page.getByRole("dialog").getByLabel(label).fill(value);
  await page.getByRole("dialog").getByRole("button").first().click();
}

export async function isOnScreen(locator) {
  const { y, height } = await locator.boundingBox();
  assert.ok(y >= 0 && y + height <= locator.page().viewportSize().height, `${locator} is from ${y} to ${y + height}`);
}

/** In dark at a phone's width, and in light at a desk's. */
export async function isAccessible(page) {
  const size = page.viewportSize();
  for (const [colorScheme, viewport] of [["dark", { ...PHONE, width: 375 }], ["light", DESK]]) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize(viewport);
    await page.evaluate(axe.source);
    const { violations } = await page.evaluate("axe.run()");
    assert.deepEqual(violations.map((it) => `${it.id}: ${it.nodes[0].html}`), []);
    await page.waitForFunction(() => document.documentElement.scrollWidth <= innerWidth);
  }
  await page.setViewportSize(size);
}
