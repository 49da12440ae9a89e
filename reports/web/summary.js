
// The static site's page for any two commits. summary.go describes the data, which this only looks up.

// A Mistake is why two commits cannot be compared, perhaps with a link that helps.
class Mistake extends Error {
  constructor(reason, link = "") {
    super(reason);
    this.link = link;
  }
}

class Summary {
  constructor(root) {
    Object.assign(this, embedded("summary-data"), { graphsURL: root.dataset.graphs });
  }

  isMeasured(at) { return this.pipelines.some(({ series }) => series.some(({ points }) => at in points)); }

  commitNamed(name) {
    const found = Object.hasOwn(this.refs, name) ? [this.refs[name]] : commitsStarting(this.hashes, name);
    if (found.length > 1) throw new Mistake(`more than one commit starts with ${name}; give more of its hash`);
    if (!found.length) {
      throw new Mistake(`"${name}" is not the hash, tag or branch of a commit on this site; check its spelling, or ask tracker serve, which has every branch`);
    }
    const [at] = found;
    if (this.isMeasured(at)) return at;
    throw new Mistake(`${this.names[at]} has no measurements, since ${this.failed[at]}; take a commit beside it`,
      element("a", { href: logURL(this.hashes[at]) }, "See its log"));
  }

  // Returns the commits of a pair. Without an old one, that is the measured commit before the new one.
  pairNamed(fromName, toName) {
    if (!toName) throw new Mistake("name the new commit; without an old one, it is compared with the measured commit before it");
    const to = this.commitNamed(toName);
    const from = fromName ? this.commitNamed(fromName) : this.hashes.findLastIndex((_, at) => at < to && this.isMeasured(at));
    if (from < 0) throw new Mistake(`no commit before ${this.names[to]} has been measured; name the old side as well`);
    return [from, to];
  }

  fullPage(pair) {
    const name = pair.map(at => this.hashes[at].slice(0, 12)).join("-") + ".html";
    return this.pages.includes(name) ? name : null;
  }

  // Says why a pipeline has no series with both commits.
  whyApart({ name, series, breaks }, pair) {
    const unmeasured = pair.find(at => !series.some(({ points }) => at in points));
    if (unmeasured !== undefined) return `${name} was not measured at ${this.names[unmeasured]}`;
    const at = Object.keys(breaks).find(at => at > Math.min(...pair) && at <= Math.max(...pair));
    return at ? `the ${breaks[at].join(" and ")} of ${name} changed at ${this.names[at]}` : `${name} was not measured alike at both`;
  }

  // Returns what leads the page, and a card for each pipeline.
  describe(pair) {
    const warnings = [], cards = [], apart = [];
    for (const pipeline of this.pipelines) {
      const series = pipeline.series.find(({ points }) => pair.every(at => at in points));
      if (!series) {
        apart.push(this.whyApart(pipeline, pair));
        continue;
      }
      const classes = pair.map(at => series.points[at].c ?? 0), pairing = series.pairings[classes.join(" ")];
      const failures = [series.failures[classes[0]], [...series.failures[classes[1]], ...pairing?.lost ?? []]];
      const lists = failures.map((files, side) => files.length ? this.failureList(pipeline, pair[side], files) : "");
      warnings.push(...lists.reverse());
      const command = ["tracker compare", ...pair.map(at => this.hashes[at].slice(0, 12)), series.flags].join(" ");
      cards.push(element("section", { className: "card" }, element("h2", {}, pipeline.name),
        ...pairing ? this.sums(series, pairing, pair, failures.flat().length > 0)
          : [element("p", { className: "warning note" }, "The site has no room for the sums over the files that both commits have.")],
        element("pre", { className: "command" }, command)));
    }
    if (!cards.length) {
      const [first, last] = pair.toSorted((a, b) => a - b).map(at => this.hashes[at].slice(0, 12));
      throw new Mistake(apart.join(", and ") + ", so their counts cannot be compared",
        element("a", { href: `${this.graphsURL}#first=${first}&last=${last}` }, "See the parts of this range that can be compared"));
    }
    const side = (label, at) => element("p", {}, quiet(label + " "), element("b", {}, this.names[at]), " " + this.subjects[at]);
    return [[
      side("Old", pair[0]), side("New", pair[1]), ...warnings,
      ...apart.map(reason => element("p", { className: "warning note" }, `A pipeline is left out, since ${reason}.`)),
      element("p", { className: "note" }, "The site has only the exact sums of this pair: no verdict, no change net of layout, and no cause. The command below each table gives those."),
    ], cards];
  }

