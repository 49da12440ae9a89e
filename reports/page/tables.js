
// A cell's number is its data-v, or else the first in its text, as in a range or in "3 of 32".
function numberIn(cell) {
  return Number(cell.dataset.v ?? cell.textContent.replaceAll(",", "").match(/[-+]?\d+(\.\d+)?/)?.[0]);
}

// A click on a heading sorts by it, a second the other way, and a third restores the order.
function makeSortable(table, rows, show) {
  const headings = [...table.tHead.rows[0].cells], original = [...rows];
  const collator = new Intl.Collator("en", { numeric: true });
  headings.forEach((heading, column) => {
    if (!heading.textContent) return;
    const numeric = column > 0 && !heading.matches(".words") || rows.some(row => row.cells[column].dataset.v);
    const orders = numeric ? ["descending", "ascending"] : ["ascending", "descending"];
    const sort = () => {
      const order = orders[orders.indexOf(heading.ariaSort) + 1] ?? null, sign = order === "ascending" ? 1 : -1;
      for (const other of headings) other.ariaSort = other === heading ? order : null;
      const keys = new Map(rows.map(row => [row, numeric ? numberIn(row.cells[column]) : row.cells[column].textContent]));
      // A cell without a number goes last either way.
      const compare = numeric ? (a, b) => isNaN(a) - isNaN(b) || sign * (a - b) || 0 : (a, b) => sign * collator.compare(a, b);
      Object.assign(rows, original);
      if (order) rows.sort((a, b) => compare(keys.get(a), keys.get(b)));
      table.tBodies[0].append(...rows);
      show();
    };
    heading.append(element("button", { type: "button", onclick: sort }, ...heading.childNodes));
  });
}

// A Fold shows the first items of a list that match, and has a button for the others.
class Fold {
  open = false;
  matching = [];

  constructor(items, limit, last) {
    Object.assign(this, { items, limit });
    this.button = element("button", { type: "button", className: "button more", onclick: () => this.toggle() });
    last?.after(this.button);
  }

  get shown() { return this.open ? this.matching : this.matching.slice(0, this.limit); }

  show(matching) {
    this.matching = matching;
    const shown = new Set(this.shown);
    for (const item of this.items) item.hidden = !shown.has(item);
    this.button.hidden = matching.length <= this.limit;
    this.button.textContent = this.open ? "Show fewer" : `Show all ${matching.length}`;
    this.onshow?.();
  }

  toggle() {
    const top = scrollY;
    this.open = !this.open;
    this.show(this.matching);
    if (!this.open) return this.button.scrollIntoView({ block: "nearest" });
    // The reader goes on at the first new item. The browser would follow the button to the end of the list.
    if (scrollY !== top) scrollTo(scrollX, top);
    const next = this.matching[this.limit], summary = next.querySelector("summary");
    if (!summary) next.tabIndex = -1;
    (summary ?? next).focus();
  }
}

// What a filter looks at: the text as it is shown, and the whole of each shortened name.
function searchedText(item) {
  const parts = [...item.children].map(part => part.textContent);
  return [...parts, ...[...item.querySelectorAll("[title]")].map(name => name.title)].join(" ").toLowerCase();
}

// Returns the text to search for each row and each excerpt. Those that begin with the same name are found together.
function searchIndex(rows, excerpts) {
  const nameOf = item => { const name = item.querySelector("code"); return name?.title || name?.textContent; };
  const index = new Map([...rows, ...excerpts].map(item => [item, searchedText(item)]));
  const rowsByName = new Map(rows.map(row => [nameOf(row), row]));
  for (const excerpt of excerpts) {
    const row = rowsByName.get(nameOf(excerpt));
    if (!row) continue;
    const both = `${index.get(row)} ${index.get(excerpt)}`;
    index.set(row, both).set(excerpt, both);
  }
  return index;
}

// Gives a table, the excerpts below it, or both together their sorting and, if they are long, folds and one filter.
function enhanceList(table, excerptList) {
  const excerptsShown = 10;
  const rows = [...table?.tBodies[0].rows ?? []], excerpts = [...excerptList?.querySelectorAll("details") ?? []];
  const rowFold = new Fold(rows, Number(table?.dataset.fold ?? Infinity), table?.parentNode);
  const excerptFold = new Fold(excerpts, excerptsShown, excerpts.at(-1));
  const isSignificant = row => row.querySelector(".up, .down");
  const filter = element("input",
    { type: "search", placeholder: "Filter", ariaLabel: `Filter ${(table ?? excerptList).ariaLabel ?? "rows"}`, oninput: show });
  const significant = element("input", { type: "checkbox", onchange: show });
  const count = element("output"), counted = table ? rowFold : excerptFold;
  counted.onshow = () => { count.value = `${counted.shown.length} of ${counted.items.length}`; };
  let index;

  function show() {
    const wanted = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
    const matches = item => wanted.every(word => (index ??= searchIndex(rows, excerpts)).get(item).includes(word));
    rowFold.show(rows.filter(row => matches(row) && (!significant.checked || isSignificant(row))));
    excerptFold.show(excerpts.filter(matches));
  }

  if (rows.length > 3) makeSortable(table, rows, show);
  if (rows.length > rowFold.limit || excerpts.length > excerptsShown) {
    const hasBoth = rows.some(isSignificant) && !rows.every(isSignificant);
    (table?.parentNode ?? excerptList).before(element("div", { className: "tools" },
      filter, element("label", { hidden: !hasBoth }, significant, "Significant only"), count));
  }
  show();
}

// Gives each cell the heading above it, which a stacked row shows beside it.
function labelCells(table) {
  let headings;
  for (const row of table.rows) {
    if (row.parentNode.matches("thead")) headings = [...row.cells];
    else [...row.cells].forEach((cell, column) => {
      if (column > 0 && cell.textContent) cell.dataset.label = headings[column].textContent;
      if (headings[column].matches(".key")) cell.classList.add("key");
    });
  }
}

// Turns each row of a table that is too wide into a block, so that no column is hidden or out of view.
function fitTables() {
  const tables = [...document.querySelectorAll("table:is(.sortable, .stackable)")];
  for (const table of tables) table.classList.remove("stacked");
  for (const table of tables.filter(table => table.offsetWidth > table.parentNode.clientWidth + 1)) {
    if (!table.querySelector("[data-label]")) labelCells(table);
    table.classList.add("stacked");
  }
}

function enhanceLists() {
  const alone = new Set(document.querySelectorAll(".excerpts"));
  for (const table of document.querySelectorAll("table.sortable")) {
    const excerpts = table.parentNode.parentNode.querySelector(":scope > .excerpts");
    alone.delete(excerpts);
    enhanceList(table, excerpts);
  }
  for (const excerpts of alone) enhanceList(null, excerpts);

  fitTables();
  let fittedWidth = innerWidth;
  addEventListener("resize", () => {
    if (innerWidth === fittedWidth) return;
    fittedWidth = innerWidth;
    fitTables();
  });
  addEventListener("toggle", ({ target }) => { if (target.open && target.querySelector("table")) fitTables(); }, true);
}

enhanceLists();
