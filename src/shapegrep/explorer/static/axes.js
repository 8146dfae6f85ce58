// The chart's ticks and their labels.
//
// Dates are worked out from the data's own zone, and read with the UTC methods of Date. Its other
// methods, on which uPlot's dates rest, go by the browser's zone and skip an hour at its clock changes.

const [MINUTE, HOUR, DAY] = [60, 3600, 86_400];
const MONTH = 30.4375 * DAY;
const CLOCK_STEPS = [
  0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30,
  ...[1, 2, 5, 10, 15, 30].map((count) => count * MINUTE),
  ...[1, 2, 3, 6, 12].map((count) => count * HOUR),
  ...[1, 2, 4, 7, 14].map((count) => count * DAY),
];
const MONTH_STEPS = [1, 2, 3, 6, ...[1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000].map((years) => 12 * years)];
const MONTH_NAMES = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
const NARROW_RATIO = 10; // Over less than this ratio, a log axis takes the ticks of a linear one.

/** The multiples of `step` from `low` to `high`. */
function multiples(step, low, high) {
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.max(Math.floor(high / step) - first + 1, 0) }, (_, index) => (first + index) * step);
}

/** Tells the time as the data's own clock showed it. An instant is in seconds since 1970. */
export class Clock {
  /** The data has a named `zone`, or else a fixed `offset` in seconds. */
  constructor({ zone, offset, step, is_daily: isDaily }) {
    Object.assign(this, { offset, step, isDaily });
    this.offsets = zone && new Intl.DateTimeFormat("en", { timeZone: zone, timeZoneName: "longOffset" });
  }

  /** An instant in full, as finely as the data needs. */
  written(instant) {
    const { date, time } = this.#read(instant);
    if (this.isDaily) return date;
    return `${date} ${this.step < 1 ? time : time.slice(0, 8)}`;
  }

  /** At most about `count` round instants between two, each with its label. */
  ticks(start, stop, count) {
    const least = Math.max((stop - start) / count, this.isDaily ? DAY : 0);
    const step = CLOCK_STEPS.find((seconds) => seconds >= least);
    const months = MONTH_STEPS.find((length) => length * MONTH >= least) ?? MONTH_STEPS.at(-1);
    const all = step ? this.#everySoOften(step, start, stop) : this.#everyFewMonths(months, start, stop);
    const instants = [...new Set(all)].filter((instant) => instant >= start && instant <= stop);
    const lines = instants.map((instant) => labelLines(this.#read(instant), step ?? months * MONTH));
    // The second line is shown only where it changes.
    const labels = lines.map(([fine, coarse], index) => (coarse && coarse !== lines[index - 1]?.[1] ? `${fine}\n${coarse}` : fine));
    return { instants, labels };
  }

  #everySoOften(step, start, stop) {
    const offset = this.#offsetAt(start);
    const readings = multiples(step, start + offset - (step > HOUR ? step : 0), stop + offset + step);
    // Short steps run evenly through a clock change, so an hour that occurs twice is shown twice.
    return readings.map((reading) => (step > HOUR ? this.#instantOf(reading) : reading - offset));
  }

  #everyFewMonths(step, start, stop) {
    const [first, last] = [start, stop].map((instant) => this.#read(instant)).map(({ year, month }) => 12 * year + month);
    return multiples(step, first, last).map((months) => this.#instantOf(new Date(0).setUTCFullYear(0, months) / 1000));
  }

  #offsetAt(instant) {
    if (!this.offsets) return this.offset;
    const [, sign, hours = 0, minutes = 0, seconds = 0] = /GMT(?:([-+−])(\d+):(\d+)(?::(\d+))?)?/.exec(this.offsets.format(1000 * instant));
    return (sign === "+" ? 1 : -1) * (hours * HOUR + minutes * MINUTE + Number(seconds));
  }

  /** The instant at which the clock showed a reading, which is counted as if it were in UTC. */
  #instantOf(reading) {
    return reading - this.#offsetAt(reading - this.#offsetAt(reading));
  }

  #read(instant) {
    const shown = new Date(Math.round(1000 * (instant + this.#offsetAt(instant))));
    const [date, time] = shown.toISOString().slice(0, -1).split("T");
    return { date, time, year: shown.getUTCFullYear(), month: shown.getUTCMonth(), day: shown.getUTCDate() };
  }
}

/** The two lines of a tick's label, for ticks that lie `step` seconds apart. */
function labelLines({ date, time, year, month, day }, step) {
  if (step >= 12 * MONTH) return [String(year)];
  if (step >= MONTH) return [MONTH_NAMES[month], String(year)];
  if (step >= DAY) return [`${day} ${MONTH_NAMES[month]}`, String(year)];
  if (step >= MINUTE) return [time.slice(0, 5), date];
  return [step >= 1 ? time.slice(0, 8) : time, date];
}

/** Round values for a log axis, of which there is room for about `count`. */
export function logTicks(low, high, count) {
  const decades = multiples(1, Math.floor(Math.log10(low)), Math.ceil(Math.log10(high)));
  const within = (ticks) => ticks.filter((tick) => tick >= low && tick <= high);
  const ticksAt = (digits, exponents) => within(exponents.flatMap((exponent) => digits.map((digit) => digit * 10 ** exponent)));
  if (high / low < NARROW_RATIO) {
    // The ticks are closest at the top, and there they must still have room.
    const least = high * (1 - (low / high) ** (1 / count));
    const unit = 10 ** Math.floor(Math.log10(least));
    return multiples([1, 2, 2.5, 5, 10].map((digit) => digit * unit).find((step) => step >= least), low, high);
  }
  const roomInADecade = count / Math.log10(high / low);
  if (roomInADecade >= 3) return ticksAt([1, 2, 5], decades);
  if (roomInADecade >= 2) return ticksAt([1, 3], decades);
  return ticksAt([1], decades.filter((exponent) => exponent % Math.ceil(1 / roomInADecade) === 0));
}

/** A range with a margin at both ends, since a line along the very edge of a pane is clipped away. */
export function padded(low, high, isLog) {
  if (low === null || !Number.isFinite(high - low)) return [1, 10];
  if (isLog) return padded(Math.log(low), Math.log(high), false).map(Math.exp);
  const margin = 0.07 * (high - low || Math.abs(high) || 1);
  return [low - margin, high + margin];
}