  failureList(pipeline, at, files) {
    return element("div", { className: "warning note" }, element("b", {}, `At ${this.names[at]}, under ${pipeline.name}`),
      element("ul", {}, ...files.map(file => element("li", {}, file))));
  }

  sums(series, pairing, pair, leavesOut) {
    const table = series.tables[pairing.table];
    const [old, now] = pair.map(at => {
      const own = series.points[at], row = table.rows[at], sums = [...own.s];
      if (row) table.benchmarks.forEach((benchmark, i) => sums[benchmark] = row.s[i]);
      return { sums, geomean: (row ?? own).g, over: (row ?? own).o };
    });
    const figure = value => element("data", { value: Math.round(value) }, amount(value, this.bytes));
    const row = (name, from, to) => element("tr", {}, element("th", { scope: "row" }, name),
      ...(from >= 0 && to >= 0 ? [figure(from), figure(to), signedPercent(percentChange(from, to))] : ["-", "-", "-"]).map(cell => element("td", {}, cell)));
    const headings = ["Benchmark", "Old", "New", "Exact change"].map(text => element("th", { scope: "col" }, text));
    const sameBenchmarks = old.over === now.over;
    const notes = [
      leavesOut && "Both sides leave out the files that are named above.",
      !sameBenchmarks && "The site has no geomean for this pair, since a benchmark is zero or absent on one side.",
      series.left_out && `It has no room for ${series.left_out} more benchmarks, which the geomean includes.`,
    ];
    return [
      element("div", { className: "scroll" }, element("table", {}, element("thead", {}, element("tr", {}, ...headings)),
        element("tbody", {}, ...series.benchmarks.map((name, i) => row(name, old.sums[i], now.sums[i]))),
        element("tfoot", {}, sameBenchmarks ? row("geomean", old.geomean, now.geomean) : row("geomean")))),
      ...notes.filter(Boolean).map(note => element("p", { className: "quiet note" }, note)),
    ];
  }

  // Fills the page with the answer to an address's parameters. It returns the pair, if they name one.
  show(asked) {
    const [heading, answer, sums] = ["#summary h1", "#answer", "#sums"].map(selector => document.querySelector(selector));
    const stat = (asked.get("stat") || this.stat).replace(/:u$/, "");
    try {
      if (stat !== this.stat) throw new Mistake(`this site has only ${this.stat}, and not ${stat}; tracker serve has every metric`);
      const pair = this.pairNamed(...["from", "to"].map(key => (asked.get(key) ?? "").trim()));
      const [lead, cards] = this.describe(pair);
      heading.textContent = document.title = pair.map(at => this.names[at]).join(" → ");
      answer.replaceChildren(...lead);
      sums.replaceChildren(...cards);
      return pair;
    } catch (mistake) {
      if (!(mistake instanceof Mistake)) throw mistake;
      heading.textContent = "These commits cannot be compared";
      answer.replaceChildren(element("p", { className: "warning note" }, element("b", {}, "Reason:"), ` ${mistake.message}.`),
        mistake.link && element("p", { className: "note" }, mistake.link));
      sums.replaceChildren();
    }
  }
}

enhanceElement("summary", root => {
  const summary = new Summary(root), asked = new URLSearchParams(location.search);
  for (const field of root.querySelectorAll("input")) field.value = asked.get(field.name) ?? "";
  const pair = asked.size > 0 && summary.show(asked), page = pair && summary.fullPage(pair);
  if (page) location.replace(page);
});
