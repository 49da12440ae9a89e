package web

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"tracker/analysis/compare"
	"tracker/analysis/trend"
	"tracker/measure"
	"tracker/reports"
)

// graphs is the data of a page's charts, and the response of /api/graphs.
// Commits are referred to by index, the oldest first.
type graphs struct {
	Metric    string          `json:"stat"`
	Bytes     bool            `json:"bytes"`
	Commits   graphCommits    `json:"commits"`
	Pipelines []graphPipeline `json:"pipelines"`
	Graphs    []graph         `json:"graphs"`
	LeftOut   []string        `json:"left_out"` // the graphs that did not fit
	// Reason says why there are no graphs of passes.
	Reason string `json:"reason,omitempty"`

	first int // the history's index of the first commit here
}

type graphCommits struct {
	Hashes   []string `json:"hashes"` // short
	Tags     []string `json:"tags"`
	Subjects []string `json:"subjects"`
	Dates    []int64  `json:"dates"`
	Failed   []int    `json:"failed"`
}

type graphPipeline struct {
	Name         string           `json:"name"`
	ChangePoints []int            `json:"change_points"`
	Breaks       map[int][]string `json:"breaks"`
}

type graph struct {
	Name  string `json:"name"`
	Lines []line `json:"lines"`
}

type line struct {
	Pipeline int      `json:"pipeline"`
	Values   []*int64 `json:"values"`
	// Cuts are the commits whose value is not comparable with the previous one, such as when other
	// files failed. Each has the change in percent over the files in common, if that is known.
	Cuts map[int]*float64 `json:"cuts"`
	// Resumes has, for a cut, the latest earlier commit whose value is comparable with its own.
	Resumes map[int]int `json:"resumes"`
	// ChangePoints are the line's own. Notes say what happened there, and at the cuts.
	ChangePoints []int          `json:"change_points"`
	Notes        map[int]string `json:"notes"`
}

// These bound the values on a page, and so its size.
const (
	benchmarkValues = 500_000
	passValues      = 150_000
)

// newGraphs returns the commits from first up to end, with no graph yet.
func (v *view) newGraphs(first, end int) *graphs {
	g := &graphs{Metric: v.Metric, Graphs: []graph{}, LeftOut: []string{}, first: first}
	g.Bytes = v.Unit == measure.OutputBytes || v.Unit == measure.PeakBytes
	g.Commits.Failed = []int{}
	for _, p := range v.Pipelines {
		g.Pipelines = append(g.Pipelines, graphPipeline{reports.OneLine(p.Name), []int{}, map[int][]string{}})
	}
	for at, c := range v.Commits[first:end] {
		all := &g.Commits
		all.Hashes = append(all.Hashes, c.Commit[:12])
		all.Tags = append(all.Tags, reports.OneLine(v.history.Commits[first+at].Tag))
		all.Subjects = append(all.Subjects, reports.OneLine(c.Subject))
		all.Dates = append(all.Dates, c.Date.Unix())
		if c.Status == compare.BuildFailed {
			all.Failed = append(all.Failed, at)
		}
		for i, step := range c.Pipelines {
			if step.ChangePoint {
				g.Pipelines[i].ChangePoints = append(g.Pipelines[i].ChangePoints, at)
			}
			if step.Break != nil {
				g.Pipelines[i].Breaks[at] = step.Break
			}
		}
	}
	return g
}

// A plot says how a line reads its points.
type plot struct {
	value func(*measure.TrackPoint) *int64
	// comparable reports whether two values are over the same files, and were measured alike.
	comparable func(a, b *measure.TrackPoint) bool
	// step is the change from the point before over the files in common, or nil.
	step func(*measure.TrackPoint) *float64
	// changePoint is the note for a change point of the line, or "".
	changePoint func(*measure.TrackPoint) string
}

// addLine adds to the last graph a line through the points that have a value.
func (g *graphs) addLine(pipeline int, points []measure.TrackPoint, plot plot) {
	l := line{
		Pipeline: pipeline, Values: make([]*int64, len(g.Commits.Hashes)),
		Cuts: map[int]*float64{}, Resumes: map[int]int{}, ChangePoints: []int{}, Notes: map[int]string{},
	}
	var last *measure.TrackPoint
	var ends []*measure.TrackPoint // of the line's pieces since the last break
	for i := range points {
		p := &points[i]
		at := p.At - g.first
		if at < 0 || at >= len(l.Values) || p.Bridge {
			continue
		}
		if l.Values[at] = plot.value(p); l.Values[at] == nil {
			continue
		}
		if last != nil && !plot.comparable(last, p) {
			l.Cuts[at], l.Notes[at] = plot.step(p), cutNote(last, p)
			if ends = append(ends, last); last.Series != p.Series {
				ends = nil
			}
			for _, end := range slices.Backward(ends) {
				if plot.comparable(end, p) {
					l.Resumes[at] = end.At - g.first
					break
				}
			}
		}
		if note := plot.changePoint(p); note != "" {
			l.ChangePoints = append(l.ChangePoints, at)
			l.Notes[at] = strings.TrimPrefix(l.Notes[at]+"; "+note, "; ")
		}
		last = p
	}
	if last != nil {
		own := &g.Graphs[len(g.Graphs)-1]
		own.Lines = append(own.Lines, l)
	}
}

