
// Reads what flameHTML wrote, where each frame follows its parent. The first frame holds all the others.
function readFrames(data) {
  const names = data.names.split("\n");
  const frames = [];
  for (const record of data.frames.split(" ")) {
    const [above, name, cost, change] = record.split(",").map(Number);
    const parent = frames[above];
    const frame = { parent, name: parent ? names[name] : "all", cost, change, children: [] };
    parent?.children.push(frame);
    frames.push(frame);
  }
  // A rise and a fall below a frame cancel in its net, and add up in its moved.
  for (const frame of frames.toReversed()) {
    frame.ownChange = frame.change - sumOf(frame.children, "change");
    frame.net = Math.abs(frame.change);
    frame.moved = Math.abs(frame.ownChange) + sumOf(frame.children, "moved");
  }
  return frames;
}

// What a frame's own part and its children add up to. For net that can be more than the frame has.
function partsOf(frame, figure) {
  return figure === "net" ? Math.abs(frame.ownChange) + sumOf(frame.children, figure) : frame[figure];
}

function sumOf(frames, figure) { return frames.reduce((sum, frame) => sum + frame[figure], 0); }

// Has the units of the page's tables.
function instructions(count, signDisplay) {
  const [scale, unit] = [[1e6, "M"], [1e3, "k"]].find(([scale]) => Math.abs(count) >= scale) ?? [1, ""];
  return (count / scale).toLocaleString("en", { maximumFractionDigits: 2, useGrouping: false, signDisplay }) + unit;
}

// Like the tables, this gives a large rise as a factor, and rounds nothing to 0% or to -100%.
function shareOfOldTotal(share) {
  const format = options => share.toLocaleString("en", { maximumSignificantDigits: 2, ...options });
  if (share >= 10) return `${format()} times the old total`;
  if (share !== 0 && Math.abs(share) < 1e-5) return "under 0.001% of the old total";
  const roundingMode = share < -0.99 ? "trunc" : "halfExpand";
  return `${format({ style: "percent", signDisplay: "exceptZero", roundingMode })} of the old total`;
}

// Drops namespaces that most names have and then, if there is no room, template arguments.
function frameLabel(name, characters) {
  const label = name.replace(/\b(llvm|detail)::|\(anonymous namespace\)::/g, "");
  return label.length > characters ? label.replace(/(?<!operator<?)<.*>(?=::|$)/, "<…>") : label;
}

// What a search looks at: a frame's name, and each label that it may be shown with.
function spellings(frame) {
  return frame.spellings ??= [frame.name, frameLabel(frame.name, Infinity), frameLabel(frame.name, 0)].join(" ").toLowerCase();
}

