// Package reduce shrinks an input while it keeps showing a regression.
// llvm-reduce or C-Vise proposes the cuts, and the running tracker judges each.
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
	"sync"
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
	Extra      int64   // instructions, or bytes of peak memory, that the new side must keep costing more
	ExtraGiven bool    // otherwise a source must keep more
	TimeLimit  time.Duration
	LLVMReduce string // empty to find one
	CVise      string // likewise
	Input      string // as the user named it
	Output     string // the file that always holds the best result so far; empty to name it by its language

	Render   func(*Result) []byte // gives the content of Output
	Improved func(*Result)        // is called for the input, and for each smaller one that keeps the regression
	Warn     func(message string)
}

// Check finds, before any work, options that cannot serve to reduce an input.
func (r Request) Check() error {
	switch {
	case r.TimeLimit <= 0:
		return fmt.Errorf("--time-limit is %v; give a time above zero, such as 10m", r.TimeLimit)
	case r.Ratio != 0 && !(r.Ratio > 1) || math.IsInf(r.Ratio, 0):
		return fmt.Errorf("--ratio is %v; give a number above 1, such as 1.5 for 50%% slower", r.Ratio)
	case r.Extra < 0:
		return fmt.Errorf("--extra is %d; give 0 or more", r.Extra)
	}
	return r.checkNotInput(r.Output)
}

func (r Request) checkNotInput(output string) error {
	inputInfo, _ := os.Stat(r.Input)
	if outputInfo, _ := os.Stat(output); os.SameFile(inputInfo, outputInfo) {
		return fmt.Errorf("the result would replace its input, %s; name another file with --output", r.Input)
	}
	return nil
}

// A Result is the smallest input so far.
type Result struct {
	Goal       Goal      `json:"goal"`
	Metric     string    `json:"stat"` // of the candidates' costs
	Before     Candidate `json:"before"`
	After      Candidate `json:"after"`
	Tries      int       `json:"tries"`
	Stopped    Stop      `json:"stopped"`
	LLVMReduce string    `json:"llvm_reduce"`
	CVise      string    `json:"cvise"`
	Warnings   []string  `json:"warnings"`

	Language Language   `json:"language"` // of Before and After
	Source   *Candidate `json:"source"`   // the input, if Before is the IR that was made of it
	Notes    []string   `json:"notes"`    // what was done to the input besides cutting it

	Output  string `json:"output"`
	Command string `json:"command"`
}

// Noun is what a sentence calls the regression.
func (r *Result) Noun() string {
	switch {
	case r.Goal != Slowdown:
		return string(r.Goal)
	case r.Metric == measure.PeakMemory.Name:
		return "rise in peak memory"
	}
	return "slowdown"
}

// A Stop says why a reduction ended.
type Stop string

const (
	Finished    Stop = "finished"
	OutOfTime   Stop = "time-limit"
	Interrupted Stop = "interrupted"
	GaveUp      Stop = "llvm-reduce-failed"
	CViseGaveUp Stop = "cvise-failed"
)

// A Candidate is a module or a source, and its outcome on each side.
type Candidate struct {
	Text           string `json:"-"`
	Functions      int    `json:"functions"` // that it defines
	IRInstructions int64  `json:"ir_instructions"`
	Lines          int    `json:"lines"`
	Bytes          int    `json:"bytes"`

	FromStatus measure.Status `json:"from_status"`
	ToStatus   measure.Status `json:"to_status"`
	// From and To are net of start-up.
	From  *int64   `json:"from"`
	To    *int64   `json:"to"`
	Ratio *float64 `json:"ratio"`

	size     int64 // which a cut must not raise: IR instructions, or else the characters that are not spaces
	messages [2]string
	wall     time.Duration // of the slower side that finished
}

func newCandidate(language Language, text string) (Candidate, error) {
	c := Candidate{Text: text, Bytes: len(text)}
	for range strings.Lines(text) {
		c.Lines++
	}
	if language != IR {
		c.size = int64(len(withoutSpaces(text)))
		return c, nil
	}
	summary, err := ir.ReadText(strings.NewReader(text))
	c.Functions = strings.Count("\n"+text, "\ndefine ")
	c.IRInstructions, c.size = summary.IRInstructions, summary.IRInstructions
	return c, err
}

