
// Without JavaScript every metric is visible. A part's data-stat lists the metrics under which it is.
const metricButtons = [...document.querySelectorAll("header .choices button")];
const judgedMetric = document.querySelector(".verdict").dataset.metric;

// A pipeline that lacks the metric shows that of the verdict.
function showMetric(metric) {
  for (const pipeline of document.querySelectorAll(".pipeline")) {
    const buttons = metricButtons.filter(button => pipeline.contains(button));
    const shown = buttons.some(button => button.textContent === metric) ? metric : judgedMetric;
    for (const button of buttons) button.ariaPressed = button.textContent === shown;
    for (const part of pipeline.querySelectorAll("[data-stat]")) part.hidden = !part.dataset.stat.split(" ").includes(shown);
    pipeline.querySelector(".other-metric").hidden = shown === judgedMetric;
  }
  const label = document.querySelector(".verdict .other-metric");
  label.hidden = metric === judgedMetric;
  label.querySelector("span").textContent = metric;
  fitTables();
  dispatchEvent(new Event("metricchange"));
}

// The address keeps the metric, under the name that the server has for it.
function chooseMetric(metric) {
  showMetric(metric);
  const address = new URL(location);
  address.searchParams.set("stat", metric);
  if (metric === judgedMetric) address.searchParams.delete("stat");
  if (document.querySelector(":target")?.hidden) address.hash = "";
  history.replaceState(null, "", address);
}

function metricOfAddress() {
  const wanted = new URLSearchParams(location.search).get("stat");
  return metricButtons.some(button => button.textContent === wanted) ? wanted : judgedMetric;
}

for (const button of metricButtons) {
  button.parentNode.hidden = false;
  button.onclick = () => chooseMetric(button.textContent);
}
showMetric(metricOfAddress());
addEventListener("popstate", () => showMetric(metricOfAddress()));

// A long hunk scrolls, and starts at the line of the cause.
for (const hunk of document.querySelectorAll(".hunk")) {
  const line = hunk.querySelector(".cause");
  if (line) hunk.scrollTop = line.offsetTop - hunk.clientHeight / 2;
}
