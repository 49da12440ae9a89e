
// Without JavaScript every metric is visible. A pipeline that lacks the chosen metric keeps its current one.
function chooseMetric(metric) {
  for (const pipeline of document.querySelectorAll(".pipeline")) {
    const buttons = [...pipeline.querySelectorAll("header .choices button")];
    if (!buttons.some(button => button.textContent === metric)) continue;
    for (const button of buttons) button.ariaPressed = button.textContent === metric;
    for (const part of pipeline.querySelectorAll("[data-stat]")) part.hidden = part.dataset.stat !== metric;
  }
}

for (const button of document.querySelectorAll("header .choices button")) {
  button.parentNode.hidden = false;
  button.onclick = () => chooseMetric(button.textContent);
  if (button.ariaPressed === "true") button.onclick();
}

// Show only the first ten of a long list of diffs or failures.
for (const list of document.querySelectorAll(".excerpts")) {
  const all = [...list.querySelectorAll("details")], rest = all.slice(10);
  if (!rest.length) continue;
  const more = element("button", { type: "button", className: "button cut" }, `Show all ${all.length}`);
  for (const part of rest) part.hidden = true;
  more.onclick = () => {
    for (const part of rest) part.hidden = false;
    rest[0].firstChild.focus();
    more.remove();
  };
  all.at(-1).after(more);
}
