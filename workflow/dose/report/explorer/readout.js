// The words and tables for one cell.

/** Children that are strings become text nodes, so a user's names are never read as markup. */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** A column is its heading, a function from a row to its content, and its class. */
function fillTable(table, rows, columns) {
  const line = (tag, content) =>
    element("tr", {}, ...columns.map((column) =>
      element(tag, { className: column[2] ?? "" }, content(column))));
  table.replaceChildren(
    element("thead", {}, line("th", ([heading]) => heading)),
    element("tbody", {}, ...rows.map((row) => line("td", ([, content]) => content(row)))),
  );
}

function settingText(slice, positions) {
  const named = ([factor, position]) =>
    `${slice.atlas.factors[factor].name} = ${slice.grid(factor).labels[position]}`;
  return [...positions].map(named).join(", ");
}

function verdictText({ atlas, metric }, cell, look) {
  if (!metric.verdict) return "";
  const verdict = atlas.verdicts[metric.verdict[cell]];
  const [leader, rival] = [metric.leader, metric.rival].map((of) => metric.methods[of[cell]]?.name);
  if (verdict === look.tooClose) return `Too close to call between ${leader} and ${rival}.`;
  if (verdict === look.tied) return `A tie of ${leader} and ${rival}.`;
  return verdict in look.undecided ? `No winner: ${verdict}.` : `${leader} wins.`;
}

function fillEstimates(table, slice, cell, look) {
  const { atlas, metric } = slice;
  const withBounds = (intervals) => (method) => {
    const entry = slice.entry(cell, method);
    const bounds = element("small", {}, boundsAt(intervals, entry));
    return element("span", {}, textAt(intervals, entry), bounds);
  };
  const named = (method) => {
    const { name, colour } = metric.methods[method];
    const standing = atlas.verdicts[metric.standings[slice.entry(cell, method)]];
    const verdict = element("small", {}, look.offTarget[standing] ?? standing);
    const breakable = name.split(/(?<=_)/).flatMap((piece) => [piece, element("wbr", {})]);
    return key("swatch", colour, element("span", {}, ...breakable, verdict));
  };
  fillTable(table, upTo(metric.methods.length), [
    ["method", named],
    ["estimate", withBounds(metric.expected), "number"],
    metric.gap && ["minus the leader", withBounds(metric.gap), "number"],
    metric.failing && ["share with no score", withBounds(metric.failing), "number"],
  ].filter(Boolean));
}

function fillSimulations(table, { atlas, metric }, nearest) {
  const { ids } = atlas.simulations;
  const value = ({ name, ranged, values, grids, codes }) => [
    name,
    (each) => (ranged ? String(numberAt(values, each)) : grids[atlas.steps].labels[codes[each]]),
    ranged ? "number" : "",
  ];
  const score = ({ name }, method) => [
    name,
    (each) => {
      const entry = method * ids.length + each;
      const text = textAt(metric.scores, entry) || "–";
      return metric.best?.[entry] ? element("b", {}, text) : text;
    },
    method ? "number" : "number apart",
  ];
  fillTable(table, nearest, [
    ["simulation", (each) => String(ids[each]), "number"],
    ...atlas.factors.map(value),
    ...metric.methods.map(score),
  ]);
}
