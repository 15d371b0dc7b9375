// Writes each view of the demo into a folder, at a desk's width in light and at a phone's in dark.

import { demo, launch } from "./harness.js";

const { found: [url], stop } = await demo(300);
const browser = await launch();
const page = await browser.newPage();
await page.goto(url);
await page.getByRole("link", { name: "Findings", exact: true }).click();
await page.getByText(/Stuck at stage registered in us-central-dfw-1/).waitFor();
const subject = await page.getByRole("link", { name: "pool render-east" }).getAttribute("href");
for (const [name, hash] of Object.entries({ fleet: "#/", findings: "#/findings", subject, regions: "#/regions", actions: "#/actions", system: "#/system" })) {
  for (const [ending, colorScheme, width] of [["", "light", 1200], ["-phone", "dark", 390]]) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 700 });
    await page.goto(new URL(hash, url).href);
    await page.reload();
    await page.locator(".card").first().waitFor();
    await page.screenshot({ path: `${process.argv[2]}/${name}${ending}.png`, fullPage: true });
  }
}
await browser.close();
await stop();
