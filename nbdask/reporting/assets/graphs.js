// The page of a corpus. A graph is known by its place in `content.names`.

const SYMBOLS = ["circle", "square", "triangle-up", "diamond", "triangle-down"];
const VIRIDIS = ["#440154", "#472d7b", "#3b528b", "#2c728e", "#21918c", "#28ae80", "#5ec962", "#addc30", "#fde725"];
const MOST_NAMED = 32;
const STATUS_NOTES = {
  "empty-core": "This graph has no cycle, so its spectrum is {0}.",
  "cycles-only": "No two cycles of this graph are joined, so λ₁ is 1.",
};

class GraphsPage {
  constructor(content) {
    Object.assign(this, content);
    this.places = this.names.map((_, place) => place);
    const groups = this.columns.slice(1).filter((column) => column.labels);
    this.texts = this.names.map((name, place) =>
      plain([name, ...groups.map((column) => column.values[place] ?? "")].join(" ")));
  }

  async show() {
    const parts = [counted(this.names.length, "graph"), counted(this.k, "cluster"), this.measure];
    if (this.omitted) parts.push(`${counted(this.omitted, "metadata column")} left out`);
    byId("summary").textContent = parts.filter(Boolean).join(" · ");
    const titles = this.columns.map((column, place) => [place, column.title]);
    offer("colour", titles, () => this.drawMap());
    byId("colour").value = this.colour;
    offer("sort", [[-1, "store order"], ...titles], () => this.list());
    byId("search").oninput = () => {
      this.list();
      // The map waits for a pause in the typing, since it is the slower of the two.
      clearTimeout(this.pause);
      this.pause = setTimeout(() => this.drawMap(), 300);
    };
    byId("spectrum-panel").hidden = !this.spectra;
    addEventListener("hashchange", () => this.recalled() === this.selected || this.showGraph(this.recalled()));
    this.selected = this.recalled();
    this.list();
    await Promise.all([this.drawMap(), this.drawHeatmap(), this.showDetails()]);
  }

  recalled() {
    const place = recall(this.names);
    return place < 0 ? this.first : place;
  }

  select(place, beside) {
    remember(this.names[place]);
    this.showGraph(place, beside);
  }

  showGraph(place, beside) {
    this.selected = place;
    markResult(place);
    this.showDetails(beside);
    // Changing only shapes spares Plotly from drawing thousands of points again.
    Plotly.relayout("map", this.mapMarks());
    Plotly.relayout("heatmap", this.heatmapMarks());
  }

  list() {
    const matches = searchTest(), column = this.columns[byId("sort").value];
    const found = this.places.filter((place) => matches(this.texts[place]));
    if (column) {
      const key = (place) => column.codes?.[place] ?? -(column.values[place] ?? -Number.MAX_VALUE);
      found.sort((a, b) => key(a) - key(b));
    }
    const exact = found.findIndex((place) => this.names[place] === byId("search").value.trim());
    if (exact > 0) found.unshift(...found.splice(exact, 1));
    const total = counted(this.names.length, "graph");
    byId("count").textContent = found.length < this.names.length ? `${format(found.length)} of ${total}` : total;
    const value = (place) => column ? element("span", format(column.values[place]), { className: "value" }) : "";
    showResults(found, (place) => [value(place), this.names[place]], (place) => this.select(place));
    markResult(this.selected);
  }

  /** Its spectrum is drawn `beside` another graph's, by default its nearest neighbour's. */
  showDetails(beside = this.selected) {
    const { selected, names } = this, near = this.neighbours.places[selected];
    byId("selected").textContent = names[selected];
    showFacts(this.columns.map((column) => [column.title, column.values[selected]]));
    byId("neighbours").replaceChildren(table(["graph", "distance"], near.map((place, rank) => [
      element("button", names[place], { onclick: () => this.select(place) }),
      this.neighbours.distances[selected][rank],
    ])));
    if (!this.spectra) return undefined;
    const others = [...new Set([beside, ...near])].filter((place) => place !== selected);
    offer("beside", [...others.map((place) => [place, names[place]]), [-1, "nothing"]], () => this.drawSpectra());
    return this.drawSpectra();
  }

  drawMap() {
    const { method, stress, points } = this.map, column = this.columns[byId("colour").value];
    byId("map-note").textContent = `Similar graphs lie close together (${method}, stress ${stress.toFixed(2)}).`
      + " The selected one is ringed, with lines to its neighbours.";
    const size = Math.max(4, Math.min(10, 24 / points.length ** 0.22));
    const matches = searchTest();
    const trace = (places, style, name) => ({
      mode: "markers",
      x: places.map((place) => points[place][0]),
      y: places.map((place) => points[place][1]),
      customdata: places,
      marker: { ...style, size, line: { width: 0 }, opacity: places.map((place) => (matches(this.texts[place]) ? 0.8 : 0.08)) },
      name: literal(name || " ", 22),
    });
    const traces = column.labels
      ? column.labels.map((label, code) => trace(
        this.places.filter((place) => column.codes[place] === code),
        { color: column.colours[code], symbol: SYMBOLS[code % SYMBOLS.length] },
        label,
      ))
      : scaleTraces(column, this.places, trace);
    return draw("map", traces, {
      xaxis: axis(`${method} 1`),
      yaxis: axis(`${method} 2`, { scaleanchor: "x" }),
      showlegend: Boolean(column.labels),
      legend: { title: { text: literal(column.title, 22) }, itemsizing: "constant", uirevision: column.title },
      ...this.mapMarks(),
    }, {
      describe: ({ customdata }) => [this.names[customdata], `${column.title}: ${format(column.values[customdata])}`],
      choose: ({ customdata }) => this.select(customdata),
    });
  }

