package bench

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"tracker/internal/proc"
	"tracker/measure"
	"tracker/pipeline"
	"tracker/pipeline/ir"
)

// Without --timeout, a file gets the larger of a base and a multiple of its time on the other side.
const (
	DefaultTimeout = 60 * time.Second
	QuickTimeout   = 10 * time.Second    // for inputs that are made to take under a second
	linkTimeout    = 10 * DefaultTimeout // a link optimizes a whole program
	TimeoutFactor  = 20
)

// maxRecounts bounds how often a set is counted again because its key has gained an external file.
const maxRecounts = 5

// countDue counts the inputs of a side that are due, until none is.
func (p *planner) countDue(ctx context.Context, s *side) error {
	for _, set := range s.sets {
		if err := p.refresh(set); err != nil {
			return err
		}
	}
	if !s.runnable && p.anyDue(s) {
		if err := p.build(ctx, s); err != nil {
			return err
		}
	}
	for counts := 0; p.anyDue(s); counts++ {
		if counts == maxRecounts {
			return fmt.Errorf("%s: the tool reads other files each time that it runs", s.source.Name)
		}
		if err := p.count(ctx, s, p.due, false); err != nil {
			return err
		}
	}
	return nil
}

// refresh takes in what another run, or the other end under the same key, has stored since a set was loaded.
func (p *planner) refresh(set *resultSet) error {
	if err := p.updateKey(set); err != nil {
		return err
	}
	sharesKey := slices.ContainsFunc(p.peers(set), func(peer *resultSet) bool { return peer.Key == set.Key })
	if len(p.due(set)) == 0 && !sharesKey {
		return nil
	}
	stored, err := p.measurements(set.Key)
	for input, m := range stored {
		if !set.ByInput[input].Transient {
			set.ByInput[input] = m
		}
	}
	return err
}

// confirmTimeouts runs each doubtful timeout again, with nothing beside it.
func (p *planner) confirmTimeouts(ctx context.Context, s *side) error {
	inDoubt := func(set *resultSet) bool { return len(p.doubtfulTimeouts(set)) > 0 }
	if !s.runnable && slices.ContainsFunc(s.sets, inDoubt) {
		if err := p.build(ctx, s); err != nil {
			return err
		}
	}
	if err := p.count(ctx, s, p.doubtfulTimeouts, true); err != nil {
		return err
	}
	return p.countDue(ctx, s)
}

// A choice picks the inputs of a set that are to be counted.
type choice func(*resultSet) []measure.Input

func (p *planner) count(ctx context.Context, s *side, choose choice, alone bool) error {
	return together(ctx, func(_ context.Context, g *group) error { return p.startCounts(g, s.sets, choose, alone) })
}

func (p *planner) startCounts(g *group, sets []*resultSet, choose choice, alone bool) error {
	for _, set := range sets {
		inputs := choose(set)
		if len(inputs) == 0 {
			continue
		}
		cost, err := p.guessCosts(set)
		if err != nil {
			return err
		}
		// A single file runs alone, so that a timeout needs no second try.
		batch := Batch{Kind: Counting, Plan: set.plan(), Alone: alone || len(inputs) == 1 && !p.amongOthers}
		for _, in := range inputs {
			batch.Tasks = append(batch.Tasks, Task{Input: in, Timeout: p.timeout(set, in), Cost: cost(in)})
		}
		longestFirst(batch.Tasks)
		p.startCount(g, set, batch)
	}
	return nil
}

// A tally takes in the outcomes of one batch of counts, apart from the set that the planner reads.
type tally struct {
	*resultSet
	attempted map[attempt]bool
}

// startCount stores each outcome of a batch as it comes. The set has them once the group has ended.
func (p *planner) startCount(g *group, original *resultSet, batch Batch) {
	set := tally{original.clone(), map[attempt]bool{}}
	g.atEnd(func() error {
		original.Key, original.ByInput, original.files = set.Key, set.ByInput, set.files
		maps.Copy(p.attempted, set.attempted)
		return nil
	})
	name := set.side.source.Name
	g.start(p.announce(set.label(), batch, func(task Task, outcome Outcome) error {
		m, in := outcome.Measurement, task.Input
		if err := checkReadable(in, m, set.side); err != nil {
			return err
		}
		key, err := p.addOutcome(set, outcome)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if m.Transient {
			return nil
		}
		// The profile comes first, so that no kill leaves a count without one.
		named := measure.ProfileKey{Key: key, Naming: set.Naming}
		if err := p.Data.SaveProfile(named, in.Hash, 0, outcome.Functions); err != nil {
			return err
		}
		return p.Data.SaveMeasurement(key, in.Benchmark, in.Name, m)
	}))
}

