// Puts a report on the page.

import { html, show } from "./dom.js";
import { bytes, compact, milliseconds, nanoseconds, plural, whole } from "./format.js";

const byId = (id) => document.getElementById(id);
const faint = (text) => html("span", "faint", text);
const code = (text) => html("code", "", text);

// A replica that keeps up is never this far behind.
const laggingEntries = 1000;
const busiestShown = 5;

export function showState({ label, tone, alert = "" }) {
  byId("state").className = `badge ${tone}`;
  byId("alert").className = `alert ${tone}`;
  byId("alert").hidden = !alert;
  show(byId("state"), label);
  show(byId("alert"), alert);
  document.title = [label, byId("node").textContent, "Holdfast"].filter(Boolean).join(" · ");
}

function stateOf(report) {
  const members = report.members ?? [];
  const away = members.filter((member) => !member.reachable).map((member) => member.id);
  if (report.loading) {
    return { label: "Loading", tone: "warn", alert: "This node is loading its data, or has yet to join a cluster. Commands get LOADING." };
  }
  if (!report.serving) {
    const alert = `This node is not in touch with a leader, so commands wait briefly and then get TRYAGAIN. ${report.margin}`;
    return { label: "No leader", tone: "bad", alert };
  }
  if (fullness(report) >= 1) {
    return { label: "Full", tone: "bad", alert: `The data has reached maxmemory, so commands that would add to it get OOM. ${report.margin}` };
  }
  if (isBehind(report)) {
    return { label: "Catching up", tone: "warn", alert: "This node serves through the leader while its own replica catches up." };
  }
  if (away.length > 0) {
    return { label: "Degraded", tone: "warn", alert: `No answer from ${away.join(", ")}. ${report.margin}` };
  }
  return { label: "Serving", tone: "good" };
}

const fullness = (report) => (report.max_memory_bytes ? report.memory_bytes / report.max_memory_bytes : 0);

function isBehind(report) {
  const unreceived = report.members?.find((member) => member.id === report.id)?.lag ?? 0;
  return unreceived + report.commit_index - report.applied_index > laggingEntries;
}

// recent is what happened lately, or undefined until there are two reports.
export function showReport(report, recent) {
  show(byId("node"), report.id);
  const cluster = report.cluster_id && `cluster ${report.cluster_id.slice(0, 8)}`;
  show(byId("about"), [cluster, `version ${report.version}`, `up ${milliseconds(report.uptime_ms)}`].filter(Boolean).join(" · "));
  showState(stateOf(report));
  showTiles(report);
  showMembers(report);
  showCommands(recent);
  showLocks(report);
}

function showTiles(report) {
  const tile = (title, value, detail, tone = "") =>
    html("div", "", html("dt", "", title), html("dd", `value ${tone}`, value), html("dd", "faint", detail));
  const leader = report.serving && report.leader;
  const limit = report.max_memory_bytes ? `${whole(100 * fullness(report))}% of ${bytes(report.max_memory_bytes)}` : "no limit";
  show(byId("tiles"), [
    tile("Leader", leader || "none", `term ${report.term} · ${plural(report.elections, "election")}`, leader ? "" : "bad"),
    tile("Log position", whole(report.applied_index), `${whole(Math.max(report.commit_index - report.applied_index, 0))} yet to apply`),
    tile("Keys", whole(report.keys), "in all databases"),
    tile("Data", bytes(report.memory_bytes), limit, fullness(report) > 0.9 ? "warn" : ""),
    tile("Clients", whole(report.clients), `${whole(report.blocked)} blocked`),
    tile("Locks", whole(report.locks?.held ?? NaN), report.locks ? plural(report.locks.waiters, "waiter") : "loading"),
  ]);
}

function showMembers(report) {
  const role = (member) => {
    if (!member.reachable) return html("span", "badge bad", "unreachable");
    return html("span", `badge ${{ leader: "good", learner: "other" }[member.role] ?? ""}`, member.role);
  };
  show(byId("margin"), report.members ? `${report.margin} Lag is in log entries.` : "This node is not a member yet.");
  show(byId("members"), (report.members ?? []).map((member) => html("tr", "",
    html("td", "", html("b", "", member.id), member.id === report.id && html("span", "faint wide-only", " this node")),
    html("td", "", role(member)),
    html("td", "", code(member.addr)),
    html("td", "wide-only", code(member.peer_addr)),
    html("td", member.lag > laggingEntries ? "number toned warn" : "number", whole(member.reachable ? member.lag : NaN)),
  )));
}

function showCommands(recent) {
  const busiest = (recent?.commands ?? []).filter((command) => command.rate > 0).sort((a, b) => b.rate - a.rate);
  show(byId("commands-note"), busiest.length > 0 ? "In the last ten seconds." : recent ? "None in the last ten seconds." : "Measuring.");
  show(byId("commands"), busiest.slice(0, busiestShown).map((command) => html("tr", "",
    html("td", "", code(command.name.toUpperCase().replace("|", " "))),
    html("td", "number", compact(command.rate)),
    html("td", command.errors > 0 ? "number toned bad" : "number", compact(command.errors)),
    html("td", "number", nanoseconds(command.p99)),
  )));
}

function describeLocks(report) {
  const { locks } = report;
  if (!locks) return "Not known until the data is loaded.";
  let text = locks.held === 0 ? "No lock is held." : "In all databases, those with the most waiters first.";
  if (locks.held > locks.listed.length) {
    text = `${whole(locks.listed.length)} of ${whole(locks.held)}, those with the most waiters first. LOCK.LIST finds any others that you may read.`;
  }
  const current = report.serving && !isBehind(report);
  return current ? text : `${text} This is the node's own copy at log position ${whole(report.applied_index)}, and may be out of date.`;
}

function showLocks(report) {
  const owner = (name) => (name ? code(name) : faint("no owner"));
  const lines = (shown, total, line) => [
    ...shown.map((item, i) => html("div", "", line(item, i))),
    total > shown.length && html("div", "faint", `and ${whole(total - shown.length)} more`),
  ];
  const holder = ({ owner: name, token, left_ms: left }) => [
    owner(name), " ", faint(`· token ${token}`), " ",
    left < 0 ? html("span", "toned warn", "· lapsed") : faint(`· ${milliseconds(left)} left`),
  ];
  const waiter = ({ owner: name, node }, i) => [faint(`${i + 1}.`), " ", owner(name), " ", faint(`waits on ${node}`)];

  show(byId("locks-note"), describeLocks(report));
  show(byId("locks"), (report.locks?.listed ?? []).map((lock) => html("tr", "",
    html("td", "", code(lock.name), " ", faint(`db ${lock.db}${lock.permits > 1 ? ` · ${whole(lock.holders)} of ${whole(lock.permits)} permits` : ""}`)),
    html("td", "", lines(lock.next_to_lapse ?? [], lock.holders, holder)),
    html("td", "", lines(lock.next_in_line ?? [], lock.waiters, waiter)),
  )));
}
