// Numbers as people read them. NaN stands for no value.

const formatter = (options) => {
  const format = new Intl.NumberFormat("en", options);
  return (n) => (Number.isNaN(n) ? "–" : format.format(n));
};

export const whole = formatter({ maximumFractionDigits: 0 });
export const compact = formatter({ notation: "compact", maximumSignificantDigits: 3 });
const rounded = formatter({ maximumSignificantDigits: 3 });

export const plural = (n, noun) => `${whole(n)} ${noun}${n === 1 ? "" : "s"}`;

// inUnits takes the largest unit of which there is at least one.
const inUnits = (...units) => (n) => {
  if (Number.isNaN(n)) return "–";
  const [size, name] = units.findLast(([size]) => n >= size) ?? units[0];
  return `${rounded(n / size)} ${name}`;
};

export const bytes = inUnits([1, "B"], [2 ** 10, "KiB"], [2 ** 20, "MiB"], [2 ** 30, "GiB"], [2 ** 40, "TiB"]);
export const nanoseconds = inUnits([1e3, "µs"], [1e6, "ms"], [1e9, "s"]);

// milliseconds gives a long time in its two largest units, such as "9 min 40 s".
export function milliseconds(ms) {
  if (ms < 1e3) return `${ms} ms`;
  if (ms < 60e3) return `${Math.floor(ms / 100) / 10} s`;
  const units = [[86400e3, "d"], [3600e3, "h"], [60e3, "min"], [1e3, "s"]];
  const [[large, largeName], [small, smallName]] = units.filter(([size]) => ms >= size);
  return `${whole(Math.floor(ms / large))} ${largeName} ${Math.floor((ms % large) / small)} ${smallName}`;
}
