// The counts of each stage over time. The timeline beside it says the same in words.

import { h } from "./dom.js";

/** @import { Json } from "./api.js" */
/** @import Plot from "uplot" */
/** @typedef {{ at: number, label: string }} Threshold */
/** @typedef {{ at: number, number: number }} Mark */

const HEIGHT = 280;
const DAY = 86400;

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

/** @param {Plot} plot @param {Mark[]} marks @param {Threshold[]} thresholds */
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
  /** Moves a label as far as it must to stay whole. @param {string} label @param {number} share How much of it lies left of `x`. @param {number} x @param {number} y */
  const write = (label, share, x, y) => {
    const { width } = ctx.measureText(label);
    ctx.fillText(label, Math.max(0, Math.min(x - share * width, ctx.canvas.width - width)), y);
  };
  ctx.save();
  Object.assign(ctx, { font: `${12 * unit}px system-ui, sans-serif`, lineWidth: unit, strokeStyle: faint, fillStyle: ink, textAlign: "left", textBaseline: "bottom" });
  thresholds.forEach(({ at, label }, row) => {
    const [x, top] = [plot.valToPos(at, "x", true), bbox.top - (20 + 15 * (row % 2)) * unit];
    rule(x, bbox.top, [5, 4]);
    // It breaks for the row of the marks' numbers.
    ctx.fillRect(x - unit / 2, top - 12 * unit, unit, bbox.top - top - 7 * unit);
    if (x > ctx.canvas.width / 2) write(label, 1, x - 4 * unit, top);
    else write(label, 0, x + 4 * unit, top);
  });
  // Marks that would cover each other share a label.
  const places = marks.map((mark) => plot.valToPos(mark.at, "x", true));
  for (let first = 0, last; first < places.length; first = last + 1) {
    const x = places[first] ?? 0;
    last = Math.max(first, places.findLastIndex((it) => it - x < 40 * unit));
    write([...new Set([marks[first]?.number, marks[last]?.number])].join("–"), 0.5, x, bbox.top - 3 * unit);
  }
  places.forEach((x) => rule(x, bbox.top, [1, 3]));
  ctx.restore();
}

/** @param {number[]} ticks @param {number} span */
function clockLabels(ticks, span) {
  const [from, to] = span > DAY ? [5, 16] : [11, span < 600 ? 19 : 16];
  return ticks.map((tick) => new Date(tick * 1000).toISOString().slice(from, to).replace("T", "\n"));
}

/** Draws once the frame is on the page, and again when its width changes. @param {HTMLElement} frame @param {() => Plot} create */
function drawWhenShown(frame, create) {
  /** @type {Plot | undefined} */
  let plot;
  const sizer = new ResizeObserver(() => {
    if (frame.isConnected) return (plot ??= create()).setSize({ width: frame.clientWidth, height: HEIGHT });
    sizer.disconnect();
    plot?.destroy();
  });
  sizer.observe(frame);
}

/** @param {Json[]} counts @param {Mark[]} allMarks @param {Threshold[]} allThresholds @param {number} now */
export function chart(counts, allMarks, allThresholds, now) {
  const stages = STAGES.filter(([name]) => counts.some((past) => typeof past.counts[name] === "number"));
  if (stages.length === 0) return null;
  const last = counts.at(-1);
  const [from, end] = [second(counts[0]), Math.max(now, second(last) + 1)];
  // The counts fill at least half of the width. A threshold from long before or after them would leave it blank.
  const thresholds = allThresholds.filter(({ at }) => at >= from && at <= end + (end - from));
  const marks = allMarks.filter(({ at }) => at >= from).map(({ at, number }) => ({ at, number }));
  const to = Math.max(end, ...thresholds.map((it) => it.at));
  // An unknown count is a gap, never a zero.
  const lines = stages.map(([name]) => [...counts, last].map((past) => past.counts[name] ?? null));
  const present = stages.map(([name]) => `${name} ${last.counts[name] ?? "unknown"}`);
  const label = `Counts over time. Now: ${present.join(", ")}. ${allThresholds.map((it) => it.label).join(", ")}`;
  // The chart takes its colours when it is drawn.
  const key = JSON.stringify([label, from, end, lines, marks, thresholds, matchMedia("(prefers-color-scheme: dark)").matches]);
  const frame = h("div.chart", { role: "img", "aria-label": label, "data-key": key, "data-whole": "" });
  drawWhenShown(frame, () => {
    const Library = /** @type {typeof Plot} */ (Reflect.get(globalThis, "uPlot"));
    const axis = { stroke: colour("--faint"), grid: { show: false }, ticks: { stroke: colour("--line") } };
    const digits = Math.max(1, ...lines.flat().map((count) => (count ?? 0).toLocaleString("en").length));
    return new Library(
      {
        width: frame.clientWidth,
        height: HEIGHT,
        padding: [54, 28, 0, 0],
        legend: { show: false },
        cursor: { show: false },
        tzDate: (at) => Library.tzDate(new Date(at * 1000), "Etc/UTC"),
        scales: { x: { range: [from - (to - from) / 40, to + (to - from) / 40] }, y: { range: (_, __, most) => [-0.08 * (most || 1), 1.1 * (most || 1)] } },
        axes: [{ ...axis, space: 70, values: (_, ticks) => clockLabels(ticks, to - from) }, { ...axis, size: 28 + 8 * digits, incrs: [1, 2, 5, 10, 20, 50, 100, 200, 500, 1e3, 1e4, 1e5] }],
        series: [{}, ...stages.map(([, tone, width, dash]) => ({ stroke: colour(tone), width, dash: dash.map((it) => it * devicePixelRatio), points: { show: false }, paths: Library.paths.stepped?.({ align: 1 }) }))],
        hooks: { draw: [(it) => annotate(it, marks, thresholds)] },
      },
      [[...counts.map(second), end], ...lines],
      frame,
    );
  });
  const legend = stages.map(([, tone, width, , style], at) => {
    const sample = h("i", {});
    sample.style.borderTop = `${width}px ${style} var(${tone})`;
    return h("li", {}, sample, present[at]);
  });
  return [frame, h("ul.legend", {}, legend, h("li.faint", {}, "Times are in UTC."))];
}
