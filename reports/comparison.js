
const statButtons = [...document.querySelectorAll(".choices button")];

// Without a script every stat shows, one after the other.
function chooseStat(stat) {
  for (const button of statButtons) button.ariaPressed = button.textContent === stat;
  for (const part of document.querySelectorAll("[data-stat]")) part.hidden = part.dataset.stat !== stat;
}

for (const button of statButtons) {
  button.parentNode.hidden = false;
  button.onclick = () => chooseStat(button.textContent);
}
if (statButtons.length) chooseStat(statButtons[0].textContent);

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
