package cluster

import (
	"context"
	"fmt"

	"tracker/bench"
	"tracker/bench/cluster/transfer"
	"tracker/counter"
	"tracker/measure"
	"tracker/pipeline/toolchain"
	"tracker/store"
)

func (s *workerSession) publish(ctx context.Context, j job, r result) error {
	r.Worker = s.self.Name
	encoded, err := encode(r)
	if err != nil {
		return err
	}
	return s.retry(ctx, func(ctx context.Context) error {
		_, err := s.js.Publish(ctx, resultPrefix+j.Order, encoded)
		return err
	})
}

func (s *workerSession) deliver(ctx context.Context, j job, item int, body []byte) error {
	r := result{Item: item}
	if err := s.blobs.attach(ctx, &r, body); err != nil {
		return err
	}
	return s.publish(ctx, j, r)
}

func (s *workerSession) build(ctx context.Context, j job) error {
	build, err := getMessage[transfer.Build](ctx, s.blobs, j.Spec)
	if err != nil {
		return err
	}
	return s.withData(func(data *store.Store) error {
		built, err := transfer.Endpoint{Data: data, Blobs: s.blobs}.RunBuild(ctx, build, func(name, log string) func() {
			s.Note("Building " + name + ": log in " + log)
			s.building.Store(&buildInProgress{name, log})
			return func() { s.building.Store(nil) }
		})
		if err != nil {
			return err
		}
		body, err := encode(built)
		if err != nil {
			return err
		}
		return s.deliver(ctx, j, 0, body)
	})
}

func (s *workerSession) measure(ctx context.Context, j job) error {
	s.busy.Add(1)
	defer s.busy.Add(-1)
	open, release, err := s.batches.acquire(j.Order, func() (*openBatch, error) { return s.openBatch(ctx, j.Spec) })
	if err != nil {
		return err
	}
	defer release()
	batch := open.batch
	items := map[bench.Task]int{}
	for i, task := range j.Tasks {
		task.Input = open.inputs[inputName{task.Input.Path(), task.Input.Hash}]
		if task.Input.Hash == "" {
			return fmt.Errorf("the corpus that was sent has no %s", j.Tasks[i].Input.Path())
		}
		batch.Tasks = append(batch.Tasks, task)
		items[task] = j.Items[i]
	}
	warm, release, err := s.counters.acquire(batch.Plan.Tools.Fingerprint, s.NewCounter)
	if err != nil {
		return err
	}
	defer release()
	local := &bench.Local{Data: open.Store, Counter: sharedCounter{warm}, Jobs: 1}
	return local.Execute(ctx, batch, func(task bench.Task, outcome bench.Outcome) error {
		body, err := encodeOutcome(outcome)
		if err != nil {
			return err
		}
		return s.deliver(ctx, j, items[task], body)
	})
}

// A sharedCounter serves all the jobs of one toolchain.
type sharedCounter struct{ counter.Counter }

// Count names functions as Coordinator.DebugFolder says.
func (c sharedCounter) Count(ctx context.Context, cmd counter.Command) (counter.Result, error) {
	cmd.NoSystemDebugFiles = true
	return c.Counter.Count(ctx, cmd)
}

// An openBatch has its toolchains and its corpus on this machine, until it is closed.
type openBatch struct {
	*store.Store
	batch  bench.Batch
	inputs map[inputName]measure.Input
}

type inputName struct{ path, hash string }

func (s *workerSession) openBatch(ctx context.Context, hash string) (*openBatch, error) {
	spec, err := getMessage[batchSpec](ctx, s.blobs, hash)
	if err != nil {
		return nil, err
	}
	open := &openBatch{batch: spec.Batch, inputs: map[inputName]measure.Input{}}
	if open.Store, err = store.Open(s.Dir); err != nil {
		return nil, err
	}
	if err := open.unpack(ctx, s.blobs, spec); err != nil {
		open.Close()
		return nil, err
	}
	plan := open.batch.Plan
	s.Note(fmt.Sprintf("Measuring %s of %s with %s (%.12s): %s",
		plan.Name, plan.Corpus.Name, plan.Tools.Version, plan.Tools.Fingerprint, open.batch.Kind))
	return open, nil
}

func (open *openBatch) unpack(ctx context.Context, blobs *blobStore, spec batchSpec) error {
	for path, wanted := range spec.Named {
		if hash, _ := open.HashFile(path); hash != wanted {
			return fmt.Errorf("the arguments name %s, which this worker lacks or has in another state; "+
				"copy it to that path on every worker", path)
		}
	}
	content, err := transfer.Endpoint{Data: open.Store, Blobs: blobs}.GetCorpus(ctx, spec.Corpus)
	if err != nil {
		return err
	}
	for i, plan := range open.batch.OwnPlans() {
		plan.Corpus = content
		if plan.Tools, err = toolchain.Install(ctx, open.Store, spec.Tools[i], blobs.Get); err != nil {
			return fmt.Errorf("cannot get the toolchain: %w", err)
		}
	}
	inputs, err := open.batch.Plan.Inputs(content)
	for _, in := range inputs {
		open.inputs[inputName{in.Path(), in.Hash}] = in
	}
	return err
}
