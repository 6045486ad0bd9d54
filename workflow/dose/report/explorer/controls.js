// Keeps the reader's choices, and redraws when they change.

const AVERAGED = -1;
const WINNER = -1;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowDown: [0, -1], ArrowUp: [0, 1] };

const part = (name) => document.getElementById(`explorer-${name}`);

/** An option is its value, its text, and whether the atlas has that map. */
function fillSelect(select, options, chosen) {
  select.replaceChildren(...options.map(([value, text, available = true]) =>
    element("option", { value, disabled: !available }, text)));
  select.value = chosen;
}

class Explorer {
  constructor(atlas, look) {
    Object.assign(this, { atlas, look, settings: new Map(), cursor: [0.5, 0.5] });
    this.chart = new Chart(part("map"), look, (place) => this.point(place));
    const onChange = (select, choose) => select.addEventListener("change", () => {
      choose(Number(select.value));
      this.draw();
    });
    onChange(part("metric"), (index) => this.chooseMetric(index));
    onChange(part("colour"), (method) => (this.method = method));
    onChange(part("x"), (factor) => this.chooseAxis(0, factor));
    onChange(part("y"), (factor) => this.chooseAxis(1, factor));
    this.setters = atlas.factors.map(({ name }, factor) => {
      const select = element("select", {});
      part("others").append(element("label", {}, element("span", {}, name), select));
      onChange(select, (position) =>
        position === AVERAGED ? this.settings.delete(factor) : this.settings.set(factor, position));
      return select;
    });
    part("map").addEventListener("keydown", (event) => this.step(event));
    this.chooseMetric(0);
    this.draw();
  }

  /** Until the reader has chosen axes or set a factor, a metric brings those of its static map. */
  chooseMetric(index) {
    const before = this.metric?.methods[this.method]?.name;
    this.metric = this.atlas.metrics[index];
    const same = this.metric.methods.findIndex(({ name }) => name === before);
    this.method = same >= 0 ? same : this.metric.verdict ? WINNER : 0;
    if (!this.hasOwnAxes && !this.settings.size) this.axes = this.metric.axes;
  }

  /** Choosing the other axis's factor swaps the two. */
  axesWith(axis, factor) {
    const swapped = this.axes.map((each) => (each === factor ? this.axes[axis] : each));
    return swapped.map((each, index) => (index === axis ? factor : each));
  }

  chooseAxis(axis, factor) {
    this.axes = this.axesWith(axis, factor);
    this.hasOwnAxes = true;
    const wanted = [...this.settings].filter(([each]) => each !== factor);
    this.settings = new Map();
    for (const [each, position] of wanted) if (this.canSet(each)) this.settings.set(each, position);
  }

  canSet(factor) {
    return Boolean(sheetOf(this.atlas, this.axes, [...new Set([...this.settings.keys(), factor])]));
  }

  fillControls() {
    const { atlas, metric, axes } = this;
    const titles = atlas.metrics.map(({ title }, index) => [index, title]);
    fillSelect(part("metric"), titles, atlas.metrics.indexOf(metric));
    const colours = metric.methods.map(({ name }, index) => [index, `${name}: estimate`]);
    if (metric.verdict) colours.unshift([WINNER, "who wins"]);
    fillSelect(part("colour"), colours, this.method);
    [part("x"), part("y")].forEach((select, axis) => {
      const option = ({ name }, factor) =>
        [factor, name, Boolean(sheetOf(atlas, this.axesWith(axis, factor)))];
      fillSelect(select, atlas.factors.map(option), axes[axis]);
      select.parentElement.hidden = axes.length < 2;
    });
    this.setters.forEach((select, factor) => {
      const { labels } = atlas.factors[factor].grids[atlas.steps];
      const options = [[AVERAGED, "averaged over"], ...labels.map((text, index) => [index, text])];
      fillSelect(select, options, this.settings.get(factor) ?? AVERAGED);
      select.parentElement.hidden = axes.includes(factor);
      select.disabled = !axes.includes(factor) && !this.canSet(factor);
    });
    part("others").hidden = atlas.factors.length === axes.length;
    part("limit").hidden = !part("controls").querySelector("label:not([hidden]) :disabled");
  }

  draw() {
    this.fillControls();
    const slice = (this.slice = new Slice(this.atlas, this.metric, this.axes, this.settings));
    const colouring = this.method === WINNER
      ? byWinner(slice, this.look)
      : byEstimate(slice, this.method, this.look);
    part("map").classList.toggle("strip", slice.axes.length === 1);
    this.chart.draw(slice, colouring.paint);
    part("legend").replaceChildren(...colouring.legend());
    this.point(this.cursor);
  }

  /** The column and row that hold a place. */
  cellAt(place) {
    const within = (count, axis) =>
      Math.max(0, Math.min(Math.floor(place[axis] * count), count - 1));
    return [this.slice.columns, this.slice.rows].map(within);
  }

  point(place) {
    const { slice } = this;
    const [column, row] = this.cellAt((this.cursor = place));
    const [cell, nearest] = [slice.cell(column, row), slice.nearest(column, row)];
    this.chart.point(slice, column, row, nearest);
    part("setting").textContent = settingText(slice, slice.positions(column, row));
    part("verdict").textContent = verdictText(slice, cell, this.look);
    fillEstimates(part("estimates"), slice, cell, this.look);
    fillSimulations(part("simulations"), slice, nearest);
    part("simulations").hidden = !nearest.length;
    part("none").hidden = nearest.length > 0;
  }

  step(event) {
    if (!(event.key in ARROWS) || event.altKey || event.metaKey) return;
    event.preventDefault();
    const counts = [this.slice.columns, this.slice.rows];
    const moved = (index, axis) => (index + ARROWS[event.key][axis] + 0.5) / counts[axis];
    this.point(this.cellAt(this.cursor).map(moved));
  }
}

const { atlas, look } = await unpacked(JSON.parse(part("data").textContent));
const { chart } = new Explorer(atlas, look);
document.body.classList.add("scripted");
await chart.shown;
part("map").ariaBusy = "false";
