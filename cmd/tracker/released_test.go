package main

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"tracker/pipeline/toolchain/llvmtest"
)

// The released tracker made this data folder and its reports, by make.sh there. It has a frozen
// corpus, two snapshots, and a history with a failed build, a regression and a break. People
// have such folders, so -update leaves these files alone.
const releasedDir = "testdata/released/"

const compareSnapshots = "compare before after --corpus=tiny --passes=dse --passes=sroa"

// newReleasedUser has that folder, and no git, compiler or LLVM.
func newReleasedUser(t *testing.T) *user {
	u := newUser(t)
	u.env = []string{"PATH=" + t.TempDir(), "TZ=UTC"}
	llvmtest.Run(t, "", "tar", "--extract", "--no-same-owner", "--file", releasedDir+"data.tar.gz", "-C", u.dir)
	return u
}

// serve starts a server, and returns a function that gets a path from it.
func (u *user) serve() func(path string) string {
	server := u.spawn("server", u.unprivileged("serve", "--address=127.0.0.1:0"))
	llvmtest.Await(u.t, "the server's address", func() bool {
		select {
		case <-server.ended:
			u.t.Fatal("the server ended")
		default:
		}
		return strings.HasSuffix(u.read("server.out"), "\n")
	})
	address := regexp.MustCompile(`http://\S+`).FindString(u.read("server.out"))
	return func(path string) string {
		response, err := http.Get(address + path)
		llvmtest.Must(u.t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		llvmtest.Must(u.t, err)
		return string(body)
	}
}

// inEachReleasedFolder gives check a folder that no other command has touched.
func inEachReleasedFolder(t *testing.T, name string, check func(*user)) {
	t.Run(name+"/writable", func(t *testing.T) { check(newReleasedUser(t)) })
	t.Run(name+"/read-only", func(t *testing.T) {
		u := newReleasedUser(t)
		llvmtest.Run(t, "", "chmod", "-R", "a-w", u.data())
		defer llvmtest.Run(t, "", "chmod", "-R", "u+w", u.data())
		check(u)
	})
}

func TestAReleasedFolderGivesTheReleasedReports(t *testing.T) {
	t.Parallel()
	for report, command := range map[string]string{
		"history.txt":     "history",
		"history.json":    "history --format=json",
		"compare.txt":     compareSnapshots + " --verbose",
		"compare.json":    compareSnapshots + " --format=json",
		"compare.md":      compareSnapshots + " --format=markdown",
		"compare.csv":     compareSnapshots + " --format=csv",
		"corpus-list.txt": "corpus list",
		"snapshot.txt":    "snapshot",
	} {
		inEachReleasedFolder(t, report, func(u *user) {
			var stderr strings.Builder
			cmd := u.unprivileged(strings.Fields(command)...)
			cmd.Stderr = &stderr
			stdout, err := cmd.Output()
			if err != nil {
				u.t.Fatalf("tracker %s: %v\n%s", command, err, &stderr)
			}
			matchesReleased(u.t, report, string(stdout))
		})
	}
	inEachReleasedFolder(t, "serve", func(u *user) {
		get := u.serve()
		// On a busy machine a request runs out of time for causes, and leaves them to the next.
		llvmtest.Await(u.t, "the causes", func() bool { return !strings.Contains(get("api/history"), `"cause":null`) })
		matchesReleased(u.t, "api-history.json", get("api/history"))
		matchesReleased(u.t, "api-graphs.json", get("api/graphs"))
		matchesReleased(u.t, "api-passes.json", get("api/passes"))
		matchesReleased(u.t, "api-compare.json", get("api/compare?from=base&to=slow"))
	})
}

var (
	// The wording of a report is free to change, and CSV has gained two columns.
	netFields  = regexp.MustCompile(`(?m)^(.*),([-\d.]*,[\d.]*|net_percent,net_noise_percent)$`)
	signedZero = regexp.MustCompile(`[-+](0\.0+%)`)
	// A change of a thousand percent or more is now given as a factor.
	figure = regexp.MustCompile(`[-+± ]\d{1,3}\.\d+[%kM]`)
)

func matchesReleased(t *testing.T, report, got string) {
	t.Helper()
	want, err := os.ReadFile(releasedDir + "reports/" + report)
	llvmtest.Must(t, err)
	if report == "compare.txt" || report == "compare.md" {
		for _, released := range figure.FindAllString(string(want), -1) {
			contains(t, got, released)
		}
		return
	}
	if report == "history.txt" { // whose caption is reworded, and whose events now come first
		_, rest, _ := strings.Cut(signedZero.ReplaceAllString(string(want), " $1"), "\n")
		for line := range strings.Lines(rest) {
			contains(t, got, strings.TrimRight(line, ".\n"))
		}
		return
	}
	if !strings.HasSuffix(report, ".json") {
		if strings.HasSuffix(report, ".csv") {
			got = netFields.ReplaceAllString(got, "$1")
		}
		if got != string(want) {
			t.Errorf("%s differs:\n%s", report, udiff.Unified("released", "now", string(want), got))
		}
		return
	}
	released, now := decodeJSON(t, string(want)), decodeJSON(t, got)
	if report == "api-passes.json" { // whose order is no part of the API
		sortGraphs(released)
		sortGraphs(now)
	}
	if lost := lostValues("", released, now); len(lost) > 0 {
		t.Errorf("%s differs in %d places:\n%s", report, len(lost), strings.Join(lost[:min(len(lost), 20)], "\n"))
	}
}

func sortGraphs(page any) {
	name := func(graph any) string { return graph.(map[string]any)["name"].(string) }
	slices.SortFunc(page.(map[string]any)["graphs"].([]any), func(a, b any) int { return strings.Compare(name(a), name(b)) })
}

func decodeJSON(t *testing.T, text string) (value any) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return value
}

// lostValues lists what of want is absent from got, or differs there. got may have more keys.
func lostValues(path string, want, got any) (lost []string) {
	if jsonType(got) != jsonType(want) {
		return []string{fmt.Sprintf("%s has the type %s, and had %s", path, jsonType(got), jsonType(want))}
	}
	switch want := want.(type) {
	case map[string]any:
		for key, value := range want {
			if now, present := got.(map[string]any)[key]; present {
				lost = append(lost, lostValues(path+"."+key, value, now)...)
			} else {
				lost = append(lost, path+"."+key+" is gone")
			}
		}
		return lost
	case []any:
		got := got.([]any)
		if len(got) != len(want) {
			return []string{fmt.Sprintf("%s has %d elements, and had %d", path, len(got), len(want))}
		}
		for i := range want {
			lost = append(lost, lostValues(fmt.Sprintf("%s[%d]", path, i), want[i], got[i])...)
		}
		return lost
	case float64:
		// The last bits of math.Exp depend on whether the CPU has fused multiply-add.
		if math.Abs(got.(float64)-want) < 1e-9 {
			return nil
		}
	}
	if got != want {
		return []string{fmt.Sprintf("%s is %v, and was %v", path, got, want)}
	}
	return nil
}
