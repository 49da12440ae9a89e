package web

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"html/template"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"tracker/analysis/trend"
	"tracker/bench/history"
)

// A site has whole comparisons up to these limits. For any other two commits, a script compares the benchmarks.
const (
	comparisonsKept  = 200
	comparisonsBytes = 50 << 20
	latestFirst      = 5 // steps that come before the change points
)

// siteMark tells a folder that WriteSite wrote from one that holds someone's own pages.
const siteMark = ".tracker-site"

var siteFile = regexp.MustCompile(`^(commits-\d+|interesting-\d+|passes-\d+|[0-9a-f]{12}-[0-9a-f]{12})\.html$`)

// A site is all in one folder, so that its addresses hold under any path, and from file://.
type site struct {
	dir     string
	written map[string]int // the size of each file
}

func (s *site) of(to place) string {
	switch {
	case to.kind == passesPage:
		return fmt.Sprintf("passes-%d.html", to.pipeline+1)
	case to.kind != commitsPage:
		return string(to.kind) + ".html"
	case to.interesting:
		return fmt.Sprintf("interesting-%d.html", to.number+1)
	case to.number > 0:
		return fmt.Sprintf("commits-%d.html", to.number+1)
	}
	return "index.html"
}

func comparisonFile(from, to string) string { return from[:12] + "-" + to[:12] + ".html" }

func (s *site) comparison(from, to string) string {
	if name := comparisonFile(from, to); s.written[name] > 0 {
		return name
	}
	return s.of(place{kind: comparePage}) + "?from=" + from + "&to=" + to
}

func (s *site) choices(place) choices { return choices{} }

func (s *site) write(name string, render func(io.Writer) error) error {
	var content bytes.Buffer
	if err := render(&content); err != nil {
		return err
	}
	s.written[name] = content.Len()
	return os.WriteFile(filepath.Join(s.dir, name), content.Bytes(), 0o666)
}

// WriteSite writes a history's pages into dir, in place of those that it wrote there before.
func (a *Archive) WriteSite(ctx context.Context, dir string, query history.Query) error {
	v, err := a.view(query)
	if err != nil {
		return err
	}
	t, err := a.withCauses(v.Trend, time.Time{})
	if err != nil {
		return err
	}
	s := &site{dir, map[string]int{}}
	if err := s.claim(); err != nil {
		return fmt.Errorf("cannot write the site to %s: %w; give --html a new or empty folder", dir, err)
	}
	if err := a.writeComparisons(ctx, s, v, query); err != nil {
		return err
	}
	if err := s.writeAnyComparison(v); err != nil {
		return err
	}
	for _, here := range placesOf(t) {
		if err := cmp.Or(ctx.Err(), s.write(s.of(here), func(w io.Writer) error {
			if here.kind == commitsPage {
				return newSheet(v, t, s, here).writeCommits(w)
			}
			g, err := a.graphsAt(v, here, nil)
			if err != nil {
				return err
			}
			return newSheet(v, t, s, here).writeGraphs(w, g)
		})); err != nil {
			return err
		}
	}
	return s.removeStale()
}

func (s *site) claim() error {
	if err := os.MkdirAll(s.dir, 0o777); err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(s.dir, siteMark)); errors.Is(err, fs.ErrNotExist) {
		if pages, _ := fs.Glob(os.DirFS(s.dir), "*.html"); len(pages) > 0 {
			return fmt.Errorf("it holds %s, which tracker history did not write", pages[0])
		}
	}
	return os.WriteFile(filepath.Join(s.dir, siteMark), nil, 0o666)
}

func (s *site) removeStale() error {
	entries, err := os.ReadDir(s.dir)
	for _, entry := range entries {
		if siteFile.MatchString(entry.Name()) && s.written[entry.Name()] == 0 {
			err = errors.Join(err, os.Remove(filepath.Join(s.dir, entry.Name())))
		}
	}
	return err
}

func placesOf(t *trend.Trend) []place {
	places := []place{{kind: benchmarksPage}}
	for i := range max(1, len(t.Pipelines)) {
		places = append(places, place{kind: passesPage, pipeline: i})
	}
	for number := range pagesOf(len(t.OnlyInteresting().Commits)) {
		places = append(places, place{interesting: true, number: number})
	}
	for number := range pagesOf(len(t.Commits)) {
		places = append(places, place{number: number})
	}
	return places
}

// worthComparing lists pairs of commits, the most wanted first.
func worthComparing(t *trend.Trend) [][2]string {
	var steps, notable [][2]string
	drifts := t.Drifts
	for at, c := range slices.Backward(t.Commits) {
		for ; len(drifts) > 0 && drifts[len(drifts)-1].At == at; drifts = drifts[:len(drifts)-1] {
			notable = append(notable, [2]string{drifts[len(drifts)-1].From, c.Commit})
		}
		for _, step := range c.Pipelines {
			if step.From != nil {
				if steps = append(steps, [2]string{*step.From, c.Commit}); c.Interesting {
					notable = append(notable, steps[len(steps)-1])
				}
			}
		}
	}
	steps = slices.Compact(steps)
	return slices.Concat(steps[:min(len(steps), latestFirst)], notable, steps)
}

func (a *Archive) writeComparisons(ctx context.Context, s *site, v *view, query history.Query) error {
	size := 0
	for _, pair := range worthComparing(v.Trend) {
		name := comparisonFile(pair[0], pair[1])
		if len(s.written) >= comparisonsKept || size >= comparisonsBytes || ctx.Err() != nil {
			break
		}
		if s.written[name] > 0 {
			continue
		}
		c, err := a.compare(pair[0], pair[1], query)
		if errors.As(err, new(history.NotStored)) {
			continue
		}
		if err == nil {
			err = s.write(name, func(w io.Writer) error { return writeComparison(w, c, s, nil) })
		}
		if size += s.written[name]; err != nil {
			return err
		}
	}
	return ctx.Err()
}

// writeAnyComparison comes right after the whole comparisons, to which it leads where it can.
func (s *site) writeAnyComparison(v *view) error {
	data, dataErr := script("graphs", v.benchmarkGraphs(nil))
	pages, pagesErr := script("pages", append([]string{}, slices.Sorted(maps.Keys(s.written))...))
	if err := cmp.Or(dataErr, pagesErr); err != nil {
		return err
	}
	return s.write(s.of(place{kind: comparePage}), func(w io.Writer) error {
		return writePage(w, "Comparison", links(s, comparePage), "summary.html", []template.HTML{data, pages})
	})
}