  mapMarks() {
    const { points } = this.map, [x, y] = points[this.selected];
    const line = { color: "rgba(28, 37, 48, 0.3)", width: 1 };
    const spokes = this.neighbours.places[this.selected].map((place) =>
      ({ type: "line", x0: x, y0: y, x1: points[place][0], y1: points[place][1], line }));
    const ring = {
      type: "circle", xsizemode: "pixel", ysizemode: "pixel", xanchor: x, yanchor: y,
      x0: -9, x1: 9, y0: -9, y1: 9, line: { color: INK, width: 2 },
    };
    return { shapes: [...spokes, ring] };
  }

  drawHeatmap() {
    const { order, span, values, skewed } = this.heatmap;
    byId("heatmap-note").textContent = "Similar graphs are side by side, dark is near, and clusters are outlined."
      + (span > 1 ? ` A cell is the mean of ${span} × ${span} distances.` : "")
      + " Click a cell to compare its row and column.";
    const name = (block) => this.names[order[block * span]];
    const members = (block) => {
      const others = Math.min(span, order.length - block * span) - 1;
      return name(block) + (others ? ` and ${counted(others, "other")}` : "");
    };
    const ticks = {
      showgrid: false, zeroline: false, ticks: "", ticklabelstandoff: 4, constrain: "domain", automargin: true,
      showticklabels: order.length <= MOST_NAMED,
      tickvals: values.map((_, block) => block),
      ticktext: values.map((_, block) => literal(name(block), 22)),
      tickfont: { size: order.length > 15 ? 9 : 11 },
    };
    return draw("heatmap", [{
      type: "heatmap",
      z: values,
      zmin: 0,
      zmax: values.flat().reduce((a, b) => Math.max(a, b)) || 1,
      colorscale: VIRIDIS.map((colour, i) => [(i / (VIRIDIS.length - 1)) ** (skewed ? 2 : 1), colour]),
      colorbar: { thickness: 12, outlinewidth: 0 },
    }], {
      xaxis: { ...ticks, showticklabels: false },
      yaxis: { ...ticks, autorange: "reversed", scaleanchor: "x" },
      ...this.heatmapMarks(),
    }, {
      describe: ({ x, y, z }) => [`${span > 1 ? "mean " : ""}distance ${format(z)}`, members(y), members(x)],
      choose: ({ x, y }) => this.select(order[y * span], order[x * span]),
    });
  }

  heatmapMarks() {
    const block = Math.floor(this.heatmap.order.indexOf(this.selected) / this.heatmap.span);
    const line = { color: RED, width: 1.5 };
    const edges = this.heatmap.bounds.map((bound) => bound / this.heatmap.span - 0.5);
    const clusters = edges.slice(1).map((end, i) =>
      ({ type: "rect", x0: edges[i], x1: end, y0: edges[i], y1: end, line: { color: "white", width: 1.5 } }));
    return { shapes: [...clusters, { type: "rect", xref: "x domain", x0: 0, x1: 1, y0: block - 0.5, y1: block + 0.5, line }] };
  }

  drawSpectra() {
    const shown = [this.selected, Number(byId("beside").value)].filter((place) => place >= 0);
    const { length, cut, capped, status } = this.spectra[this.selected];
    const traces = shown.map((place, i) => ({
      mode: "markers",
      ...mirrored(this.spectra[place]),
      name: literal(this.names[place]),
      marker: { color: [BLUE, ORANGE][i], symbol: ["circle", "square-open"][i], size: [6, 7][i] },
    }));
    const shapes = traces.map(({ x, y, marker }) => {
      const r = Math.sqrt(Math.hypot(x[0], y[0]));
      return { type: "circle", x0: -r, x1: r, y0: -r, y1: r, layer: "below", line: { color: marker.color, width: 1, dash: "dash" } };
    });
    byId("spectrum-note").textContent = STATUS_NOTES[status] ?? counted(length, "eigenvalue")
      + (capped ? " (the cap; more lie outside the circle)" : "")
      + (cut ? `, of which the first ${traces[0].x.length} are drawn` : "") + ". The dashed circle is |λ| = √λ₁.";
    // The selected graph is drawn last, on top.
    return draw("spectrum", traces.toReversed(), {
      xaxis: axis("Re λ"),
      yaxis: axis("Im λ", { scaleanchor: "x" }),
      showlegend: true,
      legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", traceorder: "reversed" },
      uirevision: shown.join(),
      shapes,
    }, { describe: ({ x, y, curveNumber }) => [this.names[shown.at(-1 - curveNumber)], `λ = ${complex(x, y)}`] });
  }
}

/** Both halves of a spectrum, from the upper one. */
function mirrored({ real, imag }) {
  const paired = (_, i) => imag[i] > 0;
  return { x: [...real, ...real.filter(paired)], y: [...imag, ...imag.filter(paired).map((y) => -y)] };
}

/** Points coloured by a number: the missing ones in grey, and the large ones on top. */
function scaleTraces({ title, values, logarithmic }, places, trace) {
  const known = places.filter((place) => values[place] !== null).sort((a, b) => values[a] - values[b]);
  const colorbar = { title: { text: literal(title), side: "right" }, thickness: 12, outlinewidth: 0 };
  if (logarithmic) {
    const powers = Array.from({ length: 41 }, (_, i) => i - 20);
    Object.assign(colorbar, { tickvals: powers, ticktext: powers.map((power) => format(10 ** power)) });
  }
  const color = known.map((place) => (logarithmic ? Math.log10(values[place]) : values[place]));
  return [
    trace(places.filter((place) => values[place] === null), { color: GREY }),
    trace(known, { color, colorscale: "Viridis", colorbar }),
  ];
}

start((content) => new GraphsPage(content).show());
