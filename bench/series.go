package bench

import (
	"os"

	"github.com/kballard/go-shellquote"

	"tracker/pipeline"
	"tracker/pipeline/toolchain"
	"tracker/store"
)

// loadSeries gives a side what is stored for its toolchain.
func (b *Bench) loadSeries(request Request, side *Side) error {
	for _, p := range request.Pipelines {
		series := &Series{Pipeline: p.With(side.Args)}
		invocation, err := b.invocation(series.Pipeline, side.Toolchain.HasStatistics(toolchain.Opt))
		if err != nil {
			return err
		}
		series.setup = store.Setup{Toolchain: side.Toolchain.Fingerprint, Invocation: invocation, Counter: b.Counter.Identity()}
		if series.ByInput, err = b.Data.Measurements(series.setup); err != nil {
			return err
		}
		side.Series = append(side.Series, series)
	}
	return nil
}

// invocation spells out all that a pipeline adds to a measurement's key.
func (b *Bench) invocation(p pipeline.Pipeline, statistics bool) (string, error) {
	text := "opt " + shellquote.Join(p.CountedArgs(statistics)...)
	if preparation := p.Preparation(); preparation != "" {
		text += " # after adding " + preparation
	}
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
