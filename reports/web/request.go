package web

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"tracker/analysis/compare"
	"tracker/analysis/trend"
	"tracker/bench/history"
	"tracker/measure"
	"tracker/reports"
	"tracker/store"
)

type request struct {
	*Archive
	path    string // without /api
	isAPI   bool
	values  url.Values
	started time.Time
	stat    measure.Metric
	view    *view // once it is loaded
}

func newRequest(a *Archive, r *http.Request) *request {
	path, isAPI := strings.CutPrefix(r.URL.Path[1:], "api/")
	return &request{Archive: a, path: path, isAPI: isAPI, values: r.URL.Query(), started: time.Now()}
}

// A mistake is the error for a request that makes no sense.
type mistake struct{ error }

// A refusal is what the API answers in place of a result.
type refusal struct {
	Error string `json:"error"`
}

func (r *request) answer(header http.Header, write func(*request, io.Writer) error) (status int, content []byte) {
	header.Set("Content-Type", "text/html; charset=utf-8")
	if r.isAPI {
		header.Set("Content-Type", "application/json")
	}
	header.Set("Content-Security-Policy", "frame-ancestors 'none'")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cache-Control", "no-cache")

	var (
		body bytes.Buffer
		err  error
	)
	if r.stat, err = measure.MetricNamed(cmp.Or(r.values.Get("stat"), measure.Instructions.Name)); err != nil {
		err = mistake{err}
	} else if err = write(r, &body); err == nil {
		return http.StatusOK, body.Bytes()
	}
	status = http.StatusInternalServerError
	if errors.As(err, new(history.NotStored)) {
		status = http.StatusNotFound
	} else if errors.As(err, new(mistake)) || errors.As(err, new(*store.Ambiguous)) {
		status = http.StatusBadRequest
	}
	// Neither of these can fail.
	if body.Reset(); r.isAPI {
		_ = json.NewEncoder(&body).Encode(refusal{err.Error()})
	} else {
		_ = writePage(&body, http.StatusText(status), links(served{new(request)}, comparePage), "problem.html", struct{ Title, Message string }{http.StatusText(status), err.Error()})
	}
	return status, body.Bytes()
}

func (r *request) load() (err error) {
	r.view, err = r.Archive.view(history.Query{Branch: r.values.Get("branch"), Metric: r.stat, Corpus: r.values.Get("corpus")})
	return err
}

func (r *request) trend() (*trend.Trend, error) {
	if err := r.load(); err != nil {
		return nil, err
	}
	return r.withCauses(r.view.Trend, r.started.Add(causeTime))
}

func (r *request) interesting() bool {
	return r.values.Has("interesting") && !slices.Contains([]string{"0", "false"}, r.values.Get("interesting"))
}

func (r *request) commits(w io.Writer) error {
	number, err := strconv.Atoi(cmp.Or(r.values.Get("page"), "1"))
	if err != nil || number < 1 {
		return mistake{fmt.Errorf("page is %q; give a number from 1", r.values.Get("page"))}
	}
	t, err := r.trend()
	if err != nil {
		return err
	}
	return newSheet(r.view, t, served{r}, place{interesting: r.interesting(), number: number - 1}).writeCommits(w)
}

func (r *request) historyJSON(w io.Writer) error {
	t, err := r.trend()
	if err != nil {
		return err
	}
	if r.interesting() {
		t = t.OnlyInteresting()
	}
	return json.NewEncoder(w).Encode(t)
}

func (r *request) graphs(w io.Writer) error {
	if err := r.load(); err != nil {
		return err
	}
	here := place{kind: kind(r.path)}
	if name := r.values.Get("pipeline"); name != "" {
		if here.pipeline = slices.IndexFunc(r.view.Pipelines, func(p trend.Pipeline) bool { return p.Name == name }); here.pipeline < 0 {
			return history.NotStored(fmt.Sprintf("no commit of %s was measured under the pipeline %q", r.view.Branch, name))
		}
	}
	g, err := r.graphsAt(r.view, here, r.values["name"])
	if err != nil {
		return err
	}
	if r.isAPI {
		return json.NewEncoder(w).Encode(g)
	}
	return newSheet(r.view, r.view.Trend, served{r}, here).writeGraphs(w, g)
}

func (r *request) comparison(w io.Writer) error {
	from, to := strings.TrimSpace(r.values.Get("from")), strings.TrimSpace(r.values.Get("to"))
	if to == "" {
		return mistake{errors.New("name the new commit, as in compare?from=HASH&to=HASH; without from, it is compared with the measured commit before it")}
	}
	c, err := r.compare(from, to, history.Query{Metric: r.stat, Pipelines: r.values["pipeline"], Corpus: r.values.Get("corpus")})
	if err != nil {
		return err
	}
	if r.isAPI {
		return reports.JSON.Write(w, c)
	}
	return writeComparison(w, c, served{r}, func(stat string) string { return r.statURL(c, stat) })
}

func (r *request) statURL(c *compare.Comparison, stat string) string {
	values := maps.Clone(r.values)
	values["from"], values["to"], values["stat"] = []string{*c.From.Commit}, []string{*c.To.Commit}, []string{stat}
	return string(comparePage) + "?" + values.Encode()
}
