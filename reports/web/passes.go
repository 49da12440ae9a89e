package web

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"tracker/analysis/compare"
	"tracker/analysis/trend"
	"tracker/measure"
	"tracker/reports"
)

func isTraced(p measure.TrackPoint) bool { return p.PassDetail != measure.NoPasses }

func tracedAlike(a, b *measure.TrackPoint) bool {
	return sameFiles(a, b) && a.PassDetail == b.PassDetail
}

// whyNoPasses returns "" if a pipeline has passes to show.
func (v *view) whyNoPasses(pipeline int) string {
	if v.Metric != measure.Instructions.Name {
		return fmt.Sprintf("Passes are measured in instructions alone, and this history is of %s.", v.Metric)
	}
	if len(v.Pipelines) == 0 {
		return "No commit could be measured."
	}
	track := v.history.Tracks[pipeline]
	name, newest := reports.OneLine(track.Name), track.Points[len(track.Points)-1].Series
	switch {
	case slices.ContainsFunc(track.Points, isTraced):
		return ""
	case !newest.KnownTool:
		return fmt.Sprintf("The tool of %s does not report its passes.", name)
	case !newest.Profiled:
		return fmt.Sprintf("The %s counter, which measured %s, cannot count passes.", newest.CounterName, name)
	}
	return fmt.Sprintf("No commit had all its files traced under %s. "+
		"tracker run --watch and --each trace a small corpus, and with --explain all any corpus.", name)
}

// passGraphs has one pipeline's passes, first those that moved most.
func (a *Viewer) passGraphs(v *view, pipeline int, wanted []string) (*graphs, error) {
	g := v.newGraphs(0, len(v.Commits))
	if g.Reason = v.whyNoPasses(pipeline); g.Reason != "" {
		return g, nil
	}
	points := slices.DeleteFunc(slices.Clone(v.history.Tracks[pipeline].Points), func(p measure.TrackPoint) bool {
		return !isTraced(p)
	})
	groups := groupTraced(points)
	names, err := a.passNames(groups)
	if err != nil {
		return nil, err
	}

	for _, name := range g.fit(names, wanted, 1, passValues) {
		costs, err := a.passCosts(groups, name)
		if err != nil {
			return nil, err
		}
		// A pass of the series may have run only on another branch.
		if len(costs) > 0 {
			g.Graphs = append(g.Graphs, graph{Name: reports.OneLine(name)})
			g.addLine(pipeline, points, passPlot(groups, costs, len(v.Commits)))
		}
	}
	return g, nil
}

// A tracedGroup is the points whose passes can be compared, the oldest first.
type tracedGroup struct {
	points    []*measure.TrackPoint
	threshold func(cost float64) float64
}

// groupTraced puts the group of the newest point first.
func groupTraced(points []measure.TrackPoint) (groups []*tracedGroup) {
	for i := range slices.Backward(points) {
		p := &points[i]
		own := slices.IndexFunc(groups, func(group *tracedGroup) bool { return tracedAlike(group.points[0], p) })
		if own < 0 {
			own, groups = len(groups), append(groups, &tracedGroup{threshold: compare.PassThreshold(p.Series)})
		}
		groups[own].points = append(groups[own].points, p)
	}
	for _, group := range groups {
		slices.Reverse(group.points)
	}
	return groups
}

// groupsRanked is how many of the newest groups decide the order of the passes.
const groupsRanked = 10

// passNames sorts by how far a pass moved between the ends of a group, and then by its cost.
func (a *Viewer) passNames(groups []*tracedGroup) ([]string, error) {
	moved, cost := map[string]int64{}, map[string]int64{}
	for i, group := range groups {
		names, err := a.Data.PassNames(group.points[0].SeriesID)
		if err != nil {
			return nil, err
		}
		var from, to map[string]int64
		if i < groupsRanked {
			if from, err = a.Data.PassSums(group.points[0].PointKey); err != nil {
				return nil, err
			}
			if to, err = a.Data.PassSums(group.points[len(group.points)-1].PointKey); err != nil {
				return nil, err
			}
		}
		for _, name := range names {
			moved[name] = max(moved[name], to[name]-from[name], from[name]-to[name])
			cost[name] = max(cost[name], to[name])
		}
	}
	return slices.SortedFunc(maps.Keys(moved), func(a, b string) int {
		return cmp.Or(cmp.Compare(moved[b], moved[a]), cmp.Compare(cost[b], cost[a]), cmp.Compare(a, b))
	}), nil
}

// passCosts returns a pass's cost at each point of the groups in which it ever ran. Where it is missing from a
// trace of such a group, it did not run. Another group may lack its files, or count it as a part of other passes.
func (a *Viewer) passCosts(groups []*tracedGroup, name string) (costs map[*tracedGroup][]int64, err error) {
	costs = map[*tracedGroup][]int64{}
	bySeries := map[int64]map[int64]int64{}
	for _, group := range groups {
		id := group.points[0].SeriesID
		if bySeries[id] == nil {
			if bySeries[id], err = a.Data.PassSeries(id, name); err != nil {
				return nil, err
			}
		}
		byCommit, own := bySeries[id], make([]int64, len(group.points))
		for i, p := range group.points {
			own[i] = byCommit[p.Commit]
		}
		if slices.Max(own) > 0 {
			costs[group] = own
		}
	}
	return costs, nil
}

func passPlot(groups []*tracedGroup, costs map[*tracedGroup][]int64, commits int) plot {
	values, notes := make([]*int64, commits), map[int]string{}
	for _, group := range groups {
		own := costs[group]
		for i := range own {
			if p := group.points[i]; !p.Bridge {
				values[p.At] = &own[i]
			}
		}
		for _, i := range trend.PassChangePoints(own, group.threshold) {
			notes[group.points[i].At] = passNote(own[i-1], own[i])
		}
	}
	return plot{
		value:       func(p *measure.TrackPoint) *int64 { return values[p.At] },
		comparable:  tracedAlike,
		step:        func(*measure.TrackPoint) *float64 { return nil },
		changePoint: func(p *measure.TrackPoint) string { return notes[p.At] },
	}
}

func passNote(from, to int64) string {
	switch {
	case from == 0:
		return "new"
	case to == 0:
		return "no longer runs"
	}
	return "change point of this pass"
}
