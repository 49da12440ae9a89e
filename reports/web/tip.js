
// The box with one commit's figures. A finger cannot hover, so a tap pins it, with a link in place of the click.

const colourOf = pipeline => "s" + pipeline % 6;

const tip = {
  box: element("div", { className: "tip", hidden: true, role: "status" }),
  unpin: null, // while it is pinned

  show(at, lines, x, frame) {
    const { box } = this, hasValues = lines.length > 0;
    const headings = element("tr", { className: "quiet" }, ...["", data.stat, "exact change"].map(text => element("td", {}, text)));
    const rows = lines.flatMap(line => [
      element("tr", {}, element("th", { className: colourOf(line.pipeline) }, data.pipelines[line.pipeline].name),
        element("td", {}, amount(line.values[at], data.bytes)), element("td", {}, signedPercent(changeOf(line, line.before[at], at)))),
      at in line.notes ? element("tr", {}, element("td", { className: "words quiet", colSpan: 3 }, line.notes[at])) : "",
    ]);
    box.replaceChildren(element("p", {}, element("b", {}, commitName(at)), quiet(" · " + commitDate(at))),
      element("p", {}, data.commits.subjects[at]), hasValues ? element("table", {}, headings, ...rows) : "",
      data.commits.failed.includes(at) ? element("p", { className: "warn" }, "The build failed") : "");
    box.hidden = false;
    box.classList.remove("pinned");
    box.style.left = Math.max(4, x + 14 + box.offsetWidth < innerWidth - 20 ? x + 14 : x - 14 - box.offsetWidth) + "px";
    box.style.top = Math.max(4, Math.min(frame.top, innerHeight - box.offsetHeight - 4)) + "px";
  },

  // Moves the box off the chart, which a narrow screen has no room beside.
  pin(link, frame, unpin) {
    const { box } = this;
    if (link) box.append(element("a", { href: link.href }, link.text));
    box.classList.add("pinned");
    box.style.left = Math.max(4, Math.min(parseFloat(box.style.left), innerWidth - box.offsetWidth - 4)) + "px";
    box.style.top = (frame.bottom + box.offsetHeight < innerHeight ? frame.bottom : Math.max(4, frame.top - box.offsetHeight)) + "px";
    this.unpin = unpin;
  },

  hide() { [this.box.hidden, this.unpin] = [true, null]; },
};

addEventListener("pointerdown", event => tip.box.contains(event.target) || tip.unpin?.(), { capture: true });
addEventListener("scroll", () => tip.unpin?.());
