package history

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"tracker/bench/effects"
	"tracker/counter/counters"
	"tracker/counter/native"
	"tracker/measure"
	"tracker/pipeline/toolchain"
	"tracker/store"
)

// A sharedSeries is one in which two commits both have a point.
type sharedSeries struct {
	*storedSeries
	points [2]store.PointRecord
}

// A BreakError is the error for two commits with a break between them in every pipeline.
type BreakError struct {
	NotStored
	From, To measure.Commit
}

func (b *BreakError) Unwrap() error { return b.NotStored }

// LoadResults returns what is stored of two commits, each named by branch, tag or hash.
// An empty from is the last measured commit before to.
func LoadResults(data *store.Store, from, to string, query Query) (*measure.Results, error) {
	var (
		commits [2]*measure.Commit
		points  [2][]store.PointRecord
		err     error
	)
	if commits[1], points[1], err = findMeasured(data, to); err != nil {
		return nil, err
	}
	if from == "" {
		if from, err = measuredBefore(data, commits[1]); err != nil {
			return nil, err
		}
	}
	if commits[0], points[0], err = findMeasured(data, from); err != nil {
		return nil, err
	}
	shared, breaks, err := findShared(data, points, query)
	switch {
	case err != nil:
		return nil, err
	case len(shared) == 0 && len(breaks) > 0:
		reason := fmt.Sprintf("%s between %s and %s, so their counts cannot be compared; "+
			"measure both alike with tracker run --from %[2]s --to %[3]s",
			strings.Join(breaks, " and "), commits[0].Name(), commits[1].Name())
		return nil, &BreakError{NotStored(reason), *commits[0], *commits[1]}
	case len(shared) == 0:
		return nil, notStored("%s and %s were not measured with the same pipeline and corpus; "+
			"measure both alike with tracker run --from %[1]s --to %[2]s", commits[0].Name(), commits[1].Name())
	}
	results, err := describe(commits, shared, query.Metric)
	if err != nil {
		return nil, err
	}
	for _, changed := range breaks {
		results.Warnings = append(results.Warnings, "A pipeline is left out, since "+changed+" between these commits.")
	}
	machine, err := native.Machine()
	if err != nil {
		return nil, err
	}
	rounds := store.RoundsQuery{Machines: []string{machine, measure.OnWorkers}, Limit: math.MaxInt}
	return results, effects.LoadResults(data, results, rounds)
}

// findShared returns one series for each pipeline, by name. Of a pipeline that both commits have,
// but in no one series, it says what changed.
func findShared(data *store.Store, points [2][]store.PointRecord, query Query) (
	shared []sharedSeries, breaks []string, err error) {
	var sides [2][]*storedSeries
	for end := range points {
		for _, point := range points[end] {
			var series *storedSeries
			if i := indexOfSeries(sides[0], point.SeriesID); i >= 0 {
				series = sides[0][i]
			} else if series, err = loadSeries(data, point.SeriesID); err != nil {
				return nil, nil, err
			}
			sides[end] = append(sides[end], series)
		}
	}
	taken := map[string]bool{}
	for i, series := range sides[1] {
		if old := indexOfSeries(sides[0], series.ID); old >= 0 && !taken[series.Pipeline] && query.selects(&series.Series) {
			taken[series.Pipeline] = true
			shared = append(shared, sharedSeries{series, [2]store.PointRecord{points[0][old], points[1][i]}})
		}
	}
	for _, series := range sides[1] {
		for _, old := range sides[0] {
			if old.Pipeline == series.Pipeline && !taken[old.Pipeline] &&
				query.selects(&old.Series) && query.selects(&series.Series) {
				taken[old.Pipeline] = true
				changed := strings.Join(series.Differences(&old.Series), " and ")
				breaks = append(breaks, fmt.Sprintf("the %s of %s changed", changed, old.Pipeline))
			}
		}
	}
	slices.SortFunc(shared, func(a, b sharedSeries) int { return cmp.Compare(a.Pipeline, b.Pipeline) })
	return shared, breaks, nil
}

func indexOfSeries(all []*storedSeries, id int64) int {
	return slices.IndexFunc(all, func(s *storedSeries) bool { return s.ID == id })
}

