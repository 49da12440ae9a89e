package web

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"os"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"

	"tracker/analysis/trend"
	"tracker/bench/history"
	"tracker/measure"
	"tracker/reports"
)

const (
	// concurrentRequests bounds the memory that requests take.
	concurrentRequests = 2
	// causeTime is how long a request may spend finding the causes of change points.
	causeTime      = 100 * time.Millisecond
	requestTimeout = time.Minute
	// memoryLimit makes the garbage collector run before the heap has doubled.
	memoryLimit = 220 << 20
)

// Serve serves the pages and the JSON API until ctx ends. On a loopback address it accepts only
// local host names, so that a web site cannot read the history by DNS rebinding.
func (a *Viewer) Serve(ctx context.Context, listener net.Listener) error {
	if os.Getenv("GOMEMLIMIT") == "" {
		defer debug.SetMemoryLimit(debug.SetMemoryLimit(memoryLimit))
	}
	handler := a.handler()
	if address, ok := listener.Addr().(*net.TCPAddr); ok && address.IP.IsLoopback() {
		handler = localOnly(handler)
	}
	server := &http.Server{
		Handler: handler, MaxHeaderBytes: 64 << 10,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       requestTimeout, WriteTimeout: requestTimeout, IdleTimeout: requestTimeout,
	}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func localOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host := (&url.URL{Host: r.Host}).Hostname()
		if !strings.EqualFold(host, "localhost") && !net.ParseIP(host).IsLoopback() {
			http.Error(w, "This server answers only to localhost. "+
				"Have a proxy send that as the Host, or give tracker serve another --address.", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func (a *Viewer) handler() http.Handler {
	mux := http.NewServeMux()
	semaphore := make(chan struct{}, concurrentRequests)
	for pattern, write := range map[string]func(*request, io.Writer) error{
		"/{$}": (*request).commits, "/api/history": (*request).historyJSON,
		"/graphs": (*request).graphs, "/api/graphs": (*request).graphs,
		"/passes": (*request).graphs, "/api/passes": (*request).graphs,
		"/compare": (*request).comparison, "/api/compare": (*request).comparison,
		"/": func(r *request, _ io.Writer) error { return history.NotStored("there is no page at this address") },
	} {
		mux.HandleFunc("GET "+pattern, func(w http.ResponseWriter, r *http.Request) {
			select {
			case semaphore <- struct{}{}:
			case <-r.Context().Done():
				return
			}
			// Release the semaphore before sending the response, so that a slow client blocks no one.
			status, body := func() (int, []byte) {
				defer func() { <-semaphore }()
				return newRequest(a, r).respond(w.Header(), write)
			}()
			w.WriteHeader(status)
			w.Write(body)
		})
	}
	// Accept the URLs of llvm-compile-time-tracker.
	redirects := map[string]string{"/compare.php": "compare", "/graphs.php": "graphs", "/index.php": "./"}
	for old, current := range redirects {
		mux.HandleFunc("GET "+old, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Location", current+"?"+r.URL.Query().Encode())
			w.WriteHeader(http.StatusFound)
		})
	}
	return mux
}

type request struct {
	*Viewer
	path    string // without /api
	isAPI   bool
	values  url.Values
	started time.Time
	metric  measure.Metric
	view    *view // once it is loaded
}

func newRequest(a *Viewer, r *http.Request) *request {
	path, isAPI := strings.CutPrefix(r.URL.Path[1:], "api/")
	return &request{Viewer: a, path: path, isAPI: isAPI, values: r.URL.Query(), started: time.Now()}
}

func (r *request) respond(header http.Header, write func(*request, io.Writer) error) (status int, content []byte) {
	header.Set("Content-Type", "text/html; charset=utf-8")
	if r.isAPI {
		header.Set("Content-Type", "application/json")
	}
	header.Set("Content-Security-Policy", "frame-ancestors 'none'")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cache-Control", "no-cache")

	var body bytes.Buffer
	var err error
	r.metric, err = measure.MetricNamed(cmp.Or(r.values.Get("stat"), measure.Instructions.Name))
	if err != nil {
		err = badRequest{err}
	} else {
		err = write(r, &body)
	}
	if err == nil {
		return http.StatusOK, body.Bytes()
	}
	body.Reset()
	r.writeProblem(&body, err)
	return statusOf(err), body.Bytes()
}

func (r *request) load() (err error) {
	r.view, err = r.Viewer.view(history.Query{
		Branch: r.values.Get("branch"), Metric: r.metric, Corpus: r.values.Get("corpus"),
	})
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
		return badRequest{fmt.Errorf("page is %q; give a number from 1", r.values.Get("page"))}
	}
	t, err := r.trend()
	if err != nil {
		return err
	}
	here := pageID{interesting: r.interesting(), number: number - 1}
	return newPageData(r.view, t, serverRouter{r}, here).writeCommits(w)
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
	here := pageID{kind: kind(r.path)}
	if name := r.values.Get("pipeline"); name != "" {
		here.pipeline = slices.IndexFunc(r.view.Pipelines, func(p trend.Pipeline) bool { return p.Name == name })
		if here.pipeline < 0 {
			return history.NotStored(
				fmt.Sprintf("no commit of %s was measured under the pipeline %q", r.view.Branch, name))
		}
	}
	g, err := r.graphsAt(r.view, here, r.values["name"])
	if err != nil {
		return err
	}
	if r.isAPI {
		return json.NewEncoder(w).Encode(g)
	}
	return newPageData(r.view, r.view.Trend, serverRouter{r}, here).writeGraphs(w, g)
}

func (r *request) comparison(w io.Writer) error {
	from, to := strings.TrimSpace(r.values.Get("from")), strings.TrimSpace(r.values.Get("to"))
	if to == "" {
		return badRequest{errors.New("name the new commit; " +
			"without an old one, it is compared with the measured commit before it")}
	}
	query := history.Query{Metric: r.metric, Pipelines: r.values["pipeline"], Corpus: r.values.Get("corpus")}
	c, err := r.compare(from, to, query)
	if err != nil {
		return err
	}
	if r.isAPI {
		return reports.JSON.Write(w, c)
	}
	return writeComparison(w, c, serverRouter{r}, func(metric string) string {
		values := maps.Clone(r.values)
		values.Set("from", *c.From.Commit)
		values.Set("to", *c.To.Commit)
		values.Set("stat", metric)
		return string(comparePage) + "?" + values.Encode()
	})
}
