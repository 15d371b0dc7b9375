// The counts of each stage over time. The timeline beside it says the same in words.

import { h } from "./dom.js";

/** @import { Json } from "./api.js" */
/** @import Plot from "uplot" */
/** @typedef {{ at: number, label: string }} Threshold */

/** @type {Array<[string, string, number, number[], string]>} Lines often lie on each other, so each has its own width and dash. */
const STAGES = [
  ["desired", "--line", 9, [], "solid"],
  ["granted", "--blue", 4, [10, 7], "dashed"],
  ["launched", "--violet", 2, [6, 4], "dashed"],
  ["registered", "--amber", 5, [3, 6], "dotted"],
  ["ready", "--green", 2, [], "solid"],
];

/** @param {string} name */
function colour(name) {
  const probe = document.body.appendChild(h("i", {}));
  probe.style.color = `var(${name})`;
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}

/** @param {Json} past */
const second = (past) => Date.parse(past.at) / 1000;

/** @param {Plot} plot @param {Json[]} marks @param {Threshold[]} thresholds */
function annotate(plot, marks, thresholds) {
  const { ctx, bbox } = plot;
  const [unit, faint, ink] = [devicePixelRatio, colour("--faint"), colour("--ink")];
  /** @param {number} x @param {number} top @param {number[]} dash */
  const rule = (x, top, dash) => {
    ctx.setLineDash(dash.map((it) => it * unit));
    ctx.beginPath();
    ctx.moveTo(x, top);
    ctx.lineTo(x, bbox.top + bbox.height);
    ctx.stroke();
  };
  ctx.save();
  Object.assign(ctx, { font: `${12 * unit}px system-ui, sans-serif`, lineWidth: unit, strokeStyle: faint, fillStyle: ink, textBaseline: "bottom" });
  thresholds.forEach(({ at, label }, row) => {
    const [x, top] = [plot.valToPos(at, "x", true), bbox.top - (20 + 15 * (row % 2)) * unit];
    rule(x, bbox.top, [5, 4]);
    // It breaks for the row of the marks' numbers.
    ctx.fillRect(x - unit / 2, top - 12 * unit, unit, bbox.top - top - 7 * unit);
    ctx.textAlign = x > bbox.left + 110 * unit ? "right" : "left";
    ctx.fillText(label, x + (ctx.textAlign === "right" ? -4 : 4) * unit, top);
  });
  ctx.textAlign = "center";
  // Marks that would cover each other share a label.
  const places = marks.map((past) => plot.valToPos(second(past), "x", true));
  for (let first = 0, last; first < places.length; first = last + 1) {
    const x = places[first] ?? 0;
    last = Math.max(first, places.findLastIndex((it) => it - x < 30 * unit));
    ctx.fillText(first === last ? `${first + 1}` : `${first + 1}–${last + 1}`, x, bbox.top - 3 * unit);
  }
  places.forEach((x) => rule(x, bbox.top, [1, 3]));
  ctx.restore();
}

/** @param {Json[]} counts @param {Json[]} marks @param {Threshold[]} thresholds @param {number} now */
export function chart(counts, marks, thresholds, now) {
  const stages = STAGES.filter(([name]) => counts.some((past) => typeof past.counts[name] === "number"));
  if (stages.length === 0) return null;
  const last = counts.at(-1);
  const times = [...counts.map(second), Math.max(now, second(last) + 1)];
  const all = [...times, ...marks.map(second), ...thresholds.map((it) => it.at)];
  const [from, to] = [Math.min(...all), Math.max(...all)];
  const present = stages.map(([name]) => `${name} ${last.counts[name] ?? "unknown"}`);
  const frame = h("div", { role: "img", "aria-label": `Counts over time. Now: ${present.join(", ")}. ${thresholds.map((it) => it.label).join(", ")}` });
  const Library = /** @type {typeof Plot} */ (Reflect.get(globalThis, "uPlot"));
  const axis = { stroke: colour("--faint"), grid: { show: false }, ticks: { stroke: colour("--line") } };
  const plot = new Library(
    {
      width: 300,
      height: 280,
      padding: [54, 14, 0, 0],
      legend: { show: false },
      cursor: { show: false },
      scales: { x: { range: [from - (to - from) / 40, to + (to - from) / 40] }, y: { range: (_, __, most) => [-0.08 * (most || 1), 1.1 * (most || 1)] } },
      axes: [{ ...axis, space: 70 }, { ...axis, size: 36, incrs: [1, 2, 5, 10, 20, 50, 100, 200, 500, 1e3, 1e4, 1e5] }],
      series: [{}, ...stages.map(([, tone, width, dash]) => ({ stroke: colour(tone), width, dash: dash.map((it) => it * devicePixelRatio), points: { show: false }, paths: Library.paths.stepped?.({ align: 1 }) }))],
      hooks: { draw: [(it) => annotate(it, marks, thresholds)] },
    },
    // An unknown count is a gap, never a zero.
    [times, ...stages.map(([name]) => [...counts, last].map((past) => past.counts[name] ?? null))],
    frame,
  );
  const sizer = new ResizeObserver(() => {
    if (frame.isConnected) return plot.setSize({ width: frame.clientWidth, height: 280 });
    sizer.disconnect();
    plot.destroy();
  });
  sizer.observe(frame);
  const legend = stages.map(([, tone, width, , style], at) => {
    const sample = h("i", {});
    sample.style.borderTop = `${width}px ${style} var(${tone})`;
    return h("li", {}, sample, present[at]);
  });
  return [frame, h("ul.legend", {}, legend)];
}