func withoutSpaces(text string) string { return strings.Join(strings.Fields(text), "") }

// extra is for a candidate on which both sides finished.
func (c Candidate) extra() int64 { return *c.To - *c.From }

// A reduction is the work on one request.
type reduction struct {
	Request
	settings *config.Settings
	data     *store.Store
	sides    *sides
	form     *form

	counting sync.Mutex
	mutex    sync.Mutex // guards the rest while a reducer runs
	test     *test
	result   Result
	effort   int // so far, as in a pace
	// verdicts are by a candidate's hash. A reducer offers many
	// candidates twice, and exits if its current one is ever rejected.
	verdicts map[string]bool
}

// Run reduces the file of the corpus that path names. Once there is a first result, the
// end of ctx is no error: like the time limit, it gives the best result so far. Run changes s.
func Run(ctx context.Context, b *bench.Bench, s *config.Settings, request Request, path string) (*Result, error) {
	r := &reduction{Request: request, settings: s, data: b.Data}
	if err := r.selectInput(path); err != nil {
		return nil, err
	}
	first, text, err := r.firstForm()
	if err != nil {
		return nil, err
	}
	// Unless IR may take the file's place, a missing C-Vise is known before any build.
	if first.language == Text || first.language == Source && languageOf(r.Output) == Source {
		if _, err := findCVise(r.CVise); err != nil {
			return nil, err
		}
	}
	if r.sides, err = openSides(ctx, b, r.Request.Request, first.language); err != nil {
		return nil, err
	}
	defer r.sides.close()
	if err := r.begin(ctx, first, text); err != nil {
		return nil, err
	}
	if err := r.chooseForm(ctx); err != nil {
		return nil, err
	}
	shrink, err := r.chooseReducer()
	if err != nil {
		return nil, err
	}
	if err := r.backUp(r.form.path); err != nil {
		return nil, err
	}
	if err := r.save(); err != nil {
		return nil, err
	}
	limited, cancel := context.WithTimeout(ctx, request.TimeLimit)
	defer cancel()
	err = shrink(limited)
	if limited.Err() != nil && ctx.Err() == nil {
		r.result.Stopped, err = OutOfTime, nil
	}
	if err == nil {
		err = r.format(ctx)
	}
	if err == nil {
		err = r.confirmHang(ctx)
	}
	if ctx.Err() != nil {
		r.result.Stopped, err = Interrupted, nil
	}
	return &r.result, err
}

// selectInput narrows the corpus to the file, and sets the one pipeline: that of the settings, or else the file's own.
func (r *reduction) selectInput(path string) (err error) {
	i := slices.IndexFunc(r.Corpus.Files, func(f corpus.File) bool { return f.FullName() == path })
	if i < 0 {
		return fmt.Errorf("%s is a link, and a reduction cuts one file; name one of its files", path)
	}
	r.Corpus = new(*r.Corpus)
	r.Corpus.Files, r.Corpus.Links = r.Corpus.Files[i:i+1], nil
	s := r.settings
	if own := r.Corpus.Files[0].Pipeline; len(s.Pipelines)+len(s.Passes) == 0 && own != "" {
		s.Pipelines = []string{own}
	}
	r.Pipelines, err = pipeline.Select(s.Pipelines, s.Passes, s.Defined)
	switch {
	case err != nil:
		return err
	case len(r.Pipelines) > 1:
		return errors.New("a reduction keeps the regression of one pipeline; choose it with one --pipeline or --passes")
	}
	r.Use(r.Pipelines...)
	_, err = r.Pipelines[0].Inputs(r.Corpus)
	return err
}

