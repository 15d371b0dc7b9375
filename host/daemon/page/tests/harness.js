// A real daemon and a real Chromium.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

export function folder() {
  const path = mkdtempSync(join(tmpdir(), "unwedge-"));
  process.on("exit", () => rmSync(path, { recursive: true, force: true }));
  const write = (name, content) => {
    mkdirSync(dirname(join(path, name)), { recursive: true });
    writeFileSync(join(path, ".saving"), typeof content === "string" ? content : JSON.stringify(content));
    renameSync(join(path, ".saving"), join(path, name));
  };
  return { path, write };
}

/** Starts the binary that UNWEDGE names, and gives the first match of each pattern in what it prints. */
export async function start(args, cwd, patterns) {
  const child = spawn(process.env.UNWEDGE, args.split(" "), { cwd });
  process.on("exit", () => child.kill());
  const lines = [child.stdout, child.stderr].map((input) => createInterface({ input }));
  const find = (pattern) => new Promise((resolve, reject) => {
    lines.forEach((it) => it.on("line", (line) => pattern.test(line) && resolve(line.match(pattern)[0])));
    child.on("exit", (status) => reject(new Error(`unwedge ended with ${status}`)));
  });
  const stop = () => child.exitCode === null && child.kill() && once(child, "exit");
  return { found: await Promise.all(patterns.map(find)), stop };
}

export const demo = (speed) => start(`demo --speed ${speed}`, ".", [/http:\S+#token=\S+/, /\/\S+wedge\.yaml/]);

export async function open(url, options = {}) {
  const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" });
  const page = await browser.newPage(options);
  // The bound is only there to end a test that would hang.
  page.setDefaultTimeout(150_000);
  const complaints = [];
  page.on("console", (message) => complaints.push(message.text()));
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("request", (request) => request.url().startsWith(new URL(url).origin) || complaints.push(request.url()));
  await page.goto(url);
  return { page, complaints, close: () => browser.close() };
}
