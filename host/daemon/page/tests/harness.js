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
  process.on("exit", () => child.kill("SIGKILL"));
  const lines = [child.stdout, child.stderr].map((input) => createInterface({ input }));
  const find = (pattern) => new Promise((resolve, reject) => {
    lines.forEach((it) => it.on("line", (line) => pattern.test(line) && resolve(line.match(pattern)[0])));
    child.on("exit", (status) => reject(new Error(`unwedge ended with ${status}`)));
  });
  const thaw = () => child.kill("SIGCONT");
  const stop = () => child.exitCode === null && child.signalCode === null && thaw() && child.kill() && once(child, "exit");
  return { found: await Promise.all(patterns.map(find)), stop, freeze: () => child.kill("SIGSTOP"), thaw };
}

export const demo = (speed) => start(`demo --speed ${speed}`, ".", [/http:\S+#token=\S+/, /\/\S+wedge\.yaml/]);

export const DESK = { width: 1280, height: 800 };
export const PHONE = { width: 390, height: 800 };

export const launch = () => chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" });

/** Opens a page at each size, with storage of its own. Its `complaints` are its errors and its requests to other hosts. */
export async function open(t, url, sizes = [DESK, PHONE]) {
  const browser = await launch();
  t.after(() => browser.close());
  const pages = [];
  for (const viewport of sizes) {
    // The zone is far from UTC, so that a local time would show.
    const page = await browser.newPage({ viewport, timezoneId: "Asia/Kolkata", permissions: ["clipboard-read", "clipboard-write"] });
    // The bound is only there to end a test that would hang.
    page.setDefaultTimeout(60_000);
    const complaints = [];
    page.on("console", (message) => complaints.push(message.text()));
    page.on("pageerror", (error) => complaints.push(error.message));
    page.on("request", (request) => request.url().startsWith(new URL(url).origin) || complaints.push(request.url()));
    await page.goto(url);
    pages.push(Object.assign(page, { complaints }));
  }
  return pages;
}

/** Calls the API as another client would. A body makes it a POST. */
export const client = (url, token) => async (path, body) => {
  const request = { headers: { Authorization: `Bearer ${token}` }, ...(body && { method: "POST", body: JSON.stringify(body) }) };
  return (await fetch(new URL(`/v1/${path}`, url), request)).text();
};
