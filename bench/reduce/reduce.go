// Package reduce shrinks an input while it keeps showing a regression.
// llvm-reduce proposes the cuts, and the running tracker judges each.
package reduce

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"tracker/bench"
	"tracker/corpus"
	"tracker/measure"
	"tracker/pipeline"
	"tracker/pipeline/ir"
	"tracker/store"
)

// A Request says what to reduce. Its bench.Request has the sides and one pipeline.
type Request struct {
	bench.Request
	File       corpus.File
	Ratio      float64 // to keep; 0 to follow the input's own
	Extra      int64   // instructions that the new side must keep costing more
	TimeLimit  time.Duration
	LLVMReduce string // empty to find one

	Output string // the file that always holds the best result so far

	Command  func(from, to string) string // spells the command that reproduces a result
	Render   func(*Result) []byte         // gives the content of Output
	Improved func(*Result)                // is told of the input, and of each smaller one that keeps the regression
	Warn     func(message string)
}

// Select sets the file of the corpus, and the one pipeline: that which is named, or else the file's own.
func (r *Request) Select(path string, names, passes []string, defined map[string]pipeline.Definition) (err error) {
	i := slices.IndexFunc(r.Corpus.Files, func(f corpus.File) bool { return f.FullName() == path })
	if i < 0 {
		return fmt.Errorf("%s is a link, and llvm-reduce cuts IR; name one of its files", path)
	}
	r.File = r.Corpus.Files[i]
	if len(names)+len(passes) == 0 && r.File.Pipeline != "" {
		names = []string{r.File.Pipeline}
	}
	r.Pipelines, err = pipeline.Select(names, passes, defined)
	switch {
	case err != nil:
		return err
	case len(r.Pipelines) > 1:
		return errors.New("a reduction keeps the regression of one pipeline; choose it with one --pipeline or --passes")
	case r.Pipelines[0].CompilesSources():
		return fmt.Errorf("%s compiles sources, and llvm-reduce cuts IR; "+
			"choose a pipeline of opt or llc, such as O3 or llc-O2", r.Pipelines[0].Name)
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

// The reasons.
const (
	Finished    Stop = "finished"
	OutOfTime   Stop = "time-limit"
	Interrupted Stop = "interrupted"
	GaveUp      Stop = "llvm-reduce-failed"
)

// A Candidate is a module, and what each side made of it.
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
	return Candidate{Text: text, Functions: strings.Count("\n"+text, "\ndefine "), IRInstructions: summary.IRInstructions}, err
}

// A reduction is the work on one request.
type reduction struct {
	Request
	data   *store.Store
	sides  *sides
	test   *test
	result Result
	// verdicts are by a candidate's hash. llvm-reduce offers many a module
	// twice, and ends if its current one is ever turned down.
	verdicts map[string]bool
}

// Run reduces a file. Once the file has shown a regression, the end of ctx is
// no error: like the time limit, it gives the best result so far.
func Run(ctx context.Context, b *bench.Bench, request Request) (*Result, error) {
	sides, err := openSides(ctx, b, request.Request)
	if err != nil {
		return nil, err
	}
	defer sides.close()
	reducers, err := findReducers(request.LLVMReduce, sides.sources, sides.oldest().Version)
	if err != nil {
		return nil, err
	}
	r := &reduction{Request: request, data: b.Data, sides: sides, verdicts: map[string]bool{}}
	if err := r.begin(ctx); err != nil {
		return nil, err
	}
	limited, cancel := context.WithTimeout(ctx, request.TimeLimit)
	defer cancel()
	switch err := r.shrink(limited, reducers); {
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

// begin finds out what regression the file shows.
func (r *reduction) begin(ctx context.Context) error {
	text, err := r.sides.print(ctx, r.File)
	if err != nil {
		return err
	}
	if err := r.sides.warmUp(ctx, text); err != nil {
		return err
	}
	original, err := r.sides.measure(ctx, text, r.sides.fullLimit)
	if err != nil {
		return err
	}
	if r.test, err = newTest(original, r.Ratio, r.Extra); err != nil {
		return fmt.Errorf("%s has no regression to reduce under %s (the output is not looked at): %w", r.File.Name, r.Pipelines[0].Name, err)
	}
	r.result = Result{Goal: r.test.goal, Before: original, After: original, Stopped: Finished, Warnings: []string{},
		Output: r.Output, Command: r.Command(r.sides.sources[0].StableName(), r.sides.sources[1].StableName())}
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

// shrink takes the first llvm-reduce that can read the input, and whose own
// print of it still shows the regression.
func (r *reduction) shrink(ctx context.Context, reducers []string) error {
	var refusals []error
	for _, reducer := range reducers {
		r.result.LLVMReduce = reducer
		if err := r.cutCoarsely(ctx, reducer); err != nil {
			return err
		}
		for {
			before := r.result.After.IRInstructions
			err := drive(ctx, r.data, reducer, r.result.After.Text, r.judge)
			failure, failed := errors.AsType[*reducerFailure](err)
			if !failed {
				return err
			}
			if !failure.started {
				refusals = append(refusals, err)
				break
			}
			// It does crash on some modules, but seldom on the next smaller one.
			if r.result.After.IRInstructions == before {
				r.result.Stopped, r.result.Warnings = GaveUp, append(r.result.Warnings, err.Error())
				return nil
			}
		}
	}
	return fmt.Errorf("no llvm-reduce here suits both the input and the toolchains; %s\n%w", remedy(r.sides.oldest().Version), errors.Join(refusals...))
}

// judge says whether a module keeps the regression.
func (r *reduction) judge(ctx context.Context, text string) (bool, error) {
	key := measure.Hash(text)
	if verdict, known := r.verdicts[key]; known {
		return verdict, nil
	}
	candidate, err := r.sides.measure(ctx, text, r.test.limit)
	if err != nil {
		return false, err
	}
	r.result.Tries++
	if r.verdicts[key] = r.test.accepts(candidate); !r.verdicts[key] || candidate.IRInstructions > r.result.After.IRInstructions {
		return r.verdicts[key], nil
	}
	r.result.After = candidate
	return true, r.save()
}

// confirmHang gives the result of a timeout more time than the tries got.
func (r *reduction) confirmHang(ctx context.Context) error {
	if r.result.Goal != Timeout || r.result.After.Text == r.result.Before.Text {
		return nil
	}
	again, err := r.sides.measure(ctx, r.result.After.Text, max(bench.QuickTimeout, r.test.limit))
	if err != nil {
		return err
	}
	if r.result.After = again; again.ToStatus != measure.Timeout {
		r.result.Warnings = append(r.result.Warnings, "Given more time, the reduced input does end: the new side is slow on it, and does not hang.")
	}
	return nil
}
