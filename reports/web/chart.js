
// One chart. The charts of a page share one state: relative, first, last, hidden pipelines, update() and comparisonURL().

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

// An axis spans at least this many percent, so that noise looks small.
const leastSpan = document.getElementById("charts")?.dataset.page === "passes" ? 2 : 0.3;

class Chart {
  constructor(graph, state, large) {
    Object.assign(this, { graph, state, at: -1, pressed: null });
    this.svg = shape("svg", { tabindex: 0, role: "application", "aria-label": `${graph.name}: the arrow keys choose a commit, and Enter compares it` });
    this.total = element("span");
    this.figure = element("figure", { className: large ? "chart large" : "chart" },
      element("figcaption", {}, element("b", { title: graph.name }, graph.name), this.total), this.svg);
    this.listen();
    new ResizeObserver(() => this.draw()).observe(this.svg);
  }

  draw() {
    const { clientWidth: width, clientHeight: height } = this.svg, { first, last, hidden } = this.state;
    if (!width) return;
    const lines = (this.graph.lines ?? []).filter(line => !hidden.has(data.pipelines[line.pipeline].name)).map(chain);
    // Nothing is relative to zero, as of a pass that did not run.
    const relative = this.relative = this.state.relative && !lines.some(line => line.values.slice(first, last + 1).includes(0));
    this.lines = lines.map(line => {
      const base = line.values.findIndex((value, at) => at >= first && value !== null);
      const value = relative ? at => changeOf(line, base, at) : at => line.values[at];
      return { line, value, drawn: thinned(line, first, last, width / 2, value) };
    }).filter(({ drawn }) => drawn.length);

    const values = this.lines.flatMap(({ drawn, value }) => drawn.map(value));
    let [low, high] = values.length ? [Math.min(...values), Math.max(...values)] : [0, 0];
    const margin = Math.max((high - low) * 0.08, ((relative ? leastSpan : Math.max(high * leastSpan / 100, 4)) - (high - low)) / 2);
    [low, high] = [relative ? low - margin : Math.max(0, low - margin), high + margin];
    const [rules, step] = ticks(low, high, height / 42);
    const labels = rules.map(value => relative ? signedPercent(value, Math.max(0, Math.ceil(-Math.log10(step) - 1e-9))) : amount(value, data.bytes, step));
    this.box = { left: 12 + 6.6 * Math.max(6, ...labels.map(label => label.length)), right: width - 8, top: 8, bottom: height - 22 };
    const { left, right, top, bottom } = this.box;
    this.x = at => +(left + 8 + (right - left - 16) * (last > first ? (at - first) / (last - first) : 0.5)).toFixed(1);
    this.y = value => +(bottom - (bottom - top) * (value - low) / (high - low)).toFixed(1);

    this.overlay = shape("g", {});
    this.svg.replaceChildren(
      ...rules.flatMap((value, i) => [
        shape("path", { class: relative && value === 0 ? "zero" : "rule", d: `M${left} ${Math.round(this.y(value)) + 0.5}H${right}` }),
        shape("text", { x: left - 8, y: this.y(value) + 4, "text-anchor": "end" }, labels[i]),
      ]),
      ...this.axis(), ...this.marks(), ...this.lines.map(line => this.path(line)), this.overlay);
    const [only] = this.lines;
    this.total.textContent = this.lines.length === 1 ? describeChange(only.line, only.drawn[0], only.drawn.at(-1)) : "exact";
  }

  // Labels the axis with commit names if the commits are few or from one day, and else with dates.
  axis() {
    const { first, last } = this.state, { left, right, bottom } = this.box;
    const label = last - first < 25 || commitDate(first) === commitDate(last) ? at => commitName(at).slice(0, 12) : commitDate;
    const every = Math.ceil((last - first + 1) / Math.max(2, Math.floor((right - left) / (label === commitDate ? 96 : 76))));
    const texts = [];
    for (let at = first; at <= last; at += every) {
      if (texts.at(-1)?.textContent === label(at)) continue;
      const half = 3.2 * label(at).length;
      texts.push(shape("text", { x: Math.min(this.x(at), right + 8 - half), y: bottom + 17, "text-anchor": "middle" }, label(at)));
    }
    return texts;
  }

  inView(positions) { return positions.filter(at => at >= this.state.first && at <= this.state.last); }

  // Draws the breaks, and the failed builds unless they would crowd the chart.
  marks() {
    const { left, right, top, bottom } = this.box;
    const breaks = new Set(this.lines.flatMap(({ line }) => this.inView(Object.keys(data.pipelines[line.pipeline].breaks).map(Number))));
    const failed = this.inView(data.commits.failed);
    this.crosses = failed.length < (right - left) / 20 ? failed : [];
    return [
      ...[...breaks].map(at => shape("path", { class: "break", d: `M${this.x(at - 0.5)} ${top}V${bottom}` })),
      ...this.crosses.map(at => shape("path", { class: "failed", d: `M${this.x(at) - 3} ${bottom - 7}l6 6m0 -6l-6 6` })),
    ];
  }

