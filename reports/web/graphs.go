package web

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"tracker/analysis/compare"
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

// addLine adds to the last graph a line through the points that have a value.
// step returns the change at a cut, and is nil for the graph of a pass.
func (g *graphs) addLine(pipeline int, points []measure.TrackPoint,
	value func(*measure.TrackPoint) *int64, step func(*measure.TrackPoint) *float64) {
	l := line{pipeline, make([]*int64, len(g.Commits.Hashes)), map[int]*float64{}}
	var last *measure.TrackPoint
	for i := range points {
		p := &points[i]
		at := p.At - g.first
		if at < 0 || at >= len(l.Values) || p.Bridge {
			continue
		}
		l.Values[at] = value(p)
		if l.Values[at] == nil {
			continue
		}
		switch {
		case last == nil || sameFiles(last, p) && (step != nil || last.PassDetail == p.PassDetail):
		case step != nil && p.From != nil:
			l.Cuts[at] = step(p)
		default:
			l.Cuts[at] = nil
		}
		last = p
	}
	if last != nil {
		own := &g.Graphs[len(g.Graphs)-1]
		own.Lines = append(own.Lines, l)
	}
}

func sameFiles(a, b *measure.TrackPoint) bool { return a.Series == b.Series && a.Failed == b.Failed }

func (g *graphs) addGeomean(v *view) {
	g.Graphs = append(g.Graphs, graph{Name: "geomean"})
	for i, track := range v.history.Tracks {
		g.addLine(i, track.Points, func(p *measure.TrackPoint) *int64 {
			if p.Failed != "" {
				return p.Sums.Geomean()
			}
			return v.Commits[p.At].Pipelines[i].Geomean
		}, func(p *measure.TrackPoint) *float64 { return v.Commits[p.At].Pipelines[i].GeomeanPercent })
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
		in := positions[name]
		for i, track := range v.history.Tracks {
			g.addLine(i, track.Points, func(p *measure.TrackPoint) *int64 {
				if b, has := in[p.Series]; has && p.Sums[b] != measure.NoSum {
					return &p.Sums[b]
				}
				return nil
			}, func(p *measure.TrackPoint) *float64 {
				if step := p.Steps()[in[p.Series]]; !math.IsNaN(step) {
					return new(100 * math.Expm1(step))
				}
				return nil
			})
		}
	}
	return g
}

// passGraphs has one pipeline's passes, first those that moved most since its last break.
func (a *Viewer) passGraphs(v *view, pipeline int, wanted []string) (*graphs, error) {
	g := v.newGraphs(0, len(v.Commits))
	points := slices.Clone(v.history.Tracks[pipeline].Points)
	points = slices.DeleteFunc(points, func(p measure.TrackPoint) bool { return p.PassDetail == measure.NoPasses })
	if len(points) == 0 {
		return g, nil
	}
	newest := points[len(points)-1]
	oldest := points[slices.IndexFunc(points, func(p measure.TrackPoint) bool { return sameFiles(&p, &newest) })]
	from, err := a.Data.PassSums(oldest.PointKey)
	if err != nil {
		return nil, err
	}
	to, err := a.Data.PassSums(newest.PointKey)
	if err != nil {
		return nil, err
	}
	all := maps.Clone(from)
	maps.Copy(all, to)
	moved := func(name string) int64 { return max(to[name]-from[name], from[name]-to[name]) }
	names := slices.SortedFunc(maps.Keys(all), func(a, b string) int {
		return cmp.Or(cmp.Compare(moved(b), moved(a)), cmp.Compare(all[b], all[a]), cmp.Compare(a, b))
	})
	for _, name := range g.fit(names, wanted, 1, passValues) {
		series := map[int64]map[int64]int64{}
		for _, p := range points {
			if series[p.SeriesID] == nil {
				if series[p.SeriesID], err = a.Data.PassSeries(p.SeriesID, name); err != nil {
					return nil, err
				}
			}
		}
		g.Graphs = append(g.Graphs, graph{Name: reports.OneLine(name)})
		// A pass that is missing from a complete trace did not run.
		cost := func(p *measure.TrackPoint) *int64 { return new(series[p.SeriesID][p.Commit]) }
		g.addLine(pipeline, points, cost, nil)
	}
	return g, nil
}
