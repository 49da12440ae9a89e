package web

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"tracker/analysis/trend"
	"tracker/bench/history"
)

// A static site has full comparisons up to these limits. For other pairs, the summary page has the benchmarks' sums.
const (
	comparisonsKept  = 200
	comparisonsBytes = 50 << 20
	latestFirst      = 5 // this many of the latest steps take priority over change points
)

// markerFile marks a folder as WriteSite's, so that a user's own pages are never overwritten.
const markerFile = ".tracker-site"

var siteFile = regexp.MustCompile(`^(commits-\d+|interesting-\d+|passes-\d+|[0-9a-f]{12}-[0-9a-f]{12})\.html$`)

// A site is one flat folder, so that its URLs work under any path, and from file://.
type site struct {
	dir     string
	written map[string]int // the size of each file
}

func (s *site) url(to pageID) string {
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

func (s *site) comparisonURL(from, to string) string {
	if name := comparisonFile(from, to); s.written[name] > 0 {
		return name
	}
	return s.url(pageID{kind: comparePage}) + "?from=" + from + "&to=" + to
}

func (s *site) choices(pageID) choices { return choices{} }

func (s *site) compareForm() compareForm {
	return compareForm{Action: s.url(pageID{kind: comparePage})}
}

func (s *site) write(name string, render func(io.Writer) error) error {
	var content bytes.Buffer
	if err := render(&content); err != nil {
		return err
	}
	s.written[name] = content.Len()
	return os.WriteFile(filepath.Join(s.dir, name), content.Bytes(), 0o666)
}

// WriteSite writes a history's pages into dir, replacing the pages that it wrote there before.
func (a *Viewer) WriteSite(ctx context.Context, dir string, query history.Query) error {
	v, err := a.view(query)
	if err != nil {
		return err
	}
	t, err := a.withCauses(v.Trend, time.Time{})
	if err != nil {
		return err
	}
	s := &site{dir, map[string]int{}}
	if err := s.prepareDir(); err != nil {
		return fmt.Errorf("cannot write the site to %s: %w; give --html a new or empty folder", dir, err)
	}
	if err := a.writeComparisons(ctx, s, v, query); err != nil {
		return err
	}
	if err := a.writeSummaryPage(s, v, query); err != nil {
		return err
	}
	for _, here := range pagesOf(t) {
		if err := ctx.Err(); err != nil {
			return err
		}
		err := s.write(s.url(here), func(w io.Writer) error {
			if here.kind == commitsPage {
				return newPageData(v, t, s, here).writeCommits(w)
			}
			g, err := a.graphsAt(v, here, nil)
			if err != nil {
				return err
			}
			return newPageData(v, t, s, here).writeGraphs(w, g)
		})
		if err != nil {
			return err
		}
	}
	return s.removeStale()
}

func (s *site) prepareDir() error {
	if err := os.MkdirAll(s.dir, 0o777); err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(s.dir, markerFile)); errors.Is(err, fs.ErrNotExist) {
		if pages, _ := fs.Glob(os.DirFS(s.dir), "*.html"); len(pages) > 0 {
			return fmt.Errorf("it holds %s, which tracker history did not write", pages[0])
		}
	}
	return os.WriteFile(filepath.Join(s.dir, markerFile), nil, 0o666)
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

func pagesOf(t *trend.Trend) []pageID {
	pages := []pageID{{kind: benchmarksPage}}
	for i := range max(1, len(t.Pipelines)) {
		pages = append(pages, pageID{kind: passesPage, pipeline: i})
	}
	for number := range pageCount(len(t.OnlyInteresting().Commits)) {
		pages = append(pages, pageID{interesting: true, number: number})
	}
	for number := range pageCount(len(t.Commits)) {
		pages = append(pages, pageID{number: number})
	}
	return pages
}

// pairsByPriority lists the pairs of commits to write a comparison for, the most useful first.
func pairsByPriority(t *trend.Trend) [][2]string {
	var steps, notable [][2]string
	for at, c := range slices.Backward(t.Commits) {
		for _, drift := range slices.Backward(t.Drifts) {
			if drift.At == at {
				notable = append(notable, [2]string{drift.From, c.Commit})
			}
		}
		for _, step := range c.Pipelines {
			if step.From != nil {
				pair := [2]string{*step.From, c.Commit}
				steps = append(steps, pair)
				if c.Interesting {
					notable = append(notable, pair)
				}
			}
		}
	}
	steps = slices.Compact(steps)
	return slices.Concat(steps[:min(len(steps), latestFirst)], notable, steps)
}

func (a *Viewer) writeComparisons(ctx context.Context, s *site, v *view, query history.Query) error {
	size := 0
	for _, pair := range pairsByPriority(v.Trend) {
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
		if err != nil {
			return err
		}
		if err := s.write(name, func(w io.Writer) error { return writeComparison(w, c, s, nil) }); err != nil {
			return err
		}
		size += s.written[name]
	}
	return ctx.Err()
}