func cutNote(before, p *measure.TrackPoint) string {
	switch {
	case p.Series != before.Series:
		return "new " + strings.Join(p.Series.Differences(before.Series), ", ")
	case p.Failed == before.Failed:
		return "analyses are counted in another way"
	case p.Failed == "":
		return "no file fails now"
	}
	return reports.Plural(len(p.Failures), "file") + " failed"
}

// changePointNote gives the change that was judged, since the graph shows the exact one.
// Where other files fail, that change may be from an earlier commit.
func (v *view) changePointNote(step *trend.Step, change float64) string {
	if v.isNet && !step.FailuresChanged {
		return "change point, " + reports.Percent(change) + " net of layout"
	}
	return "change point"
}

func sameFiles(a, b *measure.TrackPoint) bool { return a.Series == b.Series && a.Failed == b.Failed }

func (g *graphs) addGeomean(v *view) {
	g.Graphs = append(g.Graphs, graph{Name: "geomean"})
	for i, track := range v.history.Tracks {
		step := func(p *measure.TrackPoint) *trend.Step { return &v.Commits[p.At].Pipelines[i] }
		g.addLine(i, track.Points, plot{
			value: func(p *measure.TrackPoint) *int64 {
				if p.Failed != "" {
					return p.Sums.Geomean()
				}
				return step(p).Geomean
			},
			comparable: sameFiles,
			step:       func(p *measure.TrackPoint) *float64 { return step(p).GeomeanPercent },
			changePoint: func(p *measure.TrackPoint) string {
				if !step(p).ChangePoint {
					return ""
				}
				return v.changePointNote(step(p), compare.OrZero(step(p).Change().Judged().Percent))
			},
		})
	}
}

// fit returns as many names as a budget of values allows, the wanted ones first.
func (g *graphs) fit(names, wanted []string, lines, budget int) []string {
	rank := func(name string) int { return -slices.Index(wanted, name) }
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(rank(a), rank(b)) })
	fitting := min(len(names), max(1, budget/max(1, lines*len(g.Commits.Hashes))))
	g.LeftOut = append(g.LeftOut, names[fitting:]...)
	return names[:fitting]
}

// benchmarkGraphs has the geomean, and then each benchmark.
func (v *view) benchmarkGraphs(wanted []string) *graphs {
	g := v.newGraphs(0, len(v.Commits))
	g.addGeomean(v)
	var names []string
	positions := map[string]map[*measure.Series]int{}
	for _, track := range v.history.Tracks {
		for i, p := range slices.Backward(track.Points) {
			if p.From != nil && i < len(track.Points)-1 {
				continue // comparable with the previous point, so it has the same benchmarks
			}
			for b := range p.Sums {
				name := p.Series.Benchmarks[b]
				if positions[name] == nil {
					positions[name] = map[*measure.Series]int{}
					names = append(names, name)
				}
				positions[name][p.Series] = b
			}
		}
	}
	for _, name := range g.fit(names, wanted, len(v.Pipelines), benchmarkValues) {
		g.Graphs = append(g.Graphs, graph{Name: reports.OneLine(name)})
		for i, track := range v.history.Tracks {
			g.addLine(i, track.Points, v.benchmarkPlot(i, name, positions[name]))
		}
	}
	return g
}

// benchmarkPlot needs the benchmark's position in each series that has it.
func (v *view) benchmarkPlot(pipeline int, name string, positions map[*measure.Series]int) plot {
	return plot{
		value: func(p *measure.TrackPoint) *int64 {
			if b, has := positions[p.Series]; has && p.Sums[b] != measure.NoSum {
				return &p.Sums[b]
			}
			return nil
		},
		comparable: sameFiles,
		step: func(p *measure.TrackPoint) *float64 {
			if step := p.Steps()[positions[p.Series]]; !math.IsNaN(step) {
				return new(100 * math.Expm1(step))
			}
			return nil
		},
		changePoint: func(p *measure.TrackPoint) string {
			step := &v.Commits[p.At].Pipelines[pipeline]
			if change, moved := step.Moved[name]; moved {
				return v.changePointNote(step, change)
			}
			return ""
		},
	}
}