  path({ line, value, drawn }) {
    const room = (this.box.right - this.box.left) / (this.state.last - this.state.first + 1);
    const point = at => `${this.x(at)} ${this.y(value(at))}`;
    const starts = (at, i) => i === 0 || (this.relative ? line.cuts[at] === null : at in line.cuts);
    const dotted = drawn.filter((at, i) => room > 9 || starts(at, i) && (i + 1 === drawn.length || starts(drawn[i + 1], i + 1)));
    const marked = this.inView(line.change_points);
    return shape("g", { class: colourOf(line.pipeline) },
      shape("path", { class: room < 3 ? "line dense" : "line", d: drawn.map((at, i) => (starts(at, i) ? "M" : "L") + point(at)).join("") }),
      shape("path", { class: "dots", d: dotted.map(at => `M${point(at)}h0`).join("") }),
      ...(marked.length < (this.box.right - this.box.left) / 25 ? marked : []).map(at => shape("circle", { class: "mark", cx: this.x(at), cy: this.y(value(at)), r: room < 3 ? 3 : 4.5 })));
  }

  positionAt(event) {
    const { first, last } = this.state, x = event.clientX - this.svg.getBoundingClientRect().left;
    return Math.max(first, Math.min(last, Math.round(first + (last - first) * (x - this.x(first)) / (this.x(last) - this.x(first) || 1))));
  }

  // Returns the failed build whose cross is under the pointer, if any is.
  crossAt(event) {
    const frame = this.svg.getBoundingClientRect(), reach = event.pointerType === "touch" ? 16 : 8;
    const distance = at => Math.hypot(frame.left + this.x(at) - event.clientX, frame.top + this.box.bottom - 4 - event.clientY);
    return this.crosses.filter(at => distance(at) <= reach).sort((a, b) => distance(a) - distance(b))[0];
  }

  // Where commits are closer than pixels, the pointer takes the largest step near it.
  commitAt(event) {
    const { first, last } = this.state, middle = this.positionAt(event), cross = this.crossAt(event);
    if (cross !== undefined) return cross;
    const radius = Math.floor((event.pointerType === "touch" ? 8 : 3) * (last - first) / (this.box.right - this.box.left));
    const size = at => Math.max(0, ...this.lines.map(({ line }) => Math.abs(percentChange(line.levels[line.before[at]], line.levels[at])) || 0));
    let best = middle;
    for (let at = Math.max(first, middle - radius); at <= Math.min(last, middle + radius); at++) {
      if (size(at) > size(best)) best = at;
    }
    return best;
  }

  point(at) {
    this.at = at;
    const here = this.lines.filter(({ line }) => line.values[at] !== null), { top, bottom } = this.box;
    this.overlay.replaceChildren(shape("path", { class: "cursor", d: `M${this.x(at)} ${top}V${bottom}` }),
      ...here.map(({ line, value }) => shape("circle", { class: "focus " + colourOf(line.pipeline), cx: this.x(at), cy: this.y(value(at)), r: 5 })));
    const frame = this.svg.getBoundingClientRect();
    tip.show(at, here.map(({ line }) => line), frame.left + this.x(at), frame);
  }

  leave() {
    this.overlay?.replaceChildren();
    this.pressed = null;
    tip.hide();
  }

  // A commit leads to the comparison of its step, or to the log of its failed build. Its cross always leads to the log.
  linkOf(at, onCross) {
    const step = this.lines.find(({ line }) => line.before[at] >= 0);
    if (step && !onCross) return { text: "Compare", href: this.state.comparisonURL(step.line.before[at], at) };
    return data.commits.failed.includes(at) ? { text: "Log", href: logURL(data.commits.hashes[at]) } : null;
  }

  open(link) {
    if (link) location.href = link.href;
  }

  choose(event) {
    const at = this.commitAt(event), link = this.linkOf(at, this.crossAt(event) !== undefined);
    if (event.pointerType !== "touch") return this.open(link);
    this.point(at);
    tip.pin(link, this.svg.getBoundingClientRect(), () => this.leave());
  }

  listen() {
    const dragged = event => this.pressed && Math.abs(event.clientX - this.pressed.clientX) > 6;
    const span = event => [this.positionAt(this.pressed), this.positionAt(event)].sort((a, b) => a - b);
    Object.assign(this.svg, {
      onpointerdown: event => {
        if (event.button !== 0) return;
        this.pressed = event;
        this.svg.setPointerCapture(event.pointerId);
      },
      onpointermove: event => {
        if (!dragged(event)) return this.point(this.commitAt(event));
        const [x, end] = span(event).map(this.x);
        tip.hide();
        this.overlay.replaceChildren(shape("rect", { class: "selection", x, width: end - x, y: this.box.top, height: this.box.bottom - this.box.top }));
      },
      onpointerup: event => {
        if (!this.pressed) return;
        const [first, last] = span(event), zooms = dragged(event);
        this.leave();
        if (!zooms) this.choose(event);
        else if (last > first) this.state.update({ first, last });
      },
      onpointerleave: () => tip.unpin || this.leave(),
      onpointercancel: () => this.leave(),
      onkeydown: event => {
        const { first, last } = this.state, at = this.at < first || this.at > last ? last + 1 : this.at;
        const next = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: first, End: last, PageUp: at - 20, PageDown: at + 20 }[event.key];
        if (event.key === "Enter") this.open(this.linkOf(at));
        if (next === undefined || event.altKey) return;
        event.preventDefault();
        this.point(Math.max(first, Math.min(last, next)));
      },
    });
    this.figure.addEventListener("focusout", () => this.pressed || tip.unpin || this.leave());
  }
}