// begin finds out what regression the file shows.
func (r *reduction) begin(ctx context.Context, first *form, text string) (err error) {
	name := r.Corpus.Files[0].Name
	if first.language == IR {
		if text, err = r.sides.print(ctx, first, name, text); err != nil {
			return err
		}
	}
	if err := r.checkHeaders(ctx, first, text); err != nil {
		return err
	}
	if err := r.sides.open(ctx, first, text); err != nil {
		return err
	}
	original, err := r.sides.measure(ctx, first, text, r.sides.maxTimeout)
	if err != nil {
		return err
	}
	for i, message := range original.messages {
		// The tools were given the file under the result's name.
		original.messages[i] = strings.ReplaceAll(message, filepath.Base(first.path)+":", name+":")
	}
	if r.test, err = newTest(original, r.Metric, r.Ratio, r.Extra); err != nil {
		return fmt.Errorf("%s has no regression to reduce under %s (the output is not looked at): %w",
			name, r.Pipelines[0].Name, err)
	}
	if first.language != IR && !r.ExtraGiven {
		r.test.outweigh(max(first.startup[0], first.startup[1]), original)
	}
	r.result = Result{
		Goal: r.test.goal, Metric: r.Metric.Name, Before: original, Stopped: Finished, Notes: []string{},
		Warnings: append([]string{}, r.sides.pipelineOf(1, first).Describe().Overrides...),
	}
	return r.restartFrom(ctx, first, original)
}

// restartFrom makes a candidate in a new form the best so far, whatever its size. It does not save it.
func (r *reduction) restartFrom(ctx context.Context, f *form, c Candidate) (err error) {
	r.test.follow(c)
	if f.language != IR {
		if f.warnings, _, err = r.sides.runNatively(ctx, f, c.Text, *r.test); err != nil {
			return err
		}
	}
	r.form, r.verdicts = f, map[string]bool{measure.Hash(c.Text): true}
	r.result.After, r.result.Language, r.result.Output, r.result.Command = c, f.language, f.path, r.command(f)
	return nil
}

// command returns the command that reproduces a form's result, which is its corpus.
func (r *reduction) command(f *form) string {
	s := r.settings
	s.Corpus, s.Args = f.path, f.args
	if f.pipeline.Name != r.Pipelines[0].Name {
		s.Pipelines = []string{f.pipeline.Name}
	}
	return s.Command("run", r.sides.sources[0].StableName(), r.sides.sources[1].StableName())
}

func (r *reduction) chooseReducer() (shrink func(context.Context) error, err error) {
	if r.form.language != IR {
		r.result.CVise, err = findCVise(r.CVise)
		return r.shrinkText, err
	}
	programs, err := findReducers(r.LLVMReduce, r.sides.sources, r.sides.oldest().Version)
	return func(ctx context.Context) error { return r.shrinkIR(ctx, programs) }, err
}

func (r *reduction) note(sentence string) { r.result.Notes = append(r.result.Notes, sentence) }

// backUp moves a file out of the way, to the first numbered name that is free.
func (r *reduction) backUp(path string) error {
	if !exists(path) {
		return nil
	}
	backup := path
	for n := 1; exists(backup); n++ {
		backup = fmt.Sprintf("%s.~%d~", path, n)
	}
	err := os.Rename(path, backup)
	if err != nil {
		return fmt.Errorf("%s is there already, and cannot be kept; name another file with --output: %w", path, err)
	}
	r.Warn(fmt.Sprintf("%s was there already, and is now %s.", path, backup))
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// keep makes a candidate the best so far.
func (r *reduction) keep(c Candidate) error {
	r.test.follow(c)
	r.result.After = c
	return r.save()
}

func (r *reduction) save() error {
	r.Improved(&r.result)
	return os.WriteFile(r.form.path, r.Render(&r.result), 0o666)
}

// confirmHang runs a result that timed out again, with a longer timeout than the candidates had.
func (r *reduction) confirmHang(ctx context.Context) error {
	if r.result.Goal != Timeout || r.result.After.Text == r.result.Before.Text {
		return nil
	}
	again, err := r.sides.measure(ctx, r.form, r.result.After.Text, max(bench.QuickTimeout, r.test.timeout))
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
