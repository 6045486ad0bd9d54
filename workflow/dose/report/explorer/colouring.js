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

/** The scale spans all methods and the whole sheet, so it holds still while the reader compares. */
function byEstimate(slice, method, look) {
  const { atlas, metric, sheet } = slice;
  const values = metric.methods
    .flatMap((_, each) => upTo(sheet.size).map((cell) => slice.entry(sheet.start + cell, each)))
    .map((entry) => numberAt(metric.expected, entry))
    .filter(Number.isFinite)
    .sort((a, b) => a - b);
  const hasTarget = metric.target !== null;
  let [low, high] = [values[0] ?? 0, values.at(-1) ?? 0];
  if (hasTarget) [low, high] = [Math.min(low, metric.target), Math.max(high, metric.target)];
  const centre = metric.target ?? (low + high) / 2;
  const reach = Math.max(high - centre, centre - low) || 1;
  const palette = hasTarget ? look.diverging : look.sequential;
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
      const stops = upTo(33).map((step) => shade(low + ((high - low) * step) / 32));
      const scale = key("scale", `linear-gradient(to right, ${stops})`, String(high));
      scale.prepend(String(low));
      return [...(values.length ? [scale] : []), ...keys.values()];
    },
  };
}

function key(kind, background, text) {
  const mark = element("i", { className: kind });
  mark.style.background = background;
  return element("span", { className: "key" }, mark, text);
}
