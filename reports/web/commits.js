
// The list of commits.

// Ticked commits fill in the form. It holds the two latest choices, whether they were ticked or typed.
function pickCommits(table) {
  const { from, to } = document.getElementById("compare").elements;
  const boxes = [...table.querySelectorAll("tbody tr[id]")].map(row => {
    const box = element("input", { type: "checkbox", value: row.id.slice(1), ariaLabel: "Compare " + row.cells[0].textContent.trim(), onchange: pick });
    row.cells[0].prepend(box);
    return box;
  });
  const rowOf = field => boxes.findIndex(box => box.value === field.value);
  const showTicks = () => boxes.forEach(box => box.checked = box.value === from.value || box.value === to.value);
  let latest = to;

  function pick({ target }) {
    const other = latest === to ? from : to;
    if (target.checked) {
      latest = [to, from].find(field => !field.value) ?? (rowOf(latest) >= 0 && rowOf(other) < 0 ? latest : other);
      latest.value = target.value;
    } else {
      for (const field of [from, to]) if (field.value === target.value) field.value = "";
    }
    // The list has the newest commit first, and a commit alone is the new side.
    if (rowOf(from) >= 0 && (!to.value || rowOf(from) < rowOf(to))) {
      [from.value, to.value] = [to.value, from.value];
      latest = latest === to ? from : to;
    }
    showTicks();
  }

  for (const field of [from, to]) field.oninput = () => { latest = field; showTicks(); };
  // After Back, the browser has filled in the form again.
  addEventListener("pageshow", () => setTimeout(showTicks));
}

// A log opens at its error, and not at its first lines.
function openLogsAtTheirErrors(table) {
  for (const log of table.querySelectorAll(".log details")) {
    const box = log.querySelector("pre");
    log.ontoggle = () => box.scrollTop = box.querySelector("[id]").offsetTop - box.clientHeight / 3;
  }
}

enhanceElement("commits", table => {
  pickCommits(table);
  openLogsAtTheirErrors(table);
});
