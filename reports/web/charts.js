
// The charts of a page, with their controls.

const button = (text, properties) => element("button", { type: "button", ...properties }, text);

// Finds a commit by its tag or by the start of its hash, or gives -1.
function commitNamed(name) {
  const tagged = name ? data.commits.tags.indexOf(name) : -1;
  return tagged >= 0 ? tagged : commitsStarting(data.commits.hashes, name.slice(0, 12))[0] ?? -1;
}

// The address keeps all that the controls set, so that Back, a reload and a copied link restore it.
function stateInAddress() {
  const saved = new URLSearchParams(location.hash.slice(1));
  const [first, last] = [commitNamed(saved.get("first") ?? ""), commitNamed(saved.get("last") ?? "")];
  return {
    relative: saved.get("scale") !== "absolute", first: Math.max(first, 0), last: last > first ? last : data.commits.hashes.length - 1,
    filter: saved.get("filter") ?? "", open: saved.has("all"), hidden: new Set(saved.getAll("hide")),
  };
}

function keepInAddress({ relative, first, last, filter, open, hidden }) {
  const { hashes } = data.commits, zoomed = last - first < hashes.length - 1;
  const saved = new URLSearchParams({
    scale: relative ? "relative" : "absolute", ...zoomed && { first: hashes[first], last: hashes[last] }, ...filter && { filter }, ...open && { all: 1 },
  });
  for (const name of hidden) saved.append("hide", name);
  history.replaceState(null, "", "#" + saved);
}

// Links to the comparison of the commits in view or, where there are breaks, of the latest parts between them.
function rangeLinks(state) {
  const listed = 4, nameOf = line => data.pipelines[line.pipeline].name;
  const lines = (data.graphs[0].lines ?? []).filter(line => !state.hidden.has(nameOf(line)));
  const all = lines.flatMap(line => partsBetweenBreaks(line, state.first, state.last)
    .map(([from, to], _, own) => ({ from, to, pipeline: nameOf(line), isWhole: own.length === 1 }))).filter(({ from, to }) => from < to);
  const link = (text, { from, to }) => element("a", { href: state.comparisonURL(from, to) }, text);
  const whole = all.filter(part => part.isWhole).sort((a, b) => b.to - b.from - (a.to - a.from));
  const parts = all.filter(part => !part.isWhole).sort((a, b) => a.to - b.to || a.from - b.from);
  const links = [...Map.groupBy(parts, ({ from, to }) => `${commitName(from)} → ${commitName(to)}`)].slice(-listed).map(([text, alike]) =>
    link(alike.length < lines.length ? `${text} (${alike.map(part => part.pipeline).join(", ")})` : text, alike[0]));
  return [whole.length ? link("Compare this range", whole[0]) : "", links.length ? quiet("Compare between breaks:") : "", ...links];
}

function showCharts(root) {
  const { hashes } = data.commits, end = hashes.length - 1, folded = 13;
  const state = {
    ...stateInAddress(),
    comparisonURL(from, to) {
      const url = new URL(root.dataset.compare, location.href);
      url.searchParams.set("from", hashes[from]);
      url.searchParams.set("to", hashes[to]);
      return url;
    },
    update(changes) {
      keepInAddress(Object.assign(state, changes));
      show();
    },
  };
  const charts = data.graphs.map((graph, i) => new Chart(graph, state, i === 0));
  const scales = [true, false].map(relative => button(relative ? "Relative" : "Absolute", { onclick: () => state.update({ relative }) }));
  const spans = [...[100, 1000].filter(count => count < end), end + 1];
  const zooms = spans.map(count => button(count > end ? `${count} commits` : `Last ${count}`, { onclick: () => state.update({ first: end + 1 - count, last: end }) }));
  const shown = [...new Set(data.graphs.flatMap(graph => (graph.lines ?? []).map(line => line.pipeline)))];
  const legend = shown.map(pipeline => {
    const { name } = data.pipelines[pipeline];
    return button(name, { className: colourOf(pipeline), onclick() { state.hidden.delete(name) || state.hidden.add(name); state.update(); } });
  });
  const range = element("span", { className: "range" });
  const filter = element("input", {
    type: "search", placeholder: "Filter", ariaLabel: "Filter graphs", value: state.filter, hidden: charts.length <= folded && !state.filter,
    oninput: () => state.update({ filter: filter.value }),
  });
  const more = button("", { className: "button note", onclick: () => state.update({ open: !state.open }) });
  const none = element("p", { className: "quiet" }, "No graph's name has that.");

  function show() {
    scales.forEach((scale, i) => scale.ariaPressed = state.relative === (i === 0));
    zooms.forEach((zoom, i) => zoom.ariaPressed = state.last === end && state.first === end + 1 - spans[i]);
    legend.forEach(entry => entry.ariaPressed = !state.hidden.has(entry.textContent));
    range.replaceChildren(...rangeLinks(state));
    let matches = 0;
    for (const chart of charts) {
      chart.figure.hidden = !chart.graph.name.toLowerCase().includes(state.filter.toLowerCase()) || ++matches > folded && !state.open;
    }
    for (const chart of charts) chart.draw();
    none.hidden = matches > 0;
    more.hidden = matches <= folded;
    more.textContent = state.open ? "Show fewer" : `Show all ${matches}`;
  }

  const group = (className, ariaLabel, buttons) => element("div", { className, role: "group", ariaLabel }, ...buttons);
  root.prepend(
    element("div", { className: "controls" }, group("choices", "Scale", scales), group("choices", "Zoom", zooms), range, filter, group("legend", "Pipelines", legend)),
    element("div", { className: "grid" }, ...charts.map(chart => chart.figure)), none, more, tip.box);
  root.hidden = false;
  show();
}

enhanceElement("charts", showCharts);