// addOutcome takes a count into its set, and returns the key under which to store the count.
func (p *planner) addOutcome(set tally, outcome Outcome) (measure.Key, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if err := p.learnExternal(set.resultSet, outcome.External); err != nil {
		return measure.Key{}, err
	}
	m := outcome.Measurement
	set.ByInput[m.Input] = p.withinMaxMemory(m)
	set.attempted[attempt{set.Key, m.Input}] = true
	return set.Key, nil
}

func (p *planner) anyDue(s *side) bool {
	return slices.ContainsFunc(s.sets, func(set *resultSet) bool { return len(p.due(set)) > 0 })
}

// due returns the inputs of a set that have no reusable measurement,
// or else the smallest, if the tool's external files are not yet known.
func (p *planner) due(set *resultSet) []measure.Input {
	due := slices.DeleteFunc(measure.Distinct(set.Inputs), func(in measure.Input) bool { return p.reusable(set, in) })
	if len(due) > 0 || len(set.Inputs) == 0 || !set.side.runnable && len(set.pipeline.NamedPaths()) == 0 {
		return due
	}
	// If no measurement has listed the files that the tool reads, the smallest is taken again to learn them.
	listed := func(in measure.Input) bool {
		m := set.ByInput[in.Hash]
		return m.Method >= measure.ByToolTime || m.Transient
	}
	if slices.ContainsFunc(set.Inputs, listed) {
		return nil
	}
	bySize := func(a, b measure.Input) int { return cmp.Compare(a.Size, b.Size) }
	return []measure.Input{slices.MinFunc(set.Inputs, bySize)}
}

// reusable reports whether an input's stored measurement can stand.
func (p *planner) reusable(set *resultSet, in measure.Input) bool {
	m, stored := set.ByInput[in.Hash]
	switch {
	case !stored, m.Status == measure.Timeout && m.Timeout < p.timeout(set, in):
		return false
	case p.attempted[attempt{set.Key, in.Hash}]:
		return true
	case p.RetryFailed && (m.Status != measure.OK || m.Unchecked != ""):
		return false
	case m.Status == measure.Timeout:
		return m.Method >= measure.ByToolTime
	case m.MemoryLimit != nil:
		return *m.MemoryLimit >= proc.MemoryLimit()
	case m.Status != measure.OK:
		return true
	case set.Profiled && m.Method < measure.WithPeakMemory:
		return false
	}
	// A side that ran out of memory is worse only if the other side is known to fit.
	ranOut := func(peer *resultSet) bool { return peer.ByInput[in.Hash].MemoryLimit != nil }
	if m.Memory == nil && slices.ContainsFunc(p.peers(set), ranOut) {
		return false
	}
	return m.Normalizer == ir.NormalizerVersion
}

// peers returns the same pipeline on the ends, but for the set's own side.
func (p *planner) peers(set *resultSet) (peers []*resultSet) {
	for _, end := range p.ends {
		if peer := end.set(set.pipeline.Name); peer != nil && end != set.side {
			peers = append(peers, peer)
		}
	}
	return peers
}

func (p *planner) timeout(set *resultSet, in measure.Input) time.Duration {
	if p.Timeout > 0 {
		return p.Timeout
	}
	timeout := cmp.Or(p.request.BaseTimeout, DefaultTimeout)
	if in.IsLink {
		timeout = linkTimeout
	}
	for _, peer := range p.peers(set) {
		if took := peer.ByInput[in.Hash].Time; took != nil {
			timeout = max(timeout, *took*TimeoutFactor)
		}
	}
	return timeout
}

// RerunTimeout is for more work on an input that has a count in each of some sets.
func (b *Bench) RerunTimeout(in measure.Input, sets ...*measure.ResultSet) time.Duration {
	const factor = 10 // tracing is slower than counting
	timeout := max(b.Timeout, DefaultTimeout)
	for _, set := range sets {
		timeout = max(timeout, *set.ByInput[in.Hash].Time*factor)
	}
	return timeout
}

// doubtfulTimeouts returns the inputs that timed out beside other jobs, unless they did on every peer too.
func (p *planner) doubtfulTimeouts(set *resultSet) (doubtful []measure.Input) {
	peers := p.peers(set)
	for _, in := range measure.Distinct(set.Inputs) {
		m := set.ByInput[in.Hash]
		finished := func(peer *resultSet) bool { return peer.ByInput[in.Hash].Status != measure.Timeout }
		if m.Status == measure.Timeout && !m.Alone && (len(peers) == 0 || slices.ContainsFunc(peers, finished)) {
			doubtful = append(doubtful, in)
		}
	}
	return doubtful
}

// checkReadable ends a run whose corpus is too new for a side, since every other file would fail too.
func checkReadable(in measure.Input, m measure.Measurement, s *side) error {
	producer, reader, tooNew := pipeline.TooNew(m.Message)
	if !tooNew {
		return nil
	}
	return fmt.Errorf("%s is bitcode from LLVM %d, too new for %s, which is LLVM %d; "+
		"make the corpus with clang %[4]d or older", in.Path(), producer, s.source.Name, reader)
}
