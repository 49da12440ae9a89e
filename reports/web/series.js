
// The figures behind the charts. graphs.go describes the data.

const embedded = id => JSON.parse(document.getElementById(id)?.textContent ?? "null");
const data = embedded("graphs");
const commitName = at => data.commits.tags[at] || data.commits.hashes[at].slice(0, 9);
const commitDate = at => new Date(1000 * data.commits.dates[at]).toISOString().slice(0, 10);

function signedPercent(value, decimals = Math.abs(value) < 0.1 ? 3 : 2) {
  if (!Number.isFinite(value)) return "-";
  return (value > 0 ? "+" : "") + value.toFixed(decimals) + "%";
}

// Prints enough digits to tell apart two values that differ by precision.
function amount(value, precision = value / 1e4) {
  const units = data.bytes ? [[2 ** 20, "MiB"], [2 ** 10, "KiB"], [1, "B"]] : [[1e9, "G"], [1e6, "M"], [1e3, "k"], [1, ""]];
  const [size, suffix] = units.find(([size]) => value >= size) ?? units.at(-1);
  const decimals = size === 1 ? 0 : Math.min(6, Math.max(0, Math.ceil(-Math.log10(precision / size) - 1e-9)));
  return (value / size).toFixed(decimals) + suffix;
}

// Adds two arrays to a line: before, the index of the previous comparable value, and levels, the values
// chain-linked so that at a cut they move only by the known change.
function chain(line) {
  if (line.levels) return line;
  line.levels = new Float64Array(line.values.length).fill(NaN);
  line.before = new Int32Array(line.values.length).fill(-1);
  let last = -1, scale = 1;
  line.values.forEach((value, at) => {
    if (value === null) return;
    const cut = line.cuts[at];
    if (cut !== undefined && value > 0 && line.levels[last] > 0) scale = line.levels[last] * (1 + cut / 100) / value;
    line.levels[at] = value * scale;
    if (cut !== null) line.before[at] = last;
    last = at;
  });
  return line;
}

const changeOf = (line, from, to) => 100 * (line.levels[to] / line.levels[from] - 1);

function comparable(line, from, to) {
  const [low, high] = [Math.min(from, to), Math.max(from, to)];
  return line.values[from] !== null && line.values[to] !== null &&
    !Object.keys(data.pipelines[line.pipeline].breaks).some(at => at > low && at <= high);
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
