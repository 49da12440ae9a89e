package bench

import (
	"os"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"tracker/pipeline"
	"tracker/store"
)

// A Series is one pipeline's measurements on one side.
type Series struct {
	pipeline.Plan
	Inputs        []pipeline.Input             // in the order of display
	ByInput       map[string]store.Measurement // by an input's hash
	HasStatistics bool

	setup store.Setup
}

// loadSeries gives a side what is stored for its toolchain.
func (b *Bench) loadSeries(request Request, side *Side) (err error) {
	for _, p := range request.Pipelines {
		series := &Series{Plan: pipeline.Plan{Pipeline: p.With(side.Args), Tools: side.Toolchain, Corpus: request.Corpus}}
		series.HasStatistics = side.Toolchain.HasStatistics(p.Tool)
		if series.Inputs, err = p.Inputs(request.Corpus); err != nil {
			return err
		}
		invocation, err := b.invocation(series.Plan)
		if err != nil {
			return err
		}
		series.setup = store.Setup{Toolchain: side.Toolchain.Key(pipeline.Needs(series.Pipeline)), Invocation: invocation, Counter: b.Counter.Identity()}
		if series.ByInput, err = b.Data.Measurements(series.setup); err != nil {
			return err
		}
		side.Series = append(side.Series, series)
	}
	return nil
}

// invocation spells out all that a pipeline adds to a measurement's key.
func (b *Bench) invocation(p pipeline.Plan) (string, error) {
	var steps []string
	for _, step := range p.Steps(p.Tools) {
		steps = append(steps, shellquote.Join(step...))
	}
	text := strings.Join(steps, " | ")
	for _, path := range p.NamedPaths() {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			hash, err := b.Data.HashFile(path)
			if err != nil {
				return "", err
			}
			text += " # with file " + hash
		}
	}
	return text, nil
}

// inScratch runs work while each series has a folder for its objects.
func (b *Bench) inScratch(work func() error, all ...*Series) (err error) {
	for _, series := range all {
		if series.Objects, err = b.Data.TempDir(); err != nil {
			return err
		}
		defer os.RemoveAll(series.Objects)
	}
	return work()
}

// distinct returns inputs without those that repeat an earlier one's content.
func distinct(inputs []pipeline.Input) []pipeline.Input {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(inputs), func(in pipeline.Input) bool {
		repeats := seen[in.Hash]
		seen[in.Hash] = true
		return repeats
	})
}

func totalSize(inputs []pipeline.Input) (bytes int64) {
	for _, in := range inputs {
		bytes += in.Size
	}
	return bytes
}
