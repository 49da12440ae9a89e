package web

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"tracker/analysis/compare"
	"tracker/analysis/trend"
	"tracker/bench/history"
	"tracker/measure"
	"tracker/reports"
	"tracker/reports/page"
)

const (
	commitsPerPage = 200
	eventsListed   = 200
	eventsOpen     = 6
)

func pageCount(commits int) int { return max(1, (commits+commitsPerPage-1)/commitsPerPage) }

func (s pageData) rowURL(at int) string {
	return s.router.url(pageID{number: (len(s.Commits) - 1 - at) / commitsPerPage}) + "#c" + s.Commits[at].Commit[:12]
}

func (s pageData) logURL(at int) string { return s.rowURL(at) + "-log" }

// LogURLs has the log of each failed build, by the commit's short hash.
func (s pageData) LogURLs() map[string]string {
	urls := map[string]string{}
	for at, c := range s.Commits {
		if c.Status == compare.BuildFailed {
			urls[c.Commit[:12]] = s.logURL(at)
		}
	}
	return urls
}

// An event links to its comparison, or else to its commit's log or row.
type event struct {
	reports.HistoryEvent
	Commit        *trend.CommitResult
	Link, LinkURL string
}

func (s pageData) events() (all []event) {
	events := reports.HistoryEvents(s.Trend)
	for _, e := range slices.Backward(events[max(0, len(events)-eventsListed):]) {
		c := s.Commits[e.At]
		switch {
		case e.From != "":
			all = append(all, event{e, c, "Compare", s.ComparisonURL(e.From, c.Commit)})
		case e.IsLog:
			all = append(all, event{e, c, "Log", s.logURL(e.At)})
		default:
			all = append(all, event{e, c, "Commit", s.rowURL(e.At)})
		}
	}
	return all
}

type commitsBody struct {
	pageData
	Rows                []*trend.CommitResult // the newest first
	Events, OlderEvents []event
	Filters             []page.Link
	Newer, Older, Range string
	Graphs              *graphs
}

func (s pageData) writeCommits(w io.Writer) error {
	body := commitsBody{pageData: s}
	listed := s.Commits
	if s.here.interesting {
		listed = s.OnlyInteresting().Commits
	}
	if pages := pageCount(len(listed)); s.here.number >= pages {
		return history.NotStored(fmt.Sprintf("there is no such page of commits; the last is %d", pages))
	}
	end := len(listed) - s.here.number*commitsPerPage
	first := max(0, end-commitsPerPage)
	body.Rows = slices.Clone(listed[first:end])
	slices.Reverse(body.Rows)
	body.Range = fmt.Sprintf("%d to %d of %d", len(listed)-end+1, len(listed)-first, len(listed))
	if s.here.number > 0 {
		body.Newer = s.router.url(pageID{interesting: s.here.interesting, number: s.here.number - 1})
	} else {
		events := s.events()
		open := min(len(events), eventsOpen)
		body.Events, body.OlderEvents = events[:open], events[open:]
	}
	if first > 0 {
		body.Older = s.router.url(pageID{interesting: s.here.interesting, number: s.here.number + 1})
	}
	body.Filters = []page.Link{
		{Text: "All", URL: s.router.url(pageID{}), Current: !s.here.interesting},
		{Text: "Interesting", URL: s.router.url(pageID{interesting: true}), Current: s.here.interesting},
	}
	if s.here.interesting {
		first, end = max(0, len(s.Commits)-commitsPerPage), len(s.Commits)
	}
	g := s.view.newGraphs(first, end)
	g.addGeomean(s.view)
	if len(g.Graphs[0].Lines) > 0 {
		body.Graphs = g
	}
	return writePage(w, "History of "+s.Branch, links(s.router, commitsPage), "commits.html", body)
}

func (b commitsBody) Latest() *trend.CommitResult { return b.Commits[len(b.Commits)-1] }

// Columns counts the commit, its subject, its date and the pipelines.
func (b commitsBody) Columns() int { return 3 + len(b.Pipelines) }

// Baseline returns the commit that c is compared with, or "" if there is none.
func (commitsBody) Baseline(c *trend.CommitResult) string {
	for _, step := range c.Pipelines {
		if step.From != nil {
			return *step.From
		}
	}
	return ""
}

// A buildLog is cut around the line at which it opens: its first error, or else its last line.
type buildLog struct {
	Before, Line, After string
	IsError             bool
}

func (commitsBody) Log(c *trend.CommitResult) buildLog {
	if before, line, after := measure.CutBuildError(c.Log); line != "" {
		return buildLog{before, line, after, true}
	}
	last := strings.LastIndex(c.Log, "\n") + 1
	return buildLog{Before: c.Log[:last], Line: c.Log[last:]}
}
