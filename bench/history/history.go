// Package history records measured commits, and reads them back from the data folder alone.
package history

import (
	"fmt"
	"path"
	"slices"

	"golang.org/x/sync/errgroup"

	"tracker/measure"
	"tracker/store"
)

// A Query selects a history. Empty fields take the default branch, and every pipeline and corpus.
type Query struct {
	Branch    string // or a tag, or a hash
	Metric    measure.Metric
	Pipelines []string
	Corpus    string
}

// NotStored is the error for a question that the history cannot answer.
type NotStored string

func (n NotStored) Error() string { return string(n) }

func notStored(format string, args ...any) error { return NotStored(fmt.Sprintf(format, args...)) }

// Load reads nothing but the database.
func Load(data *store.Store, query Query) (*measure.History, error) {
	h := &measure.History{Metric: query.Metric, Corpus: query.Corpus}
	var (
		line    []measure.LineCommit
		points  []measure.Point
		failed  []measure.FailedCommit
		reading errgroup.Group
	)
	reading.Go(func() (err error) { points, err = data.Points(query.Metric.Name); return err })
	reading.Go(func() (err error) { line, err = findLine(h, data, query.Branch); return err })
	reading.Go(func() (err error) { failed, err = data.FailedCommits(); return err })
	reading.Go(func() error { return findMetrics(h, data) })
	if err := reading.Wait(); err != nil {
		return nil, err
	}
	slices.Reverse(line)
	if err := chooseTracks(h, data, query, line, points); err != nil {
		return nil, err
	}
	addCommits(h, line, failed, query.Pipelines)
	if len(h.Corpora) == 0 && query.Metric.Name != measure.Instructions.Name {
		return nil, notStored("no commit of %s has a figure for %s; the metrics with a history are %q",
			h.Branch, query.Metric.Name, h.Metrics)
	}
	if len(h.Tracks) == 0 && (len(query.Pipelines) > 0 || query.Corpus != "") {
		return nil, notStored("no commit of %s was measured with that pipeline and corpus; "+
			"name neither to see all, which are on %q", h.Branch, h.Corpora)
	}
	for i, track := range h.Tracks {
		if err := pairPoints(track, data, query.Metric); err != nil {
			return nil, err
		}
		if err := addRanges(&h.Tracks[i], data, query.Metric); err != nil {
			return nil, err
		}
	}
	return h, nil
}

func (q Query) selects(s *measure.Series) bool {
	return (len(q.Pipelines) == 0 || slices.Contains(q.Pipelines, s.Pipeline)) && (q.Corpus == "" || q.Corpus == s.Corpus)
}

func findMetrics(h *measure.History, data *store.Store) error {
	for _, metric := range measure.Metrics {
		if has, err := data.HasSums(metric.Name); err != nil {
			return err
		} else if has {
			h.Metrics = append(h.Metrics, metric.Name)
		}
	}
	return nil
}

// findLine returns the first-parent commits of a branch. With no name it tries main and master,
// then the other branches, then the latest commit.
func findLine(h *measure.History, data *store.Store, name string) ([]measure.LineCommit, error) {
	branches, err := data.Branches()
	if err != nil {
		return nil, err
	}
	var trunks []string
	for _, branch := range branches {
		h.Branches = append(h.Branches, branch.Name)
		if path.Base(branch.Name) == "main" || path.Base(branch.Name) == "master" {
			trunks = append(trunks, branch.Name)
		}
	}
	latest, err := data.LatestCommit()
	if err != nil {
		return nil, err
	}
	if latest == nil {
		return nil, notStored("no commit has been measured yet; " +
			"start with tracker run --each --from A --to B, or tracker run --watch BRANCH")
	}
	candidates := []string{name}
	if name == "" {
		candidates = slices.Concat(trunks, h.Branches, []string{latest.Name()})
	}
	for _, h.Branch = range candidates {
		tip, err := data.CommitNamed(h.Branch)
		if err != nil {
			return nil, err
		}
		if tip == nil {
			continue
		}
		if line, err := data.FirstParentHistory(tip.Hash, -1); len(line) > 0 || err != nil {
			return line, err
		}
	}
	return nil, notStored("no commit of %q has been measured; name a measured commit, or one of the branches %q",
		h.Branch, h.Branches[:min(len(h.Branches), 20)])
}

// addCommits keeps the commits that have a point or a failure, and renumbers the points to match.
func addCommits(h *measure.History, line []measure.LineCommit, failed []measure.FailedCommit, pipelines []string) {
	measured := make([][]string, len(line))
	for _, track := range h.Tracks {
		for _, p := range track.Points {
			measured[p.At] = append(measured[p.At], track.Name)
		}
	}
	failures := map[int64][]measure.FailedCommit{}
	for _, f := range failed {
		if len(pipelines) == 0 || slices.Contains(pipelines, f.Pipeline) {
			failures[f.Commit] = append(failures[f.Commit], f)
		}
	}
	positions := make([]int, len(line))
	for i, stored := range line {
		commit := measure.HistoryCommit{LineCommit: stored}
		for _, f := range failures[stored.ID] {
			if !slices.Contains(measured[i], f.Pipeline) {
				commit.Failure = &f
			}
		}
		positions[i] = len(h.Commits)
		if commit.Failure != nil || measured[i] != nil {
			h.Commits = append(h.Commits, commit)
		}
	}
	for _, track := range h.Tracks {
		for i := range track.Points {
			track.Points[i].At = positions[track.Points[i].At]
		}
	}
}
