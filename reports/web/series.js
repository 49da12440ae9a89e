
// The figures behind the charts. graphs.go describes the data.

const embedded = id => JSON.parse(document.getElementById(id)?.textContent ?? "null");
const data = embedded("graphs");
const quiet = text => element("span", { className: "quiet" }, text);
const logURL = hash => embedded("logs")[hash.slice(0, 12)];
const commitName = at => data.commits.tags[at] || data.commits.hashes[at].slice(0, 9);
const commitDate = at => new Date(1000 * data.commits.dates[at]).toISOString().slice(0, 10);

function enhanceElement(id, enhance) {
  const found = document.getElementById(id);
  if (found) enhance(found);
}

// Returns the positions of the hashes that start with a name. As for git, that takes four digits.
const commitsStarting = (hashes, name) => name.length < 4 ? [] : hashes.flatMap((hash, at) => hash.startsWith(name.toLowerCase()) ? [at] : []);

const percentChange = (from, to) => 100 * (to - from) / from;

// This has the forms of the reports' percentTo, which a test holds it to.
function signedPercent(value, decimals = value !== 0 && Math.abs(value) < 0.1 ? 3 : 2) {
  if (!Number.isFinite(value)) return "-";
  const factor = times => times < 99.95 ? times.toFixed(1) : Number(times.toPrecision(3)).toLocaleString("en");
  if (value >= 900) return "×" + factor(1 + value / 100);
  if (value <= -99 && value > -100) return "÷" + factor(100 / (100 + value));
  const size = Math.abs(value).toFixed(Math.abs(value) >= 100 ? 0 : decimals);
  return (Number(size) === 0 ? "" : value > 0 ? "+" : "-") + size + "%";
}

// Prints enough digits to tell apart two values that differ by precision.
function amount(value, isBytes, precision = value / 1e4) {
  const units = isBytes ? [[2 ** 20, "MiB"], [2 ** 10, "KiB"], [1, "B"]] : [[1e9, "G"], [1e6, "M"], [1e3, "k"], [1, ""]];
  const [size, suffix] = units.find(([size]) => value >= size) ?? units.at(-1);
  const decimals = size === 1 ? 0 : Math.min(6, Math.max(0, Math.ceil(-Math.log10(precision / size) - 1e-9)));
  return (value / size).toFixed(decimals) + suffix;
}

// Adds two arrays to a line: before, the index of the previous comparable value, and levels, the values
// chain-linked so that at a cut they move only by the known change. Where the same files run again, so does their scale.
function chain(line) {
  if (line.levels) return line;
  line.levels = new Float64Array(line.values.length).fill(NaN);
  line.before = new Int32Array(line.values.length).fill(-1);
  let last = -1, scale = 1;
  line.values.forEach((value, at) => {
    if (value === null) return;
    const cut = line.cuts[at], resumed = line.resumes[at];
    if (line.values[resumed] > 0) scale = line.levels[resumed] / line.values[resumed];
    else if (cut !== undefined && value > 0 && line.levels[last] > 0) scale = line.levels[last] * (1 + cut / 100) / value;
    line.levels[at] = value * scale;
    if (cut !== null) line.before[at] = last;
    last = at;
  });
  return line;
}

// A change from zero or to zero has no percentage that tells anything.
const changeOf = (line, from, to) => line.levels[to] > 0 ? percentChange(line.levels[from], line.levels[to]) : NaN;

// Says how a line changed from one commit to a later one.
function describeChange(line, from, to) {
  const [old, now] = [line.values[from], line.values[to]];
  if (old === 0 || now === 0) return now > 0 ? "new, " + amount(now, data.bytes) : old > 0 ? "gone" : "";
  if (from === to) return "";
  const isDirect = Math.abs(changeOf(line, from, to) - percentChange(old, now)) < 1e-9;
  return signedPercent(changeOf(line, from, to)) + (isDirect ? " exact" : " in exact steps");
}

// Returns the first and the last commit of each part of a line that no break divides.
// A part starts before its break if that commit was measured both ways.
function partsBetweenBreaks(line, first, last) {
  const { breaks } = data.pipelines[line.pipeline], { before } = chain(line), parts = [];
  let broken = true;
  for (let at = first; at <= last; at++) {
    broken ||= at in breaks;
    if (line.values[at] === null) continue;
    if (broken) parts.push([before[at] >= first ? before[at] : at]);
    [parts.at(-1)[1], broken] = [at, false];
  }
  return parts;
}

// Returns the positions to draw: all, or in each column the first, lowest, highest and last.
function thinned(line, first, last, columns, heightAt) {
  const kept = [];
  let column = -1, group;
  const flush = () => group && kept.push(...new Set(group.sort((a, b) => a - b)));
  for (let at = first; at <= last; at++) {
    if (line.values[at] === null) continue;
    const own = Math.floor((at - first) / (last - first + 1) * columns);
    if (own !== column || at in line.cuts) {
      flush();
      [column, group] = [own, [at, at, at, at]];
    }
    if (heightAt(at) < heightAt(group[1])) group[1] = at;
    if (heightAt(at) > heightAt(group[2])) group[2] = at;
    group[3] = at;
  }
  flush();
  return kept;
}

// Returns round values from low to high, and the distance between them.
function ticks(low, high, count) {
  const power = 10 ** Math.floor(Math.log10((high - low) / count));
  const step = power * [1, 2, 5, 10].find(factor => (high - low) / (factor * power) <= count);
  const values = [];
  for (let n = Math.ceil(low / step); n * step <= high; n++) values.push(n * step);
  return [values, step];
}