function drawFlameGraph(container) {
  const rowHeight = 22, narrowest = 3, narrowestLabel = 28, characterWidth = 6.5; // in pixels
  const wide = 0.1; // of the graph
  const frames = readFrames(container.dataset), [root] = frames;
  const oldTotal = root.cost - root.change || 1;
  const figures = ({ cost, change }) => `${instructions(cost - change)} → ${instructions(cost)}: ` +
    `${instructions(change, "exceptZero")}, ${shareOfOldTotal(change / oldTotal)}`;
  let widthBy = root.net ? "net" : root.moved ? "moved" : "cost", zoomed = root, current = root;
  const buttons = new Map();

  const widths = { net: "Net change", moved: "All changes", cost: "New cost" };
  const modes = Object.entries(widths).map(([value, text]) =>
    element("button", { type: "button", value, onclick() { widthBy = value; draw(); } }, text));
  const search = element("input",
    { type: "search", placeholder: "Search", ariaLabel: "Search the flame graph", oninput: highlight });
  const reset = element("button", { type: "button", className: "button", onclick: () => zoom(root) }, "Reset zoom");
  const matched = element("output");
  const graph = element("div", {
    className: "frames", role: "group", ariaLabel: "Flame graph",
    onkeydown: move, onmouseleave: () => describe(current),
  });
  const viewport = element("div", { className: "viewport" }, graph);
  const detail = element("p", { className: "detail" });
  container.replaceChildren(
    element("div", { className: "tools" },
      element("div", { className: "choices", role: "group", ariaLabel: "Width" },
        element("span", { className: "quiet" }, "Width"), ...modes),
      search, reset, matched),
    element("p", { className: "quiet cut" }, "▲ rose and ▼ fell (striped). ",
      "Scroll for the outer callers. Click a frame to zoom in, and one above it to go back; or use the arrow keys, Enter and Escape."),
    viewport, detail);

  function describe(frame) {
    const own = frame.children.length && frame.ownChange
      ? `; ${instructions(frame.ownChange, "exceptZero")} in itself and in calls too small to show` : "";
    detail.replaceChildren(element("code", {}, frame.name), figures(frame) + own);
  }

  // Only the current frame is a tab stop, so that Tab leaves the graph.
  function select(frame) {
    if (buttons.has(current)) buttons.get(current).tabIndex = -1;
    current = frame;
    buttons.get(frame).tabIndex = 0;
    describe(frame);
  }

  function zoom(frame) {
    zoomed = current = frame;
    draw();
    buttons.get(current).focus();
  }

  function move(event) {
    const siblings = current.parent?.children ?? [];
    const targets = {
      ArrowUp: current.parent, ArrowDown: current.children.find(child => buttons.has(child)),
      ArrowLeft: siblings[siblings.indexOf(current) - 1], ArrowRight: siblings[siblings.indexOf(current) + 1],
    };
    if (event.key === "Escape") zoom(root);
    if (!(event.key in targets) || event.altKey || event.metaKey) return;
    event.preventDefault();
    buttons.get(targets[event.key])?.focus();
  }

  function addButton(frame, depth, left, width, pixels) {
    const direction = Math.sign(frame.change) + 1;
    const button = element("button", {
      type: "button", tabIndex: -1, className: ["fall", "", "rise"][direction],
      ariaLabel: `${frame.name}, ${figures(frame)}`,
      onclick: () => zoom(frame), onfocus: () => select(frame), onmouseenter: () => describe(frame),
    });
    if (width * pixels >= narrowestLabel) {
      button.append(["▼ ", "", "▲ "][direction] + frameLabel(frame.name, width * pixels / characterWidth));
    }
    // The policy forbids style attributes, but not styles that a script sets.
    Object.assign(button.style, { top: `${depth * rowHeight}px`, left: `${100 * left}%`, width: `${100 * width}%` });
    const strength = Math.sqrt(Math.min(1, frame.net / (partsOf(zoomed, "net") || 1)));
    button.style.setProperty("--strength", `${Math.round(8 + 37 * strength)}%`);
    buttons.set(frame, button);
    return button;
  }

  function draw() {
    const pixels = graph.clientWidth;
    while (zoomed.parent && !partsOf(zoomed, widthBy)) zoomed = zoomed.parent;
    buttons.clear();
    const callers = [];
    for (let frame = zoomed.parent; frame; frame = frame.parent) callers.unshift(frame);
    callers.forEach((frame, depth) => addButton(frame, depth, 0, 1, pixels).classList.add("caller"));
    let rows = 0, wideRows = 0;
    const addTree = (frame, depth, left, width) => {
      addButton(frame, depth, left, width, pixels);
      rows = Math.max(rows, depth + 1);
      if (width >= wide) wideRows = Math.max(wideRows, depth + 1);
      const parts = partsOf(frame, widthBy) || 1;
      for (const child of frame.children.sort((a, b) => b[widthBy] - a[widthBy])) {
        const share = width * child[widthBy] / parts;
        if (share * pixels < narrowest) break;
        addTree(child, depth + 1, left, share);
        left += share;
      }
    };
    addTree(zoomed, callers.length, 0, 1);
    graph.replaceChildren(...buttons.values());
    graph.style.height = `${rows * rowHeight}px`;
    // The outer frames are the same in every graph, so the view starts where the wide ones end.
    viewport.scrollTop = zoomed === root ? (wideRows + 2.5) * rowHeight - viewport.clientHeight : (callers.length - 2.5) * rowHeight;
    for (const mode of modes) mode.ariaPressed = mode.value === widthBy;
    reset.disabled = zoomed === root;
    select(buttons.has(current) ? current : zoomed);
    highlight();
  }

  // A match below another is already in that one's cost.
  function highlight() {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const matches = frame => words.length > 0 && frame !== root && words.every(word => spellings(frame).includes(word));
    const outermost = frame => matches(frame) ? [frame] : frame.children.flatMap(outermost);
    const found = outermost(root);
    for (const [frame, button] of buttons) button.classList.toggle("match", matches(frame));
    graph.classList.toggle("searched", words.length > 0);
    matched.value = !words.length ? "" : !found.length ? "No frame matches"
      : `Matched ${figures({ cost: sumOf(found, "cost"), change: sumOf(found, "change") })}`;
  }

  draw();
  let drawnWidth = graph.clientWidth;
  const redraw = () => {
    if (!graph.clientWidth || graph.clientWidth === drawnWidth) return;
    drawnWidth = graph.clientWidth;
    draw();
  };
  addEventListener("resize", redraw);
  addEventListener("metricchange", redraw); // a hidden graph has no width
}

document.querySelectorAll(".flame").forEach(drawFlameGraph);
