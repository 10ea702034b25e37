import { html, show, svg } from "./dom.js";

// The time shown grows through these as samples come in.
export const spansMs = [30e3, 60e3, 120e3, 300e3];

const [left, top, bottom] = [48, 6, 20];

// ceiling returns a round number not below n, whose half is round too.
function ceiling(n) {
  const power = 10 ** Math.floor(Math.log10(n));
  return power * [1, 2, 3, 4, 6, 8, 10].find((step) => step * power >= n);
}

// stretches splits samples wherever one lacks the figure.
function stretches(samples, key) {
  const all = [[]];
  for (const sample of samples) {
    if (Number.isFinite(sample[key])) all.at(-1).push(sample);
    else all.push([]);
  }
  return all.filter((stretch) => stretch.length > 0);
}

// plot adds a chart to a section, and returns the function that gives it samples.
// Each series names a figure of the samples. The axis reaches least, or higher.
export function plot(section, { series, format, least }) {
  const legend = html("p", "legend");
  const chart = svg("svg", { role: "img", "aria-label": section.textContent });
  section.append(legend, chart);
  let samples = [];
  let pointerX = null;

  function draw() {
    const { width, height } = chart.getBoundingClientRect();
    const now = samples.at(-1)?.at ?? 0;
    const span = spansMs.find((ms) => now - ms <= samples[0]?.at) ?? spansMs[0];
    const most = ceiling(Math.max(least, ...series.flatMap(({ key }) => samples.map((sample) => sample[key] || 0))));
    const x = (sample) => width - ((width - left) * (now - sample.at)) / span;
    const y = (value) => height - bottom - ((height - bottom - top) * value) / most;

    const axes = [0, most / 2, most].flatMap((value) => [
      svg("line", { x1: left, x2: width, y1: y(value), y2: y(value) }),
      svg("text", { x: left - 7, y: y(value) + 4, "text-anchor": "end" }, value ? format(value) : "0"),
    ]);
    // A red line along the axis would alarm for nothing.
    const drawn = series.filter(({ key, tone }) => tone !== "bad" || samples.some((sample) => sample[key] > 0));
    const curves = drawn.flatMap(({ key, tone }) =>
      stretches(samples, key).flatMap((stretch) => {
        const path = "M" + stretch.map((sample) => `${x(sample).toFixed(1)} ${y(sample[key]).toFixed(1)}`).join("L");
        return [
          svg("path", { class: `area ${tone}`, d: `${path}V${y(0)}H${x(stretch[0])}Z` }),
          svg("path", { class: `curve ${tone}`, d: `${path}h0` }), // h0 makes a dot of a lone sample
        ];
      }),
    );
    const pointed = pointerX !== null && samples.find((sample) => x(sample) >= pointerX);
    chart.replaceChildren(
      ...axes,
      ...curves,
      svg("text", { x: left, y: height - 3 }, `${span < 60e3 ? `${span / 1e3} s` : `${span / 60e3} min`} ago`),
      svg("text", { x: width, y: height - 3, "text-anchor": "end" }, pointed ? `${Math.round((now - pointed.at) / 1e3)} s ago` : "now"),
      ...(pointed ? [svg("line", { class: "cursor", x1: x(pointed), x2: x(pointed), y1: top, y2: y(0) })] : []),
    );
    const current = pointed || samples.at(-1);
    show(legend, series.map(({ key, label, tone }) => html("span", tone, `${label} `, html("b", "", format(current?.[key] ?? NaN)))));
  }

  chart.addEventListener("pointermove", (event) => {
    pointerX = event.clientX - chart.getBoundingClientRect().left;
    draw();
  });
  chart.addEventListener("pointerleave", () => {
    pointerX = null;
    draw();
  });
  new ResizeObserver(draw).observe(section);
  return (latest) => {
    samples = latest;
    draw();
  };
}
