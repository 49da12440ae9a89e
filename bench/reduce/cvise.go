package reduce

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"tracker/measure"
)

func findCVise(named string) (string, error) {
	name := named
	if name == "" {
		name = "cvise"
	}
	path, err := exec.LookPath(name)
	switch {
	case err == nil:
		return filepath.Abs(path)
	case named != "":
		return "", fmt.Errorf("there is no program %s; --cvise takes a name or a path", named)
	}
	return "", errors.New("C-Vise cuts every file but IR, and there is no cvise on the PATH; " +
		"install it (apt-get install cvise), or name it with --cvise")
}

// A cvisePass is an entry of C-Vise's pass group file.
type cvisePass struct {
	Pass string `json:"pass"`
	Arg  string `json:"arg,omitempty"`
}

// The coarse passes, in groups that stall together. "lines" removes runs of
// what is nested as deeply as its argument says: at 0, whole declarations.
var (
	sourcePasses = [][]cvisePass{
		{{Pass: "comments"}, {Pass: "line_markers"}},
		{{Pass: "lines", Arg: "0"}},
		{{Pass: "clangbinarysearch", Arg: "replace-function-def-with-decl"}},
		{{Pass: "clangbinarysearch", Arg: "remove-unused-function"}},
		{{Pass: "includes"}},
		{{Pass: "lines", Arg: "1"}},
		{{Pass: "lines", Arg: "2"}},
		{{Pass: "lines", Arg: "3"}},
	}
	// In other languages a line may end a statement, so lines also go as they are written.
	textPasses = [][]cvisePass{
		{{Pass: "lines", Arg: "0"}},
		{{Pass: "lines", Arg: "None"}},
	}
)

const (
	// Parallel tests share the native runs, but wait for each other to be counted.
	maxParallelTests = 8
	// The tracker limits each run of a tool, but a test may also wait for its turn.
	cviseTimeout = 24 * time.Hour
)

var olderStandard = regexp.MustCompile(`-std=(?:c|gnu)\+\+(98|11|14|17)\b`)

// cvise runs some of C-Vise's passes, or else all.
func (r *reduction) cvise(passes ...cvisePass) reducer {
	// Left to itself, C-Vise parses the input in every standard before each pass.
	standard := "20"
	if match := olderStandard.FindStringSubmatch(strings.Join(r.form.plans[0].Args, " ")); match != nil {
		standard = match[1]
	}
	args := []string{
		"--tidy", "--skip-key-off", "--clang-delta-std=c++" + standard,
		fmt.Sprint("--n=", min(r.sides.jobs, maxParallelTests)), fmt.Sprint("--timeout=", cviseTimeout.Seconds()),
	}
	if r.form.language != Source {
		args = append(args, "--not-c")
	}
	if !utf8.ValidString(r.result.After.Text) {
		args = append(args, "--to-utf8")
	}
	files := map[string]string{}
	if len(passes) > 0 {
		group, _ := json.Marshal(map[string][]cvisePass{"first": passes, "main": {}, "last": {}}) // cannot fail
		files["passes.json"] = string(group)
		args = append(args, "--pass-group-file=passes.json")
	}
	return reducer{
		program: r.result.CVise, input: "input" + filepath.Ext(r.form.path), files: files,
		args: func(dir string) []string { return append(args, filepath.Join(dir, testScript)) },
	}
}

// shrinkText cuts a source while it still has its includes, since most of them go with the code that needs
// them. Only those that remain are expanded.
func (r *reduction) shrinkText(ctx context.Context) error {
	if err := r.cutTextCoarsely(ctx); err != nil {
		return err
	}
	if expanded, err := r.makeStandalone(ctx); err != nil {
		return err
	} else if expanded {
		if err := r.cutTextCoarsely(ctx); err != nil {
			return err
		}
	}
	return r.cutFinely(ctx, r.cvise(), CViseGaveUp)
}

func (r *reduction) cutTextCoarsely(ctx context.Context) error {
	groups := textPasses
	if r.form.language == Source {
		groups = sourcePasses
	}
	var passes []reducer
	for _, group := range groups {
		passes = append(passes, r.cvise(group...))
	}
	// A count is slow while the headers are there, so every pass makes its large cuts before any small ones.
	if err := r.cutCoarsely(ctx, hasty, passes...); err != nil {
		return err
	}
	return r.cutCoarsely(ctx, steady, passes...)
}

// format lays out the reduced source, since C-Vise's passes put whole functions on one line.
func (r *reduction) format(ctx context.Context) error {
	if r.form.language != Source || r.result.After.Text == r.result.Before.Text {
		return nil
	}
	limited, cancel := context.WithTimeout(ctx, time.Minute+2*r.test.timeout)
	defer cancel()
	// Any layout that keeps the regression will do, even one that was judged before, or that adds comments.
	r.result.After.size = math.MaxInt64
	r.verdicts = map[string]bool{measure.Hash(r.result.After.Text): true}
	err := r.cvise(cvisePass{Pass: "indent", Arg: "final"}).run(limited, r.data, r.result.After.Text, r.judge)
	if limited.Err() != nil || errors.As(err, new(*reducerFailure)) {
		return nil
	}
	return err
}