// describe returns results that have their keys and inputs, and nothing loaded yet.
func describe(commits [2]*measure.Commit, shared []sharedSeries, metric measure.Metric) (*measure.Results, error) {
	var corpora []string
	for _, s := range shared {
		if !slices.Contains(corpora, s.Corpus) {
			corpora = append(corpora, s.Corpus)
		}
	}
	flags := append([]string{"--from", commits[0].Hash[:12], "--to", commits[1].Hash[:12]}, runFlags(shared, metric)...)
	results := &measure.Results{
		Corpus: strings.Join(corpora, " and "), Metric: metric, Command: "tracker run " + shellquote.Join(flags...),
	}
	for end, commit := range commits {
		side := &measure.Side{
			Name: commit.Name(), StableName: commit.Hash[:12], Commit: commit.Hash, Subject: commit.Subject,
			Args: shared[0].definition.Args,
		}
		for _, s := range shared {
			set := &measure.ResultSet{
				Key: s.points[end].Key, SeriesID: s.ID, Pipeline: s.definition.Pipeline.Describe(), Corpus: s.corpus,
				Counter: s.CounterName, Profiled: s.definition.Profiled, Inputs: s.Inputs,
			}
			set.Pipeline.Command, set.Pipeline.PreparedBy = s.definition.Command, s.definition.PreparedBy
			if err := json.Unmarshal(s.points[end].Description, &set.Toolchain); err != nil {
				return nil, err
			}
			side.Sets = append(side.Sets, set)
		}
		results.Sides = append(results.Sides, side)
	}
	return results, nil
}

// runFlags returns those with which tracker run measures two commits again, on their first corpus.
func runFlags(shared []sharedSeries, metric measure.Metric) []string {
	corpus, first := shared[0].Corpus, shared[0].definition
	flags := []string{"--corpus", corpus}
	for _, s := range shared {
		if s.Corpus == corpus {
			flags = append(flags, pipelineFlags(s.definition)...)
		}
	}
	for _, arg := range first.Args {
		flags = append(flags, "--arg", arg)
	}
	if first.Counter != counters.Names[0] {
		flags = append(flags, "--counter", first.Counter)
	}
	if first.Build != "" {
		flags = append(flags, "--build", first.Build)
	}
	if first.LLVM != "" {
		flags = append(flags, "--llvm", first.LLVM)
	}
	if first.Bin != "" && first.Bin != toolchain.DefaultBin {
		flags = append(flags, "--bin", first.Bin)
	}
	if metric.Name != measure.Instructions.Name {
		flags = append(flags, "--stat", metric.Name)
	}
	return flags
}

func findMeasured(data *store.Store, name string) (*measure.Commit, []store.PointRecord, error) {
	commit, err := data.CommitNamed(name)
	if err != nil {
		return nil, nil, err
	}
	if commit == nil {
		return nil, nil, notStored("%q is not the hash, tag or branch of a measured commit; "+
			"check its spelling, or measure it with tracker run", name)
	}
	points, err := data.PointRecords(commit.ID)
	if err == nil && len(points) == 0 {
		err = whyUnmeasured(data, commit)
	}
	return commit, points, err
}

func whyUnmeasured(data *store.Store, commit *measure.Commit) error {
	failed, err := data.FailedCommits()
	if err != nil {
		return err
	}
	i := slices.IndexFunc(failed, func(f measure.FailedCommit) bool { return f.Commit == commit.ID })
	if i < 0 {
		return notStored("%s has not been measured; take a commit beside it, or measure it with tracker run", commit.Name())
	}
	return notStored("%s has no measurements, since %s; take a commit beside it", commit.Name(), failed[i].Reason)
}

func measuredBefore(data *store.Store, commit *measure.Commit) (string, error) {
	for older := commit; ; {
		line, err := data.FirstParentHistory(older.Parent, 1)
		if err != nil {
			return "", err
		}
		if len(line) == 0 {
			return "", notStored("no commit before %s has been measured; name the old side as well", commit.Name())
		}
		older = &line[0].Commit
		if points, err := data.PointRecords(older.ID); len(points) > 0 || err != nil {
			return older.Hash, err
		}
	}
}

// pipelineFlags cannot go by the name alone: --pipeline dse and --passes dse both give the name "dse".
func pipelineFlags(s definition) []string {
	p := s.Pipeline
	if strings.TrimPrefix(p.Name, "-passes=") == p.Passes &&
		p.OptimizeFirst == "" && len(p.Plugins) == 0 && len(p.Args) == len(s.Args) {
		return []string{"--passes", p.Passes}
	}
	return []string{"--pipeline", cmp.Or(p.Selected, p.Name)}
}
