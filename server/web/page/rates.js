// What happened between two reports of a node's counters.

const minus = (after, before) => after.map((count, i) => count - (before?.[i] ?? 0));

// percentile interpolates within a bucket, as Prometheus does. The counts are
// cumulative, and the last has no bound.
function percentile(share, counts, bounds) {
  if (!(counts.at(-1) > 0)) return NaN;
  const rank = share * counts.at(-1);
  const i = counts.findIndex((count) => count >= rank);
  if (i === bounds.length) return bounds.at(-1);
  const [low, below] = i === 0 ? [0, 0] : [bounds[i - 1], counts[i - 1]];
  return low + ((bounds[i] - low) * (rank - below)) / (counts[i] - below);
}

// continues is false across a restart, or CONFIG RESETSTAT.
export const continues = (before, after) =>
  after.uptime_ms > before.uptime_ms &&
  Object.entries(before.commands).every(([name, { calls }]) => after.commands[name]?.calls >= calls);

export function between(before, after) {
  const seconds = (after.uptime_ms - before.uptime_ms) / 1000;
  const bounds = after.bounds_ns;
  const commands = Object.entries(after.commands).map(([name, now]) => {
    const then = before.commands[name];
    const latency = minus(now.latency, then?.latency);
    return {
      name,
      latency,
      rate: (now.calls - (then?.calls ?? 0)) / seconds,
      errors: (now.errors - (then?.errors ?? 0)) / seconds,
      p99: percentile(0.99, latency, bounds),
    };
  });
  const total = (figure) => commands.reduce((sum, command) => sum + figure(command), 0);
  const latency = after.commits.map((_, i) => total((command) => command.latency[i]));
  return {
    commands,
    rate: total((command) => command.rate),
    errors: total((command) => command.errors),
    p50: percentile(0.5, latency, bounds),
    p99: percentile(0.99, latency, bounds),
    commit: percentile(0.99, minus(after.commits, before.commits), bounds),
    sync: percentile(0.99, minus(after.syncs, before.syncs), bounds),
  };
}
