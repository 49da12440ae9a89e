package web

import (
	"encoding/json"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tracker/analysis/compare"
	"tracker/analysis/trend"
	"tracker/bench/history"
	"tracker/measure"
	"tracker/pipeline/toolchain/llvmtest"
	"tracker/store"
)

// short fills two pages of commits.
var short = story{commits: 260, pipelines: 2, benchmarks: 3, files: 6, passes: 20, functions: 40}

func (s story) folder(t *testing.T) string {
	t.Parallel()
	dir := t.TempDir()
	s.generate(t, dir)
	return dir
}

func archiveOf(t testing.TB, dir string) *Viewer {
	data := must(store.OpenReadOnly(dir))
	t.Cleanup(func() { data.Close() })
	return &Viewer{Data: data}
}

func serve(t testing.TB, dir string) (home string) {
	archive, listener, ended := archiveOf(t, dir), must(net.Listen("tcp", "127.0.0.1:0")), make(chan error)
	go func() { ended <- archive.Serve(t.Context(), listener) }()
	t.Cleanup(func() { llvmtest.Must(t, <-ended) })
	return "http://" + listener.Addr().String()
}

func send(t *testing.T, request *http.Request, status int) string {
	t.Helper()
	response := must(http.DefaultClient.Do(request))
	defer response.Body.Close()
	body := string(must(io.ReadAll(response.Body)))
	if response.StatusCode != status {
		t.Errorf("%s %s gives %s, want %d: %.300s", request.Method, request.URL, response.Status, status, body)
	}
	return body
}

func get(t *testing.T, url string, status int) string {
	t.Helper()
	return send(t, must(http.NewRequest("GET", url, nil)), status)
}

func getJSON[Answer any](t *testing.T, url string) (answer Answer) {
	t.Helper()
	llvmtest.Must(t, json.Unmarshal([]byte(get(t, url, http.StatusOK)), &answer))
	return answer
}

func TestAPIAgreesWithItself(t *testing.T) {
	home := serve(t, short.folder(t))
	history := getJSON[trend.Trend](t, home+"/api/history")
	slow := history.Commits[short.slow()]
	if len(history.Commits) != short.commits || !slow.ChangePoint || slow.Subject != markup || history.Commits[short.broken()].Status != compare.BuildFailed || len(history.Drifts) != short.pipelines {
		t.Errorf("%d commits, the drifts %+v, and the slow one is %+v", len(history.Commits), history.Drifts, slow)
	}
	if few := getJSON[trend.Trend](t, home+"/api/history?interesting").Commits; len(few) > 6 || !slices.ContainsFunc(few, func(c *trend.CommitResult) bool { return c.Name == "slow" }) {
		t.Errorf("%d commits are interesting", len(few))
	}
	step, c := slow.Pipelines[1], getJSON[compare.Comparison](t, home+"/api/compare?to=slow")
	p := c.Pipelines[1]
	if gap := *p.GeomeanPercent - *step.GeomeanPercent; c.Verdict != compare.Regression || *c.From.Commit != *step.From || *p.GeomeanTo != *step.Geomean || gap*gap > 1e-12 {
		t.Errorf("the comparison is %s by %v, and the history's step %v", c.Verdict, *p.GeomeanPercent, *step.GeomeanPercent)
	}
	if p.Noise.History != measure.NoiseSteps || p.Cause.Pass.Name != "Pass1" {
		t.Errorf("the noise is from %+v, and the cause %+v", p.Noise, p.Cause)
	}
	if g := getJSON[graphs](t, home+"/api/graphs"); len(g.Graphs) != 1+short.benchmarks || *g.Graphs[1].Lines[1].Values[short.slow()] != *p.Benchmarks[0].To || g.Graphs[0].Lines[0].Values[short.broken()] != nil {
		t.Errorf("the graphs differ from the comparison")
	}
	g := getJSON[graphs](t, home+"/api/passes?pipeline=O1")
	if len(g.Graphs) != short.passes || g.Graphs[0].Name != "Pass1" || g.Graphs[0].Lines[0].Pipeline != 1 {
		t.Errorf("the first of %d passes is %s", len(g.Graphs), g.Graphs[0].Name)
	}
	if moved, other := g.Graphs[0].Lines[0].ChangePoints, g.Graphs[1].Lines[0].ChangePoints; !slices.Equal(moved, []int{short.slow()}) || len(other) > 0 {
		t.Errorf("the pass that moved has the change points %v, and another %v", moved, other)
	}
}

