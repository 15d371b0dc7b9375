// A daemon on two folders of Spot objects, which are its sources `east` and `west`.

import { setTimeout as sleep } from "node:timers/promises";

import { client, folder, start } from "./harness.js";

const minutesAgo = (minutes) => new Date(Date.now() - minutes * 60_000).toISOString().replace(/\.\d+/, "");

/** By the built-in policy, a pool with no node is waiting, slow or stuck at these ages. */
export const AGE = { waiting: 1, warn: 30, wedged: 71 * 60 + 30 };

export const node = (pool, minutes) => ({
  apiVersion: "v1",
  kind: "Node",
  metadata: { name: `${pool}-node`, labels: { "nodepool.ngpc.rxt.io/name": pool }, creationTimestamp: minutesAgo(minutes) },
  status: { conditions: [{ type: "Ready", status: "True", lastTransitionTime: minutesAgo(minutes) }] },
});

/** A pool of one server, and its cloudspace. */
export function pool(name, { region, age, won = 1, labels = {}, namespace = "org", cluster = `space-${region}` }) {
  const object = (kind, name, rest) => ({ apiVersion: "ngpc.rxt.io/v1", kind, metadata: { name, namespace, labels, creationTimestamp: minutesAgo(age) }, ...rest });
  return [
    object("CloudSpace", cluster, { spec: { region }, status: { phase: "Ready", health: "Healthy", firstReadyTimestamp: minutesAgo(age) } }),
    object("SpotNodePool", name, { spec: { cloudSpace: cluster, desired: 1 }, status: { wonCount: won } }),
  ];
}

export function list(objects) {
  const distinct = new Map(objects.flat().map((it) => [`${it.kind} ${it.metadata.namespace} ${it.metadata.name}`, it]));
  return { apiVersion: "v1", kind: "List", items: [...distinct.values()] };
}

/** Its shared tokens are `full-token` and `read-token`. `files` are further files, by name. */
export async function fleet(t, { east = [], west = [], config = {}, files = {}, flags = "" }) {
  const { path, write } = folder();
  const sources = ["east", "west"].map((name) => ({ name, files: { path: name, listed: ["Node"] } }));
  const api = { token: { file: "full" }, readToken: { file: "read" }, ...config.api };
  write("config.json", { apiVersion: "unwedge.dev/v1", kind: "Config", sources, ...config, api });
  const all = { full: "full-token", read: "read-token", "east/all.json": list(east), "west/all.json": list(west), ...files };
  for (const [name, content] of Object.entries(all)) write(name, content);
  const daemon = await start(`run --state state --config config.json --listen 127.0.0.1:0 ${flags}`.trim(), path, [/http:\/\/[\d.:]+/]);
  t.after(daemon.stop);
  const [url] = daemon.found;
  while (!(await fetch(`${url}/readyz`)).ok) await sleep(50);
  return { ...daemon, url, signedIn: `${url}/#token=full-token`, path, write, api: client(url, "full-token") };
}
