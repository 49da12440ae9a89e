package bench

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"tracker/corpus"
	"tracker/measure"
	"tracker/pipeline"
	"tracker/pipeline/toolchain"
	"tracker/store"
	"tracker/store/cache"
)

// Some pipelines optimize their input before the counted command. If each side did that for
// itself, a change in those passes would be blamed on the counted tool. So one side, the
// preparer, does it for all. Revisions share what the first of them made, in every later run too.

// A preparedCorpus is the request's corpus, with the bitcode that one pipeline is to be given.
type preparedCorpus struct {
	*corpus.Corpus
	by string
}

// prepareInputs makes sure of p.prepared, for a side that is about to be loaded.
// Given a way to find toolchains it uses only what is stored, and otherwise it builds and runs.
func (p *planner) prepareInputs(ctx context.Context, s *side, find lookUp) error {
	prepares := func(pipe pipeline.Pipeline) bool { return pipe.OptimizeFirst != "" }
	if p.prepared != nil || !slices.ContainsFunc(p.request.Pipelines, prepares) {
		return nil
	}
	if p.preparer == nil {
		if err := p.choosePreparer(ctx, s, find); err != nil {
			return err
		}
	}
	prepared := map[string]preparedCorpus{}
	for _, pipe := range p.request.Pipelines {
		if !prepares(pipe) {
			continue
		}
		c, err := p.prepareFor(ctx, pipe.With(p.preparer.args), find == nil)
		if err != nil {
			return err
		}
		prepared[pipe.Name] = c
	}
	p.prepared = prepared
	return nil
}

// choosePreparer takes the end with the older release, whose bitcode the other can read, or else the old end.
// It falls back on s, and gives an error only if that has no tools either.
func (p *planner) choosePreparer(ctx context.Context, s *side, find lookUp) error {
	p.scope = store.HistoryScope
	sharesHistory := s.source.Commit != ""
	for _, candidate := range append(slices.Clone(p.sharers), s) {
		sharesHistory = sharesHistory && candidate.source.Commit != ""
		if candidate == s && p.preparer != nil && !slices.Contains(p.sharers, s) {
			break
		}
		tools, err := p.toolsOf(ctx, candidate, find)
		if tools == nil && (candidate == s || !isBuildFailure(err) && find == nil) {
			p.preparer = nil
			return err
		}
		if tools != nil && (p.preparer == nil || measure.Major(tools.Version) < measure.Major(p.preparer.tools.Version)) {
			p.preparer = &side{source: candidate.source, args: candidate.args, tools: tools}
		}
	}
	if !sharesHistory {
		p.scope = p.preparer.tools.Tools[toolchain.Opt].Fingerprint
	}
	return nil
}

// toolsOf notes a failed build on its side, so that no run tries it twice.
func (p *planner) toolsOf(ctx context.Context, s *side, find lookUp) (*toolchain.Toolchain, error) {
	if find != nil {
		return find(ctx, s.source, p.request.Needs())
	}
	if s.problem != nil {
		return nil, s.problem
	}
	if tools, _ := p.Toolchains.Stored(ctx, s.source, p.request.Needs()); tools != nil {
		return tools, nil
	}
	tools, err := p.Executor.Build(ctx, s.source, p.request.Needs())
	if isBuildFailure(err) {
		s.fail(err)
	}
	return tools, err
}

func (p *planner) prepareFor(ctx context.Context, pipe pipeline.Pipeline, mayRun bool) (c preparedCorpus, err error) {
	inputs, err := p.inputsOf(pipe, p.request.Corpus)
	if err != nil {
		return c, err
	}
	how := store.Preparation{Passes: strings.Join(append(pipe.ReaderArgs(), pipe.OptimizeFirst), " "), Scope: p.scope}
	release := measure.Major(p.preparer.tools.Version)
	var timeouts map[string]store.PreparedInput
	if mayRun {
		if timeouts, err = p.prepareMissing(ctx, pipe, how, inputs); err != nil {
			return c, err
		}
	}
	stored, err := p.Data.PreparedInputs(how, release)
	if err != nil {
		return c, err
	}
	maps.Copy(stored, timeouts)
	c.Corpus = &corpus.Corpus{Name: p.request.Corpus.Name, Target: p.request.Corpus.Target}
	var preparers []string
	for _, in := range inputs {
		made, found := stored[in.Hash]
		if !found {
			return c, unmeasured(fmt.Sprintf("%s has not been prepared for %s", in.Path(), pipe.Name))
		}
		c.Files = append(c.Files, p.preparedFile(p.request.Corpus.Files[in.Index], made))
		preparers = append(preparers, made.Preparer)
	}
	slices.Sort(preparers)
	c.by = strings.Join(slices.Compact(preparers), " and ")
	return c, nil
}

func (p *planner) preparedFile(file corpus.File, made store.PreparedInput) corpus.File {
	if made.Problem != "" {
		return file.Failed(fmt.Errorf("%s could not prepare it: %s", made.Preparer, made.Problem))
	}
	return file.Replaced(made.Hash, made.Size, func() (string, error) {
		bitcode, err := p.Data.PreparedBitcode(made)
		return string(bitcode), err
	})
}

// prepareMissing has the preparer do the inputs that lack bitcode. It returns the failures that it did not store.
func (p *planner) prepareMissing(ctx context.Context, pipe pipeline.Pipeline, how store.Preparation,
	inputs []measure.Input) (map[string]store.PreparedInput, error) {
	preparer, release := p.preparer, measure.Major(p.preparer.tools.Version)
	stored, err := p.Data.PreparedInputs(how, release)
	if err != nil {
		return nil, err
	}
	batch := Batch{Kind: Preparing}
	for _, in := range measure.Distinct(inputs) {
		made, found := stored[in.Hash]
		if found && made.Problem == "" && how.Scope != store.HistoryScope {
			bitcode, _ := p.Data.PreparedBitcode(made) // what cannot be read is made again
			found = bitcode != nil
		}
		if !found || made.Problem != "" && p.RetryFailed {
			cost := usualCostPerByte * float64(in.Size)
			batch.Tasks = append(batch.Tasks, Task{Input: in, Timeout: max(p.Timeout, DefaultTimeout), Cost: cost})
		}
	}
	longestFirst(batch.Tasks)
	if len(batch.Tasks) == 0 {
		return nil, nil
	}
	tools, err := p.Executor.Build(ctx, preparer.source, p.request.Needs())
	if err != nil {
		return nil, err
	}
	batch.Plan = pipeline.Plan{Pipeline: pipe, Tools: tools, Corpus: p.request.Corpus}
	unstored := map[string]store.PreparedInput{}
	label := "the preparation of " + pipe.Name + " on " + preparer.source.Name
	return unstored, p.Execute(ctx, label, batch, func(task Task, outcome Outcome) error {
		m := outcome.Measurement
		if err := checkReadable(task.Input, m, preparer); err != nil {
			return err
		}
		hash, err := cache.Hash(bytes.NewReader(outcome.Prepared))
		if err != nil {
			return err
		}
		made := store.PreparedInput{
			Preparation: how, Input: task.Input.Hash, Release: release, Preparer: preparer.source.StableName(),
			Hash: hash, Size: int64(len(outcome.Prepared)), Problem: m.Message,
		}
		if m.Status != measure.Timeout && !m.Transient && m.MemoryLimit == nil {
			return p.Data.SavePreparedInput(made, outcome.Prepared)
		}
		p.mutex.Lock()
		defer p.mutex.Unlock()
		unstored[made.Input] = made
		return nil
	})
}
