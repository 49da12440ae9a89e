package history

import (
	"cmp"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"tracker/bench"
	"tracker/corpus"
	"tracker/counter/counters"
	"tracker/measure"
	"tracker/pipeline"
	"tracker/pipeline/toolchain"
	"tracker/store"
)

// A Pair is two commits of the history, and the configurations that both were measured in.
type Pair struct {
	From, To *measure.Commit

	configs []*Config
	points  [][2]store.PointRecord
}

// FindPair looks up two commits by branch, tag or hash. Without from, it takes the last measured commit before to.
func FindPair(data *store.Store, from, to string, query Query) (p *Pair, err error) {
	p = new(Pair)
	var points [2][]store.PointRecord
	if p.To, points[1], err = findMeasured(data, to); err != nil {
		return nil, err
	}
	if from == "" {
		if from, err = measuredBefore(data, p.To); err != nil {
			return nil, err
		}
	}
	if p.From, points[0], err = findMeasured(data, from); err != nil {
		return nil, err
	}
	for _, point := range points[1] {
		old := slices.IndexFunc(points[0], func(old store.PointRecord) bool { return old.SeriesID == point.SeriesID })
		if old < 0 {
			continue
		}
		config, err := loadConfig(data, point.SeriesID)
		if err != nil {
			return nil, err
		}
		at, taken := slices.BinarySearchFunc(p.configs, config.Pipeline, func(c *Config, name string) int { return cmp.Compare(c.Pipeline, name) })
		if !taken && query.selects(config) {
			p.configs, p.points = slices.Insert(p.configs, at, config), slices.Insert(p.points, at, [2]store.PointRecord{points[0][old], point})
		}
	}
	if len(p.configs) == 0 {
		return nil, notStored("%s and %s were not measured with the same pipeline, counter, corpus, arguments and build settings, so their counts cannot be compared; "+
			"measure both alike with tracker run --from %[1]s --to %[2]s", p.From.Name(), p.To.Name())
	}
	return p, nil
}

func findMeasured(data *store.Store, name string) (*measure.Commit, []store.PointRecord, error) {
	commit, err := data.CommitNamed(name)
	if commit == nil {
		return nil, nil, cmp.Or(err, notStored("%q is not the hash, tag or branch of a measured commit; check its spelling, or measure it with tracker run", name))
	}
	points, err := data.PointRecords(commit.ID)
	if len(points) == 0 {
		return nil, nil, cmp.Or(err, notStored("%s has no measurements: it did not build, or has not had its turn; take a commit beside it", commit.Name()))
	}
	return commit, points, nil
}

func measuredBefore(data *store.Store, commit *measure.Commit) (string, error) {
	for older := commit; ; {
		line, err := data.Line(older.Parent, 1)
		if len(line) == 0 {
			return "", cmp.Or(err, notStored("no commit before %s has been measured; name the old side as well", commit.Name()))
		}
		older = &line[0].Commit
		if points, err := data.PointRecords(older.ID); len(points) > 0 || err != nil {
			return older.Hash, err
		}
	}
}

// Load gives what Bench.Load would, from the data folder alone.
func (p *Pair) Load(data *store.Store, stat measure.Metric) (*bench.Results, error) {
	results := &bench.Results{Counter: p.configs[0].CounterName(), Corpus: p.corpus(), Metric: stat, Evidence: make([]bench.Diagnostics, len(p.configs))}
	for end, commit := range []*measure.Commit{p.From, p.To} {
		var d bench.RecordedToolchain
		if err := json.Unmarshal(p.points[0][end].Description, &d); err != nil {
			return nil, err
		}
		results.Sides = append(results.Sides, &bench.Side{
			Source: toolchain.Source{Name: commit.Name(), Commit: commit.Hash, Subject: commit.Subject}, Args: p.configs[0].settings.Args,
			Toolchain: &toolchain.Toolchain{Fingerprint: d.Fingerprint, Version: d.Version, Vendor: d.Vendor, Assertions: d.Assertions},
			Series:    make([]*bench.Series, len(p.configs)),
		})
	}
	var loading errgroup.Group
	for i := range p.configs {
		loading.Go(func() error { return p.loadPipeline(data, results, i) })
	}
	if err := loading.Wait(); err != nil {
		return nil, err
	}
	return results, results.LoadRounds(data, math.MaxInt)
}

func (p *Pair) loadPipeline(data *store.Store, results *bench.Results, i int) (err error) {
	config := p.configs[i]
	for end, side := range results.Sides {
		var d bench.RecordedToolchain
		series := &bench.Series{Plan: pipeline.Plan{Pipeline: config.settings.Pipeline, Tools: side.Toolchain, Corpus: results.Corpus}, Inputs: config.Inputs, Key: p.points[i][end].Key}
		series.ByInput, err = data.Measurements(series.Key)
		if err := errors.Join(err, json.Unmarshal(p.points[i][end].Description, &d)); err != nil {
			return err
		}
		series.HasStatistics, side.Series[i] = d.HasStatistics, series
	}
	e := &results.Evidence[i]
	if *e, err = bench.LoadEvidence(data, results.Sides[0].Series[i], results.Sides[1].Series[i]); err != nil {
		return err
	}
	e.Profiled = config.settings.Explains
	e.History, err = bench.StepsNear(data, config.ID, config.Inputs, p.To.Hash)
	return err
}

// corpus has no files, but says all that a comparison's warnings ask of one.
func (p *Pair) corpus() *corpus.Corpus {
	first := p.configs[0]
	c := &corpus.Corpus{Clang: first.Clang, Warnings: first.Warnings, Links: make([]corpus.Link, first.Links)}
	if first.Frozen {
		c.Tree = corpus.Root
	}
	var names []string
	for _, config := range p.configs {
		if !slices.Contains(names, config.Corpus) {
			names = append(names, config.Corpus)
		}
	}
	c.Name = strings.Join(names, " and ")
	return c
}

// Flags returns those with which tracker run measures the pair again, on its first corpus.
func (p *Pair) Flags() []string {
	first := p.configs[0]
	flags := []string{"--from", p.From.Hash[:12], "--to", p.To.Hash[:12], "--corpus", first.Corpus}
	for _, config := range p.configs {
		if config.Corpus == first.Corpus {
			flags = append(flags, selection(config.settings)...)
		}
	}
	for _, arg := range first.settings.Args {
		flags = append(flags, "--arg", arg)
	}
	if first.settings.Counter != counters.Names[0] {
		flags = append(flags, "--counter", first.settings.Counter)
	}
	if first.settings.Build != "" {
		flags = append(flags, "--build", first.settings.Build)
	}
	if first.settings.LLVM != "" {
		flags = append(flags, "--llvm", first.settings.LLVM)
	}
	if bin := first.settings.Bin; bin != "" && bin != toolchain.DefaultBin {
		flags = append(flags, "--bin", bin)
	}
	return flags
}

// selection tells a pipeline that --passes made from one with a name, which may be that of its pass.
func selection(s bench.RecordedSettings) []string {
	p := s.Pipeline
	if strings.TrimPrefix(p.Name, "-passes=") == p.Passes && p.OptimizeFirst == "" && len(p.Plugins) == 0 && len(p.Args) == len(s.Args) {
		return []string{"--passes", p.Passes}
	}
	return []string{"--pipeline", p.Name}
}
