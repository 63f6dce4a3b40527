// Replaces each picture of curves by a uPlot that zooms and shows values, and makes links open their evidence.
// The numbers come from exploring.py. Names are only ever set as text.
(() => {
  "use strict";
  const FONT = "12px system-ui, sans-serif";
  const LANES = 3; // lines for the labels of marks that are close together
  const FOCUS_SECONDS = 1; // a link to a moment shows this much on either side, or of a long log a hundredth
  const zooms = new Map();
  const plots = [];

  const resolved = (colour) => getComputedStyle(document.documentElement).getPropertyValue(colour.slice(4, -1));
  const digits = (value, count) => String(Number(value.toPrecision(count)));
  const bytes = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)).buffer;

  function element(parent, tag, className, text = "") {
    return parent.appendChild(Object.assign(document.createElement(tag), { className, textContent: text }));
  }

  // The columns that uPlot takes: one x for all the curves, and null for a gap.
  function columns(panel, arrays) {
    const drawable = (y) => (Number.isFinite(y) && (y > 0 || !panel.y.log) ? y : null);
    return uPlot.join(panel.curves.map((curve) => [
      Array.from(new Float64Array(arrays[curve.x])),
      Array.from(new Float32Array(arrays[curve.y]), drawable),
    ]));
  }

  function drawMarks(plot, marks) {
    const { ctx, bbox } = plot;
    const ratio = uPlot.pxRatio;
    const line = 14 * ratio;
    const taken = Array.from({ length: LANES }, () => []);
    ctx.save();
    ctx.beginPath();
    ctx.rect(bbox.left, bbox.top, bbox.width, bbox.height);
    ctx.clip();
    Object.assign(ctx, { font: FONT.replace("12", 12 * ratio), textAlign: "left", textBaseline: "top", lineWidth: ratio });
    ctx.setLineDash([4 * ratio, 3 * ratio]);
    for (const mark of marks) {
      const scale = plot.scales[mark.axis];
      const [low, high] = [mark.low ?? -Infinity, mark.high ?? Infinity];
      if (high < scale.min || low > scale.max) continue;
      const [a, b] = [Math.max(low, scale.min), Math.min(high, scale.max)].map((at) => plot.valToPos(at, mark.axis, true));
      const box = mark.axis === "x" ? [a, bbox.top, b - a, bbox.height] : [bbox.left, b, bbox.width, a - b];
      ctx.fillStyle = ctx.strokeStyle = resolved(mark.colour);
      if (low === high) {
        ctx.strokeRect(...box);
      } else {
        ctx.globalAlpha = 0.16;
        ctx.fillRect(box[0], box[1], Math.max(box[2], ratio), box[3]);
      }
      const width = ctx.measureText(mark.label).width + 6 * ratio;
      const right = bbox.left + bbox.width;
      let [x, y] = [b - bbox.top < 0.3 * bbox.height ? right - width : bbox.left + ratio, Math.max(b - line - ratio, bbox.top)];
      if (mark.axis === "x") {
        x = a + width > right ? a - width : a + ratio;
        const lane = taken.findIndex((spans) => spans.every(([from, to]) => to < x || from > x + width));
        y = lane < 0 ? NaN : bbox.top + lane * line;
        if (mark.label) taken[lane]?.push([x, x + width]);
      }
      if (mark.label) {
        Object.assign(ctx, { globalAlpha: 0.75, fillStyle: resolved("var(--paper)") }).fillRect(x, y, width, line);
        Object.assign(ctx, { globalAlpha: 1, fillStyle: ctx.strokeStyle }).fillText(mark.label, x + 3 * ratio, y + ratio);
      }
      ctx.globalAlpha = 1;
    }
    ctx.restore();
  }

  function showValues(plot, tooltip, xLabel, panel) {
    const { idx, left } = plot.cursor;
    tooltip.hidden = idx == null || left < 0 || !plot.over.matches(":hover");
    if (tooltip.hidden) return;
    const values = panel.curves.flatMap((curve, index) => {
      const value = plot.data[index + 1][idx];
      return value != null && plot.series[index + 1].show ? [`${curve.label || panel.label}: ${digits(value, 6)}`] : [];
    });
    tooltip.textContent = [`${xLabel}: ${digits(plot.data[0][idx], plot.data[0][idx] > 1e5 ? 13 : 8)}`, ...values].join("\n");
    const onTheLeft = left > plot.over.clientWidth / 2;
    Object.assign(tooltip.style, { left: onTheLeft ? "0" : "", right: onTheLeft ? "" : "0" });
  }

  function axis(scale, more) {
    // On a logarithmic axis, uPlot leaves null in the place of the ticks that it does not label.
    const values = (plot, ticks) => ticks.map((tick) => (tick == null ? "" : digits(tick, 13)));
    const grid = { stroke: () => resolved("var(--line)"), width: 1, show: !scale.log };
    return { font: FONT, stroke: () => resolved("var(--soft)"), ticks: { show: false }, gap: 4, grid, values, ...more };
  }

  function explore(figure) {
    const { x, panels, arrays } = JSON.parse(figure.dataset.plot);
    const buffers = arrays.map(bytes);
    const holder = document.createElement("div");
    const own = [];
    let zoomed = false;
    const isWhole = (plot) => !zoomed && plot.series.slice(1).every((each) => each.show);
    const zoom = (min = x.low, max = x.high) => {
      zoomed = min !== x.low || max !== x.high;
      reset.hidden = !zoomed;
      own.forEach((plot) => plot.setScale("x", { min, max }));
    };
    figure.querySelector(".picture").after(holder);
    for (const panel of panels) {
      const last = panel === panels.at(-1);
      const tooltip = Object.assign(document.createElement("div"), { className: "tooltip", hidden: true });
      const fitted = panel.y.log ? (low, high) => uPlot.rangeLog(low, high, 10, false) : (low, high) => uPlot.rangeNum(low, high, 0.1, true);
      element(holder, "div", "axis-label", panel.label);
      const plot = new uPlot({
        width: figure.clientWidth,
        height: (panels.length > 1 ? 122 : 222) + (last ? 20 : 0),
        padding: [6, 14, last ? 0 : 6, 0],
        legend: { show: false },
        cursor: { y: false, drag: { setScale: false }, sync: { key: `plot-${plots.length}` }, bind: { dblclick: () => () => zoom() } },
        scales: {
          x: { time: false, distr: x.log ? 3 : 1, min: x.low, max: x.high, range: (_, low, high) => [low, high] },
          y: { distr: panel.y.log ? 3 : 1, range: (u, low, high) => (low == null || isWhole(u) ? [panel.y.low, panel.y.high] : fitted(low, high)) },
        },
        axes: [axis(x, { size: last ? 22 : 0, space: 70, ...(last ? {} : { values: () => [] }) }), axis(panel.y, { size: 56, space: 26 })],
        series: [{}, ...panel.curves.map((curve) => ({
          stroke: () => resolved(curve.colour),
          width: 1.3,
          dash: curve.dashed ? [5, 5] : [],
          points: { fill: () => resolved(curve.colour), size: curve.markers ? 6 : 3, space: curve.markers ? 0 : 8 },
        }))],
        hooks: {
          draw: [(u) => drawMarks(u, panel.marks)],
          setCursor: [(u) => showValues(u, tooltip, x.label, panel)],
          setSelect: [(u) => {
            const { left, width } = u.select;
            if (width > 3 && u.cursor.event) zoom(u.posToVal(left, "x"), u.posToVal(left + width, "x"));
            own.forEach((each) => each.setSelect({ width: 0, height: 0 }, false));
          }],
        },
      }, columns(panel, buffers), holder);
      plot.over.append(tooltip);
      own.push(plot);
    }
    plots.push(...own);
    element(holder, "div", "axis-label across", x.label);
    const tools = element(holder, "div", "tools", "Drag to zoom; point to read values. ");
    const reset = Object.assign(element(tools, "button", "", "Show all"), { hidden: true, onclick: () => zoom() });
    for (const entry of figure.querySelectorAll(".legend > span")) {
      const button = Object.assign(document.createElement("button"), { title: "Hide or show", ariaPressed: "true" });
      entry.replaceWith(button);
      button.append(entry);
      button.onclick = () => {
        const show = button.ariaPressed === "false";
        button.ariaPressed = String(show);
        panels.forEach((panel, row) => panel.curves.forEach((curve, index) => {
          if (curve.label === entry.textContent) own[row].setSeries(index + 1, { show });
        }));
      };
    }
    figure.classList.add("explored");
    zooms.set(figure, (time) => {
      const side = Math.max(FOCUS_SECONDS, (x.high - x.low) / 100);
      if (x.label.startsWith("Time") && time >= x.low && time <= x.high && x.high - x.low > 4 * side) {
        zoom(Math.max(time - side, x.low), Math.min(time + side, x.high));
      }
    });
    return own;
  }

  // A plot is built once it has a width, which in a fold is when that opens.
  const built = new Map();
  function fit(figure) {
    const width = figure.closest("details:not([open])") ? 0 : figure.clientWidth;
    if (width && !built.has(figure)) built.set(figure, explore(figure));
    for (const plot of (width && built.get(figure)) || []) {
      if (plot.width !== width) plot.setSize({ width, height: plot.height });
    }
  }
  const fitAll = () => document.querySelectorAll("[data-plot]").forEach(fit);

  function follow(link) {
    const target = document.getElementById(link.hash.slice(1));
    for (let fold = target.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
    fitAll();
    if (link.dataset.time) {
      queueMicrotask(() => target.querySelectorAll(".explored").forEach((figure) => zooms.get(figure)(Number(link.dataset.time))));
    }
  }

  fitAll();
  addEventListener("resize", fitAll);
  addEventListener("toggle", fitAll, true);
  addEventListener("click", ({ target }) => target.matches("a[href^='#']") && follow(target));
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => plots.forEach((plot) => plot.redraw(false)));
})();
