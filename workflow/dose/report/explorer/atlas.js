// Looks things up in the atlas that dose/analysis/atlas/ computed. No statistic is worked out here.

const MISSING = 999;

/** The same object, with each packed array turned back into integers. */
async function unpacked(value) {
  if (value === null || typeof value !== "object") return value;
  if (value.deflated) {
    const bytes = Uint8Array.from(atob(value.deflated), (letter) => letter.charCodeAt(0));
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
    return new Int32Array(await new Response(stream).arrayBuffer());
  }
  const unpackOne = async (key) => (value[key] = await unpacked(value[key]));
  await Promise.all(Object.keys(value).map(unpackOne));
  return value;
}

const upTo = (count) => [...Array(count).keys()];

/** One of some packed numbers, with `shift` added to its last digit. NaN if it is missing. */
function numberAt({ digits, decimals }, index, shift = 0) {
  return decimals[index] === MISSING ? NaN : Number(`${digits[index] + shift}e${-decimals[index]}`);
}

/** As text, with the digits that the analysis kept. */
function textAt(numbers, index, shift = 0) {
  const value = numberAt(numbers, index, shift);
  const decimals = numbers.decimals[index];
  if (Number.isNaN(value)) return "";
  if (Math.abs(decimals) > 7) return value.toExponential();
  return value.toLocaleString("en-US", { minimumFractionDigits: Math.max(decimals, 0) });
}

/** Empty if there is no interval, or it has no width. */
function boundsAt(intervals, index) {
  const [below, above] = [intervals.below[index], intervals.above[index]];
  if (below + above === 0) return "";
  return `${textAt(intervals, index, -below)} to ${textAt(intervals, index, above)}`;
}

/** The finest sheet for a map with these axes and these factors set, if there is one. */
function sheetOf(atlas, axes, set = []) {
  const key = [...axes, ...set].sort((a, b) => a - b).join();
  const serves = ({ factors, steps }) =>
    factors.join() === key && set.every((factor) => steps[factors.indexOf(factor)] === atlas.steps);
  return atlas.sheets.findLast(serves);
}

/** One map: a metric over one or two axes, with some other factors set. */
class Slice {
  /** `settings` maps each factor that is set to a position in its grid. */
  constructor(atlas, metric, axes, settings) {
    Object.assign(this, { atlas, metric, axes, settings });
    this.sheet = sheetOf(atlas, axes, [...settings.keys()]);
    [this.columns, this.rows = 1] = axes.map((factor) => this.grid(factor).labels.length);
  }

  grid(factor) {
    const { factors, steps } = this.sheet;
    return this.atlas.factors[factor].grids[steps[factors.indexOf(factor)]];
  }

  /** Each factor that is not averaged over, with its position at this cell. */
  positions(column, row) {
    const onAxes = this.axes.map((factor, axis) => [factor, axis ? row : column]);
    return new Map([...onAxes, ...this.settings]);
  }

  /** The cell's index in the metric's arrays. Those with a column per method need `entry`. */
  cell(column, row) {
    const at = this.positions(column, row);
    const step = (index, factor) => index * this.grid(factor).labels.length + at.get(factor);
    return this.sheet.start + this.sheet.factors.reduce(step, 0);
  }

  entry(cell, method) {
    return method * this.atlas.cells + cell;
  }

  /** The simulations nearest to a cell, on the design's unit scale. Levels must match. */
  nearest(column, row) {
    const { factors, simulations } = this.atlas;
    const distances = new Float64Array(simulations.ids.length);
    for (const [factor, position] of this.positions(column, row)) {
      const { places, codes, ranged } = factors[factor];
      const centre = this.grid(factor).places[position];
      distances.forEach((_, each) => {
        if (ranged) distances[each] += (numberAt(places, each) - centre) ** 2;
        else if (codes[each] !== position) distances[each] = Infinity;
      });
    }
    return upTo(distances.length)
      .filter((each) => distances[each] < Infinity)
      .sort((a, b) => distances[a] - distances[b])
      .slice(0, simulations.listed);
  }
}
