// The two ways to colour a map. Each has `paint(cell)`, and then a `legend()` of what it painted.

function byWinner({ atlas, metric }, look) {
  const keys = new Map();
  return {
    paint(cell) {
      const verdict = atlas.verdicts[metric.verdict[cell]];
      const leader = metric.leader[cell];
      const { name, colour } = metric.methods[leader];
      const isClear = !(verdict in look.undecided);
      const fill = isClear ? colour : look.undecided[verdict];
      const note = (order, ...shown) => keys.set(shown.join(), [order, ...shown]);
      if (isClear) note(leader, "swatch", fill, `${name} wins`);
      else note(metric.methods.length, "swatch", fill, verdict);
      if (verdict !== look.tooClose) return { colour: fill };
      note(metric.methods.length + 1 + leader, "dot", colour, `leans to ${name}`);
      return { colour: fill, dot: colour };
    },
    legend: () => [...keys.values()].sort(([a], [b]) => a - b).map(([, ...rest]) => key(...rest)),
  };
}

/**
 * The ends of a scale for all methods and the whole sheet, so that it holds still while the reader
 * compares. Then the least miss of a target that gets full colour, so that noise stays pale.
 */
function scaleEnds(slice) {
  const { metric: { methods, expected, target }, sheet } = slice;
  const entries = methods.flatMap((_, method) =>
    upTo(sheet.size).map((cell) => slice.entry(sheet.start + cell, method)));
  const sorted = (of) => Float64Array.from(entries, of).filter(Number.isFinite).sort();
  const values = sorted((entry) => numberAt(expected, entry));
  if (target === null || !values.length) return [values[0], values.at(-1), 0];
  const widths = sorted((entry) =>
    numberAt(expected, entry, expected.above[entry]) -
    numberAt(expected, entry, -expected.below[entry]));
  const typical = widths[Math.floor(widths.length / 2)];
  return [Math.min(values[0], target), Math.max(values.at(-1), target), 2 * typical];
}

function byEstimate(slice, method, look) {
  const { atlas, metric } = slice;
  const [low, high, leastReach] = scaleEnds(slice);
  const centre = metric.target ?? (low + high) / 2;
  const reach = Math.max(high - centre, centre - low, leastReach) || 1;
  const palette = metric.target === null ? look.sequential : look.diverging;
  const shade = (value) =>
    palette[Math.round((0.5 + (value - centre) / (2 * reach)) * (palette.length - 1))];
  const keys = new Map();
  return {
    paint(cell) {
      const entry = slice.entry(cell, method);
      const standing = atlas.verdicts[metric.standings[entry]];
      const value = numberAt(metric.expected, entry);
      if (Number.isNaN(value)) {
        keys.set("blank", key("swatch", look.blank, "no estimate"));
        return { colour: look.blank };
      }
      if (!(standing in look.offTarget)) return { colour: shade(value) };
      keys.set("off", key("dot", look.ink, "clearly off the target"));
      return { colour: shade(value), dot: look.ink };
    },
    legend() {
      if (low === undefined) return [...keys.values()];
      const stops = upTo(33).map((step) => shade(low + ((high - low) * step) / 32));
      const scale = key("scale", `linear-gradient(to right, ${stops})`, String(high));
      scale.prepend(String(low));
      return [scale, ...keys.values()];
    },
  };
}

function key(kind, background, text) {
  const mark = element("i", { className: kind });
  mark.style.background = background;
  return element("span", { className: "key" }, mark, text);
}
