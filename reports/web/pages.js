
// What each page adds to its HTML.

const button = (text, properties) => element("button", { type: "button", ...properties }, text);

// Finds a commit by its tag or by the start of its hash, or gives -1.
function commitNamed(name) {
  const start = name.toLowerCase().slice(0, 12), tagged = name ? data.commits.tags.indexOf(name) : -1;
  return tagged >= 0 || start.length < 4 ? tagged : data.commits.hashes.findIndex(hash => hash.startsWith(start));
}

// The URL keeps the scale and the zoom, so that Back and a copied link restore them.
function showCharts(root) {
  const { hashes } = data.commits, end = hashes.length - 1, saved = new URLSearchParams(location.hash.slice(1)), folded = 13;
  const [first, last] = [commitNamed(saved.get("first") ?? ""), commitNamed(saved.get("last") ?? "")];
  const state = {
    relative: saved.get("scale") !== "absolute", first: Math.max(first, 0), last: last > first ? last : end, hidden: new Set(), open: false,
    comparison(from, to) {
      const url = new URL(root.dataset.compare, location.href);
      url.searchParams.set("from", hashes[from]);
      url.searchParams.set("to", hashes[to]);
      return url;
    },
    update(changes) {
      Object.assign(state, changes);
      const zoom = state.last - state.first < end ? { first: hashes[state.first], last: hashes[state.last] } : {};
      history.replaceState(null, "", "#" + new URLSearchParams({ scale: state.relative ? "relative" : "absolute", ...zoom }));
      show();
    },
  };
  const charts = data.graphs.map((graph, i) => new Chart(graph, state, i === 0));
  const scales = [true, false].map(relative => button(relative ? "Relative" : "Absolute", { onclick: () => state.update({ relative }) }));
  const spans = [...[100, 1000].filter(count => count < end), end + 1];
  const zooms = spans.map(count => button(count > end ? `${count} commits` : `Last ${count}`, { onclick: () => state.update({ first: end + 1 - count, last: end }) }));
  const shown = [...new Set(data.graphs.flatMap(graph => graph.lines.map(line => line.pipeline)))];
  const legend = shown.map(pipeline => button(data.pipelines[pipeline].name, {
    className: colourOf(pipeline), onclick() { state.hidden.delete(pipeline) || state.hidden.add(pipeline); show(); },
  }));
  const range = element("a", {}, "Compare this range");
  const filter = element("input", { type: "search", placeholder: "Filter", ariaLabel: "Filter graphs", hidden: charts.length <= folded, oninput: show });
  const more = button("", { className: "button note", onclick() { state.open = !state.open; show(); } });

  function show() {
    scales.forEach((scale, i) => scale.ariaPressed = state.relative === (i === 0));
    zooms.forEach((zoom, i) => zoom.ariaPressed = state.last === end && state.first === end + 1 - spans[i]);
    legend.forEach((entry, i) => entry.ariaPressed = !state.hidden.has(shown[i]));
    const measured = hashes.map((_, at) => at).slice(state.first, state.last + 1).filter(at => data.graphs[0].lines.some(line => line.values[at] !== null));
    range.hidden = measured.length < 2;
    range.href = state.comparison(measured[0], measured.at(-1));
    let matches = 0;
    for (const chart of charts) {
      chart.figure.hidden = !chart.graph.name.toLowerCase().includes(filter.value.toLowerCase()) || ++matches > folded && !state.open;
    }
    for (const chart of charts) chart.draw();
    more.hidden = matches <= folded;
    more.textContent = state.open ? "Show fewer" : `Show all ${matches}`;
  }

  const group = (className, ariaLabel, buttons) => element("div", { className, role: "group", ariaLabel }, ...buttons);
  root.append(
    element("div", { className: "controls" }, group("choices", "Scale", scales), group("choices", "Zoom", zooms), range, filter, group("legend", "Pipelines", legend)),
    element("div", { className: "grid" }, ...charts.map(chart => chart.figure)), more,
    element("p", { className: "quiet note" }, "Click a commit for its comparison, or drag to zoom. A ring is a change point, a cross a failed build, and a dashed line a break."), tip);
  show();
}

// Two ticked commits fill in the form.
function pickCommits(form) {
  const boxes = [...document.querySelectorAll(".commits tbody tr")].map(row => {
    const box = element("input", { type: "checkbox", value: row.id.slice(1), ariaLabel: "Compare " + row.cells[0].textContent.trim(), onchange: pick });
    row.cells[0].prepend(box);
    return box;
  });
  function pick({ target }) {
    const others = boxes.filter(box => box.checked && box !== target);
    if (others.length > 1) others[0].checked = false;
    const [to, from] = boxes.filter(box => box.checked);
    [form.elements.from.value, form.elements.to.value] = [from?.value ?? "", to?.value ?? ""];
  }
}

// A static site has full comparisons of some commits. For other pairs, show the benchmarks' sums.
function showSummary(root) {
  const asked = new URLSearchParams(location.search), named = key => (asked.get(key) ?? "").trim();
  const card = (...children) => element("div", { className: "card" }, ...children), lines = data.graphs[0].lines?.map(chain) ?? [];
  const to = commitNamed(named("to")), from = named("from") ? commitNamed(named("from")) : Math.max(-1, ...lines.map(line => line.before[to] ?? -1));
  const whole = `${data.commits.hashes[from]}-${data.commits.hashes[to]}.html`;
  if (embedded("pages").includes(whole)) return location.replace(whole);
  const pipelines = from < 0 || to < 0 ? [] : lines.filter(line => comparable(line, from, to)).map(line => line.pipeline);
  if (!pipelines.length) {
    return root.append(card(element("h1", {}, "These cannot be compared"), element("p", { className: "note" },
      "Name two measured commits of this branch with no break between them, as in compare.html?from=HASH&to=HASH.")));
  }
  const side = (label, at) => element("p", {}, element("span", { className: "quiet" }, label + " "), element("b", {}, commitName(at)), " " + data.commits.subjects[at]);
  root.append(card(element("h1", {}, `${commitName(from)} → ${commitName(to)}`), side("Old", from), side("New", to),
    element("p", { className: "note" }, `The site has only the sums of ${data.stat} for these two. For the verdict, the files and the causes:`),
    element("pre", {}, `tracker compare ${data.commits.hashes[from]} ${data.commits.hashes[to]}`)));
  const row = (heading, tag, cells) => element("tr", {}, element("th", {}, heading), ...cells.map(cell => element(tag, {}, cell)));
  for (const pipeline of pipelines) {
    const [total, ...rows] = data.graphs.flatMap(({ name, lines }) => lines.filter(line => line.pipeline === pipeline && comparable(line, from, to)).map(line =>
      row(name, "td", [amount(line.values[from]), amount(line.values[to]), signedPercent(changeOf(chain(line), from, to))])));
    root.append(card(element("h2", {}, data.pipelines[pipeline].name), element("table", {},
      element("thead", {}, row("Benchmark", "th", ["Old", "New", "Change"])), element("tbody", {}, ...rows), element("tfoot", {}, total))));
  }
}

for (const [id, start] of Object.entries({ charts: showCharts, compare: pickCommits, summary: showSummary })) {
  const root = document.getElementById(id);
  if (root) start(root);
}
