// Package reduce shrinks an input while it keeps showing a regression.
// llvm-reduce proposes the cuts, and the running tracker judges each.
package reduce

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"tracker/bench"
	"tracker/bench/config"
	"tracker/corpus"
	"tracker/measure"
	"tracker/pipeline"
	"tracker/pipeline/ir"
	"tracker/store"
)

// A Request says how to reduce. Its bench.Request has the sides and the corpus.
type Request struct {
	bench.Request
	Ratio      float64 // to keep; 0 to follow the input's own
	Extra      int64   // instructions that the new side must keep costing more
	TimeLimit  time.Duration
	LLVMReduce string // empty to find one
	Output     string // the file that always holds the best result so far

	Render   func(*Result) []byte // gives the content of Output
	Improved func(*Result)        // is called for the input, and for each smaller one that keeps the regression
	Warn     func(message string)
}

// Check finds, before any work, options that cannot serve to reduce an input.
func (r Request) Check(input string) error {
	inputInfo, _ := os.Stat(input)
	outputInfo, _ := os.Stat(r.Output)
	switch {
	case r.TimeLimit <= 0:
		return fmt.Errorf("--time-limit is %v; give a time above zero, such as 10m", r.TimeLimit)
	case r.Ratio != 0 && !(r.Ratio > 1) || math.IsInf(r.Ratio, 0):
		return fmt.Errorf("--ratio is %v; give a number above 1, such as 1.5 for 50%% slower", r.Ratio)
	case r.Extra < 0:
		return fmt.Errorf("--extra is %d; give 0 or more", r.Extra)
	case !strings.EqualFold(filepath.Ext(r.Output), ".ll"):
		return fmt.Errorf("--output is %q; the result is IR as text, so give a name that ends in .ll", r.Output)
	case os.SameFile(inputInfo, outputInfo):
		return fmt.Errorf("the result would replace its input, %s; name another file with --output", input)
	}
	return nil
}

// A Result is the smallest input so far.
type Result struct {
	Goal       Goal      `json:"goal"`
	Before     Candidate `json:"before"`
	After      Candidate `json:"after"`
	Tries      int       `json:"tries"`
	Stopped    Stop      `json:"stopped"`
	LLVMReduce string    `json:"llvm_reduce"`
	Warnings   []string  `json:"warnings"`

	Output  string `json:"output"`
	Command string `json:"command"`
}

// A Stop says why a reduction ended.
type Stop string

const (
	Finished    Stop = "finished"
	OutOfTime   Stop = "time-limit"
	Interrupted Stop = "interrupted"
	GaveUp      Stop = "llvm-reduce-failed"
)

// A Candidate is a module, and its outcome on each side.
type Candidate struct {
	Text           string `json:"-"`
	Functions      int    `json:"functions"` // that it defines
	IRInstructions int64  `json:"ir_instructions"`

	FromStatus measure.Status `json:"from_status"`
	ToStatus   measure.Status `json:"to_status"`
	// From and To are net of start-up.
	From  *int64   `json:"from"`
	To    *int64   `json:"to"`
	Ratio *float64 `json:"ratio"`

	messages [2]string
	wall     time.Duration // of the slower side that finished
}

func newCandidate(text string) (Candidate, error) {
	summary, err := ir.ReadText(strings.NewReader(text))
	return Candidate{
		Text: text, Functions: strings.Count("\n"+text, "\ndefine "), IRInstructions: summary.IRInstructions,
	}, err
}

// A reduction is the work on one request.
type reduction struct {
	Request
	file   corpus.File
	data   *store.Store
	sides  *sides
	test   *test
	result Result
	// verdicts are by a candidate's hash. llvm-reduce offers many modules
	// twice, and exits if its current module is ever rejected.
	verdicts map[string]bool
}

