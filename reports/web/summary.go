package web

import (
	"fmt"
	"io"
	"maps"
	"slices"

	"tracker/bench/history"
	"tracker/measure"
	"tracker/reports"
)

// A summary is the data of the static site's page for any two commits. Its script looks up the sums of
// a pair, and divides them; which files count, and what they add up to, is all decided here.
// Commits are referred to by index, the oldest first.
type summary struct {
	Metric   string   `json:"stat"`
	Bytes    bool     `json:"bytes"`
	Hashes   []string `json:"hashes"`
	Names    []string `json:"names"`
	Subjects []string `json:"subjects"`
	// Refs are the tags, and the branches that end at one of the commits.
	Refs map[string]int `json:"refs"`
	// Failed says why a commit did not build.
	Failed    map[int]string    `json:"failed"`
	Pipelines []summaryPipeline `json:"pipelines"`
	Pages     []string          `json:"pages"` // the full comparisons
}

type summaryPipeline struct {
	Name   string           `json:"name"`
	Breaks map[int][]string `json:"breaks"`
	Series []summarySeries  `json:"series"` // the first that has both commits compares them
}

type summarySeries struct {
	Flags      string               `json:"flags"` // of tracker compare
	Benchmarks []string             `json:"benchmarks"`
	LeftOut    int                  `json:"left_out"` // how many more did not fit
	Points     map[int]summaryPoint `json:"points"`
	Failures   [][]string           `json:"failures"` // by class
	// Pairings are by the old and the new side's class, as in "0 2". One that did not fit is missing.
	Pairings map[string]summaryPairing `json:"pairings"`
	Tables   []summaryTable            `json:"tables"`
}

type summaryPairing struct {
	Table int      `json:"table"`
	Lost  []string `json:"lost,omitempty"`
}

// A summaryTable replaces the geomean and some benchmarks' sums of the points that it has.
type summaryTable struct {
	Benchmarks []int              `json:"benchmarks"`
	Rows       map[int]summaryRow `json:"rows"`
}

type summaryPoint struct {
	summaryRow
	Class int `json:"c,omitempty"`
}

// A summaryRow has short keys, since there is one for each commit.
type summaryRow struct {
	Sums    measure.Sums `json:"s"`
	Geomean float64      `json:"g,omitempty"`
	// Over numbers the sets of benchmarks that a geomean is over. Two of different sets cannot be compared.
	Over int `json:"o,omitempty"`
}

const (
	// tableValues bounds the sums over the files in common, as benchmarkValues does the commits' own.
	tableValues    = 500_000
	failuresListed = 10
)

// writeSummaryPage redirects to a full comparison if there is one, so call this when s.written holds those and nothing else.
func (a *Viewer) writeSummaryPage(s *site, v *view, query history.Query) error {
	data, err := a.summary(v, query, tableValues)
	if err != nil {
		return err
	}
	data.Pages = slices.AppendSeq(data.Pages, maps.Keys(s.written))
	slices.Sort(data.Pages)
	here := pageID{kind: comparePage}
	return s.write(s.url(here), func(w io.Writer) error {
		body := struct {
			pageData
			Summary   *summary
			GraphsURL string
		}{newPageData(v, v.Trend, s, here), data, s.url(pageID{kind: benchmarksPage})}
		return writePage(w, "Comparison", links(s, comparePage), "summary.html", body)
	})
}

func (a *Viewer) summary(v *view, query history.Query, budget int) (*summary, error) {
	all, err := history.LoadSeriesSums(a.Data, v.history, query, budget)
	if err != nil {
		return nil, err
	}
	g := v.newGraphs(0, len(v.Commits))
	s := &summary{
		Metric: g.Metric, Bytes: g.Bytes, Subjects: g.Commits.Subjects,
		Refs: map[string]int{}, Failed: map[int]string{}, Pipelines: []summaryPipeline{}, Pages: []string{},
	}
	for at, c := range v.history.Commits {
		s.Hashes, s.Names = append(s.Hashes, c.Hash), append(s.Names, reports.OneLine(c.Name()))
		if c.Tag != "" {
			s.Refs[c.Tag] = at
		}
		if c.Failure != nil {
			s.Failed[at] = reports.OneLine(c.Failure.Reason)
		}
	}
	branches, err := a.Data.Branches()
	if err != nil {
		return nil, err
	}
	for _, branch := range branches {
		// A branch hides a tag of its name, also one that ends elsewhere.
		delete(s.Refs, branch.Name)
		if at := slices.Index(s.Hashes, branch.Tip); at >= 0 {
			s.Refs[branch.Name] = at
		}
	}
	points := 0
	for _, series := range all {
		points += len(series.Points)
	}
	for i, p := range g.Pipelines {
		own := summaryPipeline{p.Name, p.Breaks, nil}
		for _, series := range all {
			if series.Pipeline == v.Pipelines[i].Name {
				own.Series = append(own.Series, newSummarySeries(series, max(1, benchmarkValues/points)))
			}
		}
		s.Pipelines = append(s.Pipelines, own)
	}
	return s, nil
}

func newSummarySeries(series *history.SeriesSums, maxBenchmarks int) summarySeries {
	shown := min(len(series.Benchmarks), maxBenchmarks)
	s := summarySeries{
		Flags: reports.OneLine(series.Flags), LeftOut: len(series.Benchmarks) - shown,
		Points: map[int]summaryPoint{}, Pairings: map[string]summaryPairing{},
	}
	for _, name := range series.Benchmarks[:shown] {
		s.Benchmarks = append(s.Benchmarks, reports.OneLine(name))
	}
	sets := benchmarkSets{}
	for _, p := range series.Points {
		s.Points[p.At] = summaryPoint{sets.row(p.Sums, p.Sums[:shown]), p.Class}
	}
	for _, class := range series.Classes {
		s.Failures = append(s.Failures, listFiles(class.Failures, reports.DescribeFailure))
	}
	for classes, pairing := range series.Pairings {
		lost := listFiles(pairing.LostDefinitions, func(path string) string {
			return reports.OneLine(path) + " loses definitions"
		})
		s.Pairings[fmt.Sprint(classes[0], classes[1])] = summaryPairing{pairing.Table, lost}
	}
	for _, table := range series.Tables {
		own := summaryTable{table.Benchmarks, map[int]summaryRow{}}
		for _, at := range slices.Sorted(maps.Keys(table.Sums)) {
			var replaced measure.Sums
			for _, b := range table.Benchmarks {
				replaced = append(replaced, table.Sums[at][b])
			}
			own.Rows[at] = sets.row(table.Sums[at], replaced)
		}
		s.Tables = append(s.Tables, own)
	}
	return s
}

func listFiles[File any](files []File, describe func(File) string) []string {
	lines := []string{}
	for _, file := range files[:min(len(files), failuresListed)] {
		lines = append(lines, describe(file))
	}
	if more := len(files) - len(lines); more > 0 {
		lines = append(lines, "and "+reports.Plural(more, "other file"))
	}
	return lines
}

// benchmarkSets numbers the sets of benchmarks that geomeans are over.
type benchmarkSets map[string]int

func (sets benchmarkSets) row(all, shown measure.Sums) summaryRow {
	var positive []float64
	set := make([]byte, len(all))
	for b, sum := range all {
		if sum > 0 {
			positive, set[b] = append(positive, float64(sum)), 1
		}
	}
	if _, known := sets[string(set)]; !known {
		sets[string(set)] = len(sets)
	}
	row := summaryRow{Sums: shown, Over: sets[string(set)]}
	if positive != nil {
		row.Geomean = measure.Geomean(positive)
	}
	return row
}
