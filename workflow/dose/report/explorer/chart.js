// Draws a map with BokehJS. As in the static figures, both axes run from 0 to 1.

class Chart {
  /** `onPick` gets the place of a click. */
  constructor(host, look, onPick) {
    const plot = Bokeh.Plotting.figure({
      x_range: [0, 1], y_range: [0, 1], tools: [], toolbar_location: null,
      sizing_mode: "stretch_both", min_border_left: 28, min_border_right: 28, min_border_top: 10,
      outline_line_color: look.ink,
    });
    const layer = (glyph, places, style) => {
      const data = Object.fromEntries([...places, "colour"].map((field) => [field, []]));
      const source = new Bokeh.ColumnDataSource({ data });
      const fields = Object.fromEntries(places.map((field) => [field, { field }]));
      plot[glyph]({ source, ...fields, ...style });
      return source;
    };
    const [box, colour] = [["left", "right", "bottom", "top"], { field: "colour" }];
    this.layers = {
      cells: layer("quad", box, { fill_color: colour, line_color: colour }),
      dots: layer("scatter", ["x", "y"], {
        size: 7, fill_color: colour, line_color: "white", line_width: 0.5,
      }),
      halo: layer("quad", box, { fill_color: null, line_color: "white", line_width: 5 }),
      cursor: layer("quad", box, { fill_color: null, line_color: look.ink, line_width: 2 }),
      nearest: layer("scatter", ["x", "y"], {
        marker: "diamond", size: 9, fill_color: "white", line_color: look.ink,
      }),
    };

    this.axes = [plot.below[0], plot.left[0]];
    const font = { font: "system-ui", font_style: "normal", color: look.ink, font_size: "13px" };
    for (const [key, value] of Object.entries(font)) {
      for (const axis of this.axes) {
        axis.setv({ [`axis_label_text_${key}`]: value, [`major_label_text_${key}`]: value });
      }
    }
    for (const grid of plot.center) grid.visible = false;
    this.shown = Bokeh.Plotting.show(plot, host).then((view) => {
      view.el.inert = true; // so the host alone takes the focus, the clicks and a finger's scroll
      host.addEventListener("click", ({ clientX, clientY }) => {
        const { left, top } = view.el.getBoundingClientRect();
        const { x_scale, y_scale } = view.frame;
        const place = [x_scale.invert(clientX - left), y_scale.invert(clientY - top)];
        if (place.every((each) => each >= 0 && each <= 1)) onPick(place);
      });
    });
  }

  /** Replaces a layer's marks, each an object with the layer's fields. */
  set(layer, marks) {
    const source = this.layers[layer];
    const column = (field) => [field, marks.map((mark) => mark[field] ?? null)];
    source.data = Object.fromEntries(Object.keys(source.data).map(column));
  }

  /** `paint` gives a cell's `colour`, and that of its `dot` if it has one. */
  draw(slice, paint) {
    const cells = upTo(slice.rows).flatMap((row) => upTo(slice.columns).map((column) => (
      { ...boxOf(slice, column, row), ...paint(slice.cell(column, row)) }
    )));
    this.set("cells", cells);
    const dotted = cells.filter(({ dot }) => dot);
    this.set("dots", dotted.map(({ x, y, dot }) => ({ x, y, colour: dot })));
    this.axes.forEach((axis, index) => {
      axis.visible = index < slice.axes.length;
      if (axis.visible) this.label(axis, slice, slice.axes[index]);
    });
  }

  label(axis, slice, factor) {
    // Bokeh would take a bare string between dollar signs for TeX, and fetch a typesetter.
    const plain = (text, most) =>
      new Bokeh.PlainText({ text: text.length > most ? `${text.slice(0, most - 1)}…` : text });
    const { ticks } = slice.grid(factor);
    const letters = ticks.length * Math.max(...ticks.map(([, text]) => text.length));
    axis.setv({
      axis_label: plain(slice.atlas.factors[factor].name, 40),
      ticker: new Bokeh.FixedTicker({ ticks: ticks.map(([place]) => place) }),
      major_label_overrides: new Map(ticks.map(([place, text]) => [place, plain(text, 16)])),
      major_label_orientation: axis === this.axes[0] && letters > 35 ? 0.7 : "horizontal",
    });
  }

  /** Frames a cell, and marks the simulations near it unless they all lie at its centre. */
  point(slice, column, row, nearest) {
    for (const layer of ["halo", "cursor"]) this.set(layer, [boxOf(slice, column, row)]);
    const place = (factor, simulation) => {
      if (factor === undefined) return 0.5;
      const { places, codes } = slice.atlas.factors[factor];
      const { binned, labels } = slice.grid(factor);
      return binned ? numberAt(places, simulation) : (codes[simulation] + 0.5) / labels.length;
    };
    const [across, up] = slice.axes;
    const marked = slice.axes.some((factor) => slice.grid(factor).binned) ? nearest : [];
    this.set("nearest", marked.map((each) => ({ x: place(across, each), y: place(up, each) })));
  }
}

function boxOf({ columns, rows }, column, row) {
  const along = (index, count) => [0, 0.5, 1].map((share) => (index + share) / count);
  const [[left, x, right], [bottom, y, top]] = [along(column, columns), along(row, rows)];
  return { left, x, right, bottom, y, top };
}
