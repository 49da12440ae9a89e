
// Without a script every stat shows, one after the other. A pipeline that lacks the chosen one keeps its own.
function chooseStat(stat) {
  for (const pipeline of document.querySelectorAll(".pipeline")) {
    const buttons = [...pipeline.querySelectorAll(".choices button")];
    if (!buttons.some(button => button.textContent === stat)) continue;
    for (const button of buttons) button.ariaPressed = button.textContent === stat;
    for (const part of pipeline.querySelectorAll("[data-stat]")) part.hidden = part.dataset.stat !== stat;
  }
}

for (const button of document.querySelectorAll(".choices button")) {
  button.parentNode.hidden = false;
  button.onclick = () => chooseStat(button.textContent);
  if (button.ariaPressed === "true") button.onclick();
}

// A long list of diffs or failures shows its head.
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
