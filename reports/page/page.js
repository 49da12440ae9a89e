"use strict";

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Sorts by a click on a heading. A cell's data-v is its number; a cell of numbers that lacks one goes last.
function makeSortable(table, rows, show) {
  const headings = [...table.tHead.rows[0].cells];
  const collator = new Intl.Collator("en", { numeric: true });
  headings.forEach((heading, column) => {
    if (!heading.textContent) return;
    const numeric = rows.some(row => row.cells[column].dataset.v);
    const sort = () => {
      const descending = heading.ariaSort ? heading.ariaSort === "ascending" : numeric;
      const sign = descending ? -1 : 1;
      for (const other of headings) other.ariaSort = null;
      heading.ariaSort = descending ? "descending" : "ascending";
      rows.sort(({ cells: { [column]: a } }, { cells: { [column]: b } }) => numeric
        ? !a.dataset.v - !b.dataset.v || sign * (a.dataset.v - b.dataset.v) || 0
        : sign * collator.compare(a.textContent, b.textContent));
      table.tBodies[0].append(...rows);
      show();
    };
    heading.append(element("button", { type: "button", onclick: sort }, ...heading.childNodes));
  });
}

// Gives a table in a .scroll its sorting and, if it is long, a filter and a fold.
function enhance(table) {
  const folded = Number(table.dataset.fold ?? Infinity);
  const rows = [...table.tBodies[0].rows];
  const words = new Map(rows.map(row => [row, [...row.cells].map(cell => cell.querySelector("[title]")?.title ?? cell.textContent).join(" ").toLowerCase()]));
  const isSignificant = row => row.querySelector(".up, .down");
  let open = false;

  const filter = element("input", { type: "search", placeholder: "Filter", ariaLabel: `Filter ${table.ariaLabel ?? "rows"}`, oninput: show });
  const significant = element("input", { type: "checkbox", onchange: show });
  const count = element("output");
  const more = element("button", { type: "button", className: "button", onclick() { open = !open; show(); more.scrollIntoView({ block: "nearest" }); } });

  function show() {
    const wanted = filter.value.toLowerCase().split(/\s+/);
    let matches = 0;
    for (const row of rows) {
      const match = wanted.every(word => words.get(row).includes(word)) && (!significant.checked || isSignificant(row));
      row.hidden = !match || (++matches > folded && !open);
    }
    count.value = `${open ? matches : Math.min(matches, folded)} of ${rows.length}`;
    more.hidden = matches <= folded;
    more.textContent = open ? "Show fewer" : `Show all ${matches}`;
  }

  makeSortable(table, rows, show);
  if (rows.length > folded) {
    const hasBoth = rows.some(isSignificant) && !rows.every(isSignificant);
    table.parentNode.before(element("div", { className: "tools" }, filter, element("label", { hidden: !hasBoth }, significant, "Significant only"), count));
    table.parentNode.after(more);
    show();
  }
}

document.querySelectorAll("table.sortable").forEach(enhance);
