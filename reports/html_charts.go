package reports

import (
	"cmp"
	"fmt"
	"html/template"
	"math"
	"slices"
	"strings"

	"tracker/analysis/compare"
)

// Charts are SVG with coordinates in percent, so that they fit any width and need no script.

// benchmarksHTML is the table of benchmarks, with each change drawn as a bar over its noise band.
func benchmarksHTML(m compare.MetricChange) template.HTML {
	changes := benchmarkChanges(m)
	for i, c := range changes {
		changes[i] = c.Judged()
	}
	var span axis
	for _, c := range changes {
		span.include(compare.OrZero(c.Percent))
		span.include(compare.OrZero(c.Noise))
		span.include(-compare.OrZero(c.Noise))
	}
	span = span.padded(1e-6)
	extent := func(from, to float64) string {
		return fmt.Sprintf(`x="%.2f%%" width="%.2f%%"`,
			span.position(min(from, to)), math.Abs(span.position(to)-span.position(from)))
	}
	bars := make([]string, len(changes))
	for i, c := range changes {
		if c.Percent != nil {
			bars[i] = fmt.Sprintf(`<svg aria-hidden="true"><rect class="band" %s height="100%%"/>`+
				`<line x1="%.2f%%" x2="%.2[2]f%%" y2="100%%"/>`+
				`<rect class="mark %s" %s y="25%%" height="50%%" rx="2"/></svg>`,
				extent(-compare.OrZero(c.Noise), compare.OrZero(c.Noise)), span.position(0), toneOf(c), extent(0, *c.Percent))
		}
	}
	s := benchmarksSection(m).withoutAlikeColumns()
	return summaryHTML(s) + tableHTML(s, unlimited, bars)
}

var trimZeros = strings.NewReplacer(".00", "", ".0m", "m", ".0M", "M", ".0k", "k")

// fileChart plots each file's change against its old value, the largest changes first, in about budget bytes.
func fileChart(m compare.MetricChange, budget int) template.HTML {
	files := slices.DeleteFunc(filesOf(m), func(f compare.File) bool { return f.Percent == nil || *f.From <= 0 })
	for i, f := range files {
		files[i].Change = f.Judged()
	}
	if len(files) < 2 || !slices.ContainsFunc(files, func(f compare.File) bool { return *f.Percent != 0 }) {
		return ""
	}
	slices.SortStableFunc(files, func(a, b compare.File) int {
		return cmp.Compare(math.Abs(*b.Percent), math.Abs(*a.Percent))
	})
	noise := math.Inf(1)
	for _, f := range files {
		noise = min(noise, compare.OrZero(f.Noise))
	}
	unit := cmp.Or(units[m.Unit].scale, 1) // so that the ticks are round as printed
	x := func(f compare.File) float64 { return math.Log10(float64(*f.From) / unit) }
	changes, sizes := axis{-2 * noise, 2 * noise}, axis{math.Inf(1), math.Inf(-1)}
	for _, f := range files {
		changes.include(*f.Percent)
		sizes.include(x(f))
	}
	changes, sizes = changes.padded(0), sizes.padded(0.05)
	y := func(change float64) float64 { return 100 - changes.position(change) }

	var out strings.Builder
	fmt.Fprintf(&out, `<figure class="chart"><svg role="img" `+
		`aria-label="Each file's change against its old %s; the table below has the figures">`, m.Name)
	fmt.Fprintf(&out, `<rect class="band" y="%.2f%%" width="100%%" height="%.2f%%"/>`, y(noise), y(-noise)-y(noise))
	for _, tick := range changes.roundTicks() {
		class, label := "grid", fmt.Sprintf("%+.6g%%", tick)
		if tick == 0 {
			class, label = "zero", "0"
		}
		fmt.Fprintf(&out, `<line class="%s" x2="100%%" y1="%.2f%%" y2="%.2[2]f%%"/>`+
			`<text class="y" x="-8" y="%.2[2]f%%">%s</text>`, class, y(tick), label)
	}
	for _, tick := range sizes.logTicks() {
		label := trimZeros.Replace(formatter(m.Unit)(new(int64(math.Round(tick * unit)))))
		fmt.Fprintf(&out, `<text x="%.2f%%" y="100%%" dy="18">%s</text>`, sizes.position(math.Log10(tick)), label)
	}
	radius := 4
	if len(files) > 100 {
		radius = 3
	}
	drawn := 0
	for ; drawn < len(files) && (out.Len() < budget || drawn < listedShown); drawn++ {
		f := files[drawn]
		fmt.Fprintf(&out, `<circle class="%s" cx="%.1f%%" cy="%.1f%%" r="%d"><title>%s %s</title></circle>`,
			toneOf(f.Change), sizes.position(x(f)), y(*f.Percent), radius,
			escaped(elide(OneLine(f.Path()), cellWidth)), percent(f.Percent))
	}
	fmt.Fprintf(&out, "</svg><figcaption>Each file's change, against its old %s on a log scale. "+
		"Filled dots are beyond noise", m.Name)
	if noise > 0 {
		out.WriteString("; the band is the least noise that a file has")
	}
	if drawn < len(files) {
		fmt.Fprintf(&out, ". Only the %d largest changes are drawn", drawn)
	}
	return template.HTML(out.String() + ".</figcaption></figure>")
}

type axis struct{ low, high float64 }

func (a *axis) include(value float64) { a.low, a.high = min(a.low, value), max(a.high, value) }

func (a axis) padded(least float64) axis {
	margin := max((a.high-a.low)/20, least)
	return axis{a.low - margin, a.high + margin}
}

// position gives a value's distance from the low end, in percent.
func (a axis) position(value float64) float64 { return 100 * (value - a.low) / (a.high - a.low) }

// roundTicks returns at most seven ticks, spaced by 1, 2 or 5 times a power of ten.
func (a axis) roundTicks() (ticks []float64) {
	least := (a.high - a.low) / 7
	power := math.Pow(10, math.Floor(math.Log10(least)))
	factors := []float64{1, 2, 5, 10}
	step := power * factors[slices.IndexFunc(factors, func(factor float64) bool {
		return factor == 10 || factor*power >= least
	})]
	for n := math.Ceil(a.low / step); n*step <= a.high; n++ {
		ticks = append(ticks, n*step)
	}
	return ticks
}

// logTicks returns round values for an axis that holds base-10 logarithms.
func (a axis) logTicks() (ticks []float64) {
	factors := []float64{1, 2, 5}
	if a.high-a.low > 2 {
		factors = factors[:1]
	} else if a.high-a.low < 0.7 {
		return axis{math.Pow(10, a.low), math.Pow(10, a.high)}.roundTicks()
	}
	for power := math.Floor(a.low); power <= a.high; power++ {
		for _, factor := range factors {
			if at := power + math.Log10(factor); at >= a.low && at <= a.high {
				ticks = append(ticks, factor*math.Pow(10, power))
			}
		}
	}
	return ticks
}