// Run reduces the file of the corpus that path names. Once the file has shown a regression, the
// end of ctx is no error: like the time limit, it gives the best result so far. Run changes s.
func Run(ctx context.Context, b *bench.Bench, s *config.Settings, request Request, path string) (*Result, error) {
	r := &reduction{Request: request, data: b.Data, verdicts: map[string]bool{}}
	err := r.selectInput(s, path)
	if err != nil {
		return nil, err
	}
	if r.sides, err = openSides(ctx, b, r.Request.Request); err != nil {
		return nil, err
	}
	defer r.sides.close()
	reducers, err := findReducers(r.LLVMReduce, r.sides.sources, r.sides.oldest().Version)
	if err != nil {
		return nil, err
	}
	// The command that reproduces the result takes the result as its corpus.
	s.Corpus = r.Output
	command := s.Command("run", r.sides.sources[0].StableName(), r.sides.sources[1].StableName())
	if err := r.begin(ctx, command); err != nil {
		return nil, err
	}
	limited, cancel := context.WithTimeout(ctx, request.TimeLimit)
	defer cancel()
	err = r.shrink(limited, reducers)
	switch {
	case ctx.Err() != nil:
		r.result.Stopped = Interrupted
		return &r.result, nil
	case limited.Err() != nil:
		r.result.Stopped = OutOfTime
	case err != nil:
		return nil, err
	}
	return &r.result, r.confirmHang(ctx)
}

// selectInput sets the file, and the one pipeline: that which the settings name, or else the file's own.
func (r *reduction) selectInput(s *config.Settings, path string) (err error) {
	i := slices.IndexFunc(r.Corpus.Files, func(f corpus.File) bool { return f.FullName() == path })
	if i < 0 {
		return fmt.Errorf("%s is a link, and llvm-reduce cuts IR; name one of its files", path)
	}
	r.file = r.Corpus.Files[i]
	if len(s.Pipelines)+len(s.Passes) == 0 && r.file.Pipeline != "" {
		s.Pipelines = []string{r.file.Pipeline}
	}
	r.Pipelines, err = pipeline.Select(s.Pipelines, s.Passes, s.Defined)
	switch {
	case err != nil:
		return err
	case len(r.Pipelines) > 1:
		return errors.New("a reduction keeps the regression of one pipeline; choose it with one --pipeline or --passes")
	case r.Pipelines[0].CompilesSources():
		return fmt.Errorf("%s compiles sources, and llvm-reduce cuts IR; "+
			"choose a pipeline of opt or llc, such as O3 or llc-O2", r.Pipelines[0].Name)
	}
	r.Use(r.Pipelines...)
	return nil
}

// begin finds out what regression the file shows.
func (r *reduction) begin(ctx context.Context, command string) error {
	text, err := r.sides.print(ctx, r.file)
	if err != nil {
		return err
	}
	if err := r.sides.countStartup(ctx, text); err != nil {
		return err
	}
	original, err := r.sides.measure(ctx, text, r.sides.maxTimeout)
	if err != nil {
		return err
	}
	if r.test, err = newTest(original, r.Ratio, r.Extra); err != nil {
		return fmt.Errorf("%s has no regression to reduce under %s (the output is not looked at): %w",
			r.file.Name, r.Pipelines[0].Name, err)
	}
	r.result = Result{Goal: r.test.goal, Before: original, After: original, Stopped: Finished, Warnings: []string{},
		Output: r.Output, Command: command}
	r.verdicts[measure.Hash(text)] = true
	if os.Rename(r.Output, r.Output+"~") == nil {
		r.Warn(fmt.Sprintf("%s was there already, and is now %[1]s~.", r.Output))
	}
	return r.save()
}

func (r *reduction) save() error {
	r.Improved(&r.result)
	return os.WriteFile(r.Output, r.Render(&r.result), 0o666)
}

// judge says whether a module keeps the regression.
func (r *reduction) judge(ctx context.Context, text string) (bool, error) {
	key := measure.Hash(text)
	if verdict, known := r.verdicts[key]; known {
		return verdict, nil
	}
	candidate, err := r.sides.measure(ctx, text, r.test.timeout)
	if err != nil {
		return false, err
	}
	r.result.Tries++
	r.verdicts[key] = r.test.accepts(candidate)
	if !r.verdicts[key] || candidate.IRInstructions > r.result.After.IRInstructions {
		return r.verdicts[key], nil
	}
	r.result.After = candidate
	return true, r.save()
}

// confirmHang runs a result that timed out again, with a longer timeout than the candidates had.
func (r *reduction) confirmHang(ctx context.Context) error {
	if r.result.Goal != Timeout || r.result.After.Text == r.result.Before.Text {
		return nil
	}
	again, err := r.sides.measure(ctx, r.result.After.Text, max(bench.QuickTimeout, r.test.timeout))
	if err != nil {
		return err
	}
	r.result.After = again
	if again.ToStatus != measure.Timeout {
		r.result.Warnings = append(r.result.Warnings,
			"Given more time, the reduced input does end: the new side is slow on it, and does not hang.")
	}
	return nil
}
