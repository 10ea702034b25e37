// Asks the node for a report every second. The node keeps no history: the plots
// begin when the page is opened.

import { compact, nanoseconds } from "./format.js";
import { plot, spansMs } from "./plot.js";
import { between, continues } from "./rates.js";
import { showReport, showState } from "./view.js";

const intervalMs = 1000;
const recentMs = 10e3;

const plots = [
  plot(document.getElementById("rate"), {
    format: compact, least: 10,
    series: [{ key: "rate", label: "commands", tone: "good" }, { key: "errors", label: "errors", tone: "bad" }],
  }),
  plot(document.getElementById("latency"), {
    format: nanoseconds, least: 1e6,
    series: [{ key: "p50", label: "median", tone: "good" }, { key: "p99", label: "p99", tone: "other" }],
  }),
  plot(document.getElementById("commit"), {
    format: nanoseconds, least: 1e6,
    series: [{ key: "sync", label: "disk sync", tone: "good" }, { key: "commit", label: "commit", tone: "other" }],
  }),
];

let reports = []; // recent ones, each of which continues the one before
let samples = [];
let heardAt = null;
let patienceMs = 4000;

async function fetchReport() {
  // fetch refuses an address with a login in it. The browser sends that anyway.
  const url = Object.assign(new URL("status.json", location.href), { username: "", password: "" });
  const response = await fetch(url, { signal: AbortSignal.timeout(patienceMs) });
  if (!response.ok) throw Object.assign(new Error((await response.text()).trim()), { status: response.status });
  return response.json();
}

// take shows a report, and returns what happened since the last one.
function take(report) {
  heardAt = new Date();
  patienceMs = Math.max(4000, 8 * report.election_timeout_ms); // the node waits for its peers
  const last = reports.at(-1);
  if (last && !continues(last, report)) reports = [];
  const sample = reports.length > 0 ? between(last, report) : {};
  reports = [...reports.filter((old) => report.uptime_ms - old.uptime_ms <= recentMs), report];
  showReport(report, reports.length > 1 ? between(reports[0], report) : undefined);
  return sample;
}

function showFailure(error) {
  reports = [];
  const shown = heardAt ? ` What you see is from ${heardAt.toLocaleTimeString()}.` : "";
  showState(error.status
    ? { label: "Refused", tone: "bad", alert: `This node answers ${error.status}: ${error.message}.${shown}` }
    : { label: "Not answering", tone: "bad", alert: `This node does not answer. The rest of the cluster may well be serving.${shown}` });
}

for (;;) {
  const pause = new Promise((resolve) => setTimeout(resolve, intervalMs));
  const report = await fetchReport().catch(showFailure);
  document.body.classList.toggle("stale", !report);
  const at = Date.now();
  samples = [...samples.filter((sample) => at - sample.at <= spansMs.at(-1)), { at, ...(report && take(report)) }];
  for (const draw of plots) draw(samples);
  await pause;
}
