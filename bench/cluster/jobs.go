package cluster

import (
	"context"
	"fmt"

	"tracker/bench"
	"tracker/counter"
	"tracker/measure"
	"tracker/pipeline/toolchain"
	"tracker/store"
)

func (w *workerSession) publish(ctx context.Context, j job, r result) error {
	r.Worker = w.self.Name
	encoded, err := encode(r)
	if err != nil {
		return err
	}
	return w.retry(ctx, func(ctx context.Context) error {
		_, err := w.js.Publish(ctx, resultPrefix+j.Order, encoded)
		return err
	})
}

func (w *workerSession) deliver(ctx context.Context, j job, item int, body []byte) error {
	r := result{Item: item}
	if err := w.blobs.attach(ctx, &r, body); err != nil {
		return err
	}
	return w.publish(ctx, j, r)
}

func (w *workerSession) build(ctx context.Context, j job) error {
	order, err := getMessage[toolchain.PackedOrder](ctx, w.blobs, j.Spec)
	if err != nil {
		return err
	}
	return w.withData(func(data *store.Store) error {
		delivery, err := order.Fulfil(ctx, data, w.blobs, func(name, log string) func() {
			w.Note("Building " + name + ": log in " + log)
			w.building.Store(&buildInProgress{name, log})
			return func() { w.building.Store(nil) }
		})
		if err != nil {
			return err
		}
		body, err := encode(delivery)
		if err != nil {
			return err
		}
		return w.deliver(ctx, j, 0, body)
	})
}

func (w *workerSession) measure(ctx context.Context, j job) error {
	w.busy.Add(1)
	defer w.busy.Add(-1)
	open, release, err := w.batches.acquire(j.Order, func() (*openBatch, error) { return w.openBatch(ctx, j.Spec) })
	if err != nil {
		return err
	}
	defer release()
	batch, items := open.batch, map[bench.Task]int{}
	for i, task := range j.Tasks {
		task.Input = open.inputs[inputName{task.Input.Path(), task.Input.Hash}]
		if task.Input.Hash == "" {
			return fmt.Errorf("the corpus that was sent has no %s", j.Tasks[i].Input.Path())
		}
		batch.Tasks, items[task] = append(batch.Tasks, task), j.Items[i]
	}
	warm, release, err := w.counters.acquire(batch.Plan.Tools.Fingerprint, w.NewCounter)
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
		return w.deliver(ctx, j, items[task], body)
	})
}

// A sharedCounter serves all the jobs of one toolchain, so none of them may empty its cache.
type sharedCounter struct{ counter.Counter }

func (sharedCounter) Flush() error { return nil }

// An openBatch has its toolchains and its corpus on this machine, until it is closed.
type openBatch struct {
	*store.Store
	batch  bench.Batch
	inputs map[inputName]measure.Input
}

type inputName struct{ path, hash string }

func (w *workerSession) openBatch(ctx context.Context, hash string) (*openBatch, error) {
	spec, err := getMessage[batchSpec](ctx, w.blobs, hash)
	if err != nil {
		return nil, err
	}
	open := &openBatch{batch: spec.Batch, inputs: map[inputName]measure.Input{}}
	if open.Store, err = store.Open(w.Dir); err != nil {
		return nil, err
	}
	if err := open.unpack(ctx, w.blobs, spec); err != nil {
		open.Close()
		return nil, err
	}
	plan := open.batch.Plan
	w.Note(fmt.Sprintf("Measuring %s of %s with %s (%.12s): %s", plan.Name, plan.Corpus.Name, plan.Tools.Version, plan.Tools.Fingerprint, open.batch.Kind))
	return open, nil
}

func (open *openBatch) unpack(ctx context.Context, depot store.Depot, spec batchSpec) error {
	for path, wanted := range spec.Named {
		if hash, _ := open.HashFile(path); hash != wanted {
			return fmt.Errorf("the arguments name %s, which this worker lacks or has in another state; copy it to that path on every worker", path)
		}
	}
	content, err := spec.Corpus.Unpack(ctx, open.Store, depot)
	if err != nil {
		return err
	}
	for i, plan := range open.batch.OwnPlans() {
		plan.Corpus = content
		if plan.Tools, err = toolchain.Unpack(ctx, open.Store, depot, spec.Tools[i]); err != nil {
			return fmt.Errorf("cannot get the toolchain: %w", err)
		}
	}
	inputs, err := open.batch.Plan.Inputs(content)
	for _, in := range inputs {
		open.inputs[inputName{in.Path(), in.Hash}] = in
	}
	return err
}
