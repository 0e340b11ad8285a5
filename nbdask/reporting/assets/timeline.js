// The page of a timeline. A window is known by its place in `content.names`.

const SIGNALS = {
  lambda1: "λ₁",
  shape: "distance to earlier spectra",
  new_hub: "most new contacts of one person",
  new_cycles: "cycles of new ties",
  new_triangles: "triangles of new ties",
};
const percent = (share) => `${(100 * share).toFixed(1)}%`;

class TimelinePage {
  constructor(content) {
    Object.assign(this, content);
    this.places = this.names.map((_, place) => place);
    this.alertAt = new Map(this.alerts.map((alert) => [alert.place, alert]));
    this.texts = this.names.map((name, place) => {
      const { summary = "", people = [], edges = [] } = this.alertAt.get(place) ?? {};
      const named = [...people.map((one) => one.name), ...edges.flatMap((one) => [one.source, one.target])];
      return plain([name, summary, ...named].join(" "));
    });
  }

  async show() {
    byId("summary").textContent = [
      counted(this.names.length, "window"),
      `${counted(this.alerts.length, "alert")} at a false-alarm rate of ${format(100 * this.rate)}%`,
      this.measure,
      this.reference && `reference ${this.reference}`,
      this.timezone,
    ].filter(Boolean).join(" · ");
    byId("timeline-note").textContent = [
      "Click a window to open it. Diamonds are alerts: scores above the dashed line.",
      this.partial.includes(true) && "Rings are partial windows.",
      this.weekends.length && "Weekends are shaded.",
      this.hidden && `${format(this.hidden)} stray and empty windows lie out of view.`,
    ].filter(Boolean).join(" ");
    const choices = Object.entries(this.columns).filter(([name]) => !["n_edges", "score"].includes(name));
    offer("column", choices.map(([name, { title }]) => [name, title]), () => this.drawTimeline());
    byId("search").oninput = () => this.list();
    addEventListener("hashchange", () => this.recalled() === this.selected || this.showWindow(this.recalled()));
    this.selected = this.recalled();
    this.list();
    this.showDetails();
    await this.drawTimeline();
  }

  /** The window in the address, or else the latest alert, or else the latest window. */
  recalled() {
    const place = recall(this.names);
    return place < 0 ? this.alerts.at(-1)?.place ?? this.names.length - 1 : place;
  }

  select(place) {
    remember(this.names[place]);
    this.showWindow(place);
  }

  showWindow(place) {
    this.selected = place;
    markResult(place);
    this.showDetails();
    Plotly.relayout("timeline", { shapes: this.shapes() });
  }

  /** The alerts, latest first. A search also finds other windows, by their date. */
  list() {
    const isSearch = Boolean(byId("search").value.trim()), matches = searchTest();
    const found = this.places.filter((place) => matches(this.texts[place])).reverse();
    const alerting = found.filter((place) => this.alertAt.has(place));
    const others = isSearch ? found.filter((place) => !this.alertAt.has(place)) : [];
    byId("count").textContent = counted(alerting.length, "alert")
      + (isSearch ? ` and ${counted(others.length, "other window")}` : ", latest first");
    showResults([...alerting, ...others], (place) => [
      element("span", `score ${this.columns.score.values[place].toFixed(1)}`, { className: "value" }),
      this.names[place],
      element("small", this.alertAt.get(place)?.summary ?? ""),
    ], (place) => this.select(place));
    markResult(this.selected);
  }

  showDetails() {
    const { selected } = this, alert = this.alertAt.get(selected);
    byId("selected").textContent = this.names[selected] + (this.partial[selected] ? " (partial)" : "");
    byId("verdict").textContent = alert ? `Alert: ${alert.summary}` : "No alert.";
    showFacts(Object.values(this.columns).map(({ title, values }) => [title, values[selected]]));
    byId("explanation").replaceChildren(...(alert ? explanation(alert) : []));
  }

  drawTimeline() {
    const rows = [byId("column").value, "n_edges", "score"].map((name) => this.columns[name]);
    const partial = this.places.filter((place) => this.partial[place]);
    const traces = rows.flatMap(({ values }, row) => [
      [this.places, { mode: this.names.length > 120 ? "lines" : "lines+markers", line: { color: BLUE, width: 1.3 } }],
      [partial, { marker: { color: "white", size: 8, line: { color: BLUE, width: 1.5 } } }],
      [[...this.alertAt.keys()], { marker: { color: RED, size: 9, symbol: "diamond" } }],
    ].map(([places, style]) => ({
      mode: "markers",
      x: places.map((place) => this.middles[place]),
      y: places.map((place) => values[place]),
      customdata: places,
      cliponaxis: false,
      yaxis: ["y", "y2", "y3"][row],
      ...style,
    })));
    const level = (row, domain) => axis(rows[row].title, { domain, rangemode: "tozero", fixedrange: true });
    return draw("timeline", traces, {
      xaxis: axis("", { anchor: "y3", range: [...this.view], showgrid: false, ticks: "outside" }),
      yaxis: level(0, [0.68, 1]),
      yaxis2: level(1, [0.4, 0.63]),
      yaxis3: level(2, [0, 0.35]),
      showlegend: false,
      hoverdistance: 100,
      shapes: this.shapes(),
    }, {
      describe: ({ customdata: place }) => [
        this.names[place],
        ...rows.map(({ title, values }) => `${title}: ${format(values[place])}`),
        this.alertAt.get(place)?.summary ?? "",
      ],
      choose: ({ customdata }) => this.select(customdata),
    });
  }

  shapes() {
    const upright = { yref: "paper", y0: 0, y1: 1, layer: "below" }, at = this.middles[this.selected];
    const shade = { ...upright, type: "rect", fillcolor: "#e9ecf0", line: { width: 0 } };
    const level = { yref: "y3", y0: this.threshold, y1: this.threshold, xref: "paper", x0: 0, x1: 1 };
    return [
      ...this.weekends.map(([x0, x1]) => ({ ...shade, x0, x1 })),
      { ...level, type: "line", line: { color: RED, width: 1, dash: "dash" } },
      { ...upright, type: "line", x0: at, x1: at, line: { color: INK, width: 1 } },
    ];
  }
}

function explanation({ reasons, eigenvalues, people, edges }) {
  return [
    ["What left its usual range", ["signal", "value", "usual", "deviation, in usual spreads"],
      reasons.map((one) => [SIGNALS[one.signal] ?? one.signal.replace("_", " "), one.value, one.usual, Number(one.deviation.toFixed(1))])],
    ["Eigenvalues that moved", ["rank", "λ", "|λ|", "usual |λ|"],
      eigenvalues.map((one) => [one.rank, complex(one.real, one.imag), one.modulus, one.usual])],
    ["People, by their share of the eigenvectors", ["name", "share", "usual", "contacts", "usual", "sent", "received"],
      people.map((one) => [one.name, percent(one.weight), percent(one.usual), one.contacts, one.usual_contacts, one.sent, one.received])],
    ["Edges, by their share of the eigenvectors", ["between", "share", "usual"],
      edges.map((one) => [`${one.source} – ${one.target}`, percent(one.weight), percent(one.usual)])],
  ]
    .filter(([, , rows]) => rows.length)
    .map(([title, heads, rows]) => element("div", [element("h3", title), table(heads, rows)]));
}

start((content) => new TimelinePage(content).show());