func TestAddresses(t *testing.T) {
	home := serve(t, short.folder(t))
	pair := "from=" + hashOf(3) + "&to=" + hashOf(short.slow())[:8]
	for _, c := range []struct {
		path   string
		status int
		text   string
	}{
		{"/compare.php?" + pair + "&stat=instructions:u", 200, "Regression"},
		{"/compare?" + pair + "&stat=size-file", 200, "KiB"},
		{"/?page=2&stat=size-file", 200, "KiB"},
		{"/?branch=slow", 200, "slow has"},
		{"/compare?" + pair + "&stat=cycles", 404, "cycles was not measured"},
		{"/compare?" + pair + "&stat=wall-time", 404, "wall-time was not measured"},
		{"/compare?" + pair + "&stat=speed", 400, "unknown stat"},
		{"/compare?" + pair + "&pipeline=Oz", 404, "were not measured with the same"},
		{"/compare?to=" + hashOf(short.broken()), 404, "since the build failed"},
		{"/compare?from=slow", 400, "name the new commit"},
		{"/compare?to=%3Cb%3E%25", 404, "&lt;b&gt;%"},
		{"/compare?to=" + hashOf(0), 404, "no commit before"},
		{"/api/compare?to=" + hashOf(short.broken()), 404, `{"error":`},
		{"/?branch=other", 404, "main"},
		{"/?page=0", 400, "give a number"},
		{"/?page=3", 404, "the last is 2"},
		{"/passes?pipeline=Oz", 404, "Oz"},
		{"/tracker.db", 404, "no page"},
	} {
		if body := get(t, home+c.path, c.status); !strings.Contains(body, c.text) || strings.Contains(body, "<img") {
			t.Errorf("%s lacks %q, or holds markup", c.path, c.text)
		}
	}
	send(t, must(http.NewRequest("POST", home, nil)), http.StatusMethodNotAllowed)
	for host, status := range map[string]int{"localhost:1": 200, "[::1]": 200, "example.com": 403, "127.0.0.1.example.com": 403} {
		request := must(http.NewRequest("GET", home+"/api/history", nil))
		request.Host = host
		send(t, request, status)
	}
}

func TestServerOnlyReadsAndSeesWhatARunAdds(t *testing.T) {
	dir := short.folder(t)
	home, branch := serve(t, dir), []store.Branch{{Name: "main", Tip: hashOf(9)}}
	if err := archiveOf(t, dir).Data.SaveBranches(branch); err == nil {
		t.Error("a read-only store wrote")
	}
	get(t, home, http.StatusOK)
	run := must(store.Open(dir))
	defer run.Close()
	llvmtest.Must(t, run.SaveBranches(branch))
	if history := getJSON[trend.Trend](t, home+"/api/history"); len(history.Commits) != 10 {
		t.Errorf("main has %d commits after it moved to the tenth", len(history.Commits))
	}
}

func TestSiteReplacesOnlyItsOwnPages(t *testing.T) {
	archive, site := archiveOf(t, story{20, 1, 1, 1, 2, 2}.folder(t)), t.TempDir()
	write := func(branch string) error {
		return archive.WriteSite(t.Context(), site, history.Query{Branch: branch, Metric: measure.Instructions})
	}
	own := llvmtest.Write(t, site, "index.html", "mine")
	if err := write("main"); err == nil || string(must(os.ReadFile(own))) != "mine" {
		t.Fatalf("writing over someone's page gives %v", err)
	}
	llvmtest.Must(t, os.Remove(own))
	llvmtest.Must(t, write("main"))
	llvmtest.Write(t, site, "notes.html", "mine")
	llvmtest.Must(t, write(hashOf(2)))
	if pages := must(filepath.Glob(site + "/*.html")); len(pages) != 8 || !slices.Contains(pages, site+"/notes.html") {
		t.Errorf("want five pages, two comparisons and the notes, got %q", pages)
	}
}
