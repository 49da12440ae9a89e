package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"path/filepath"

	"tracker/bench"
	"tracker/bench/cluster/transfer"
	"tracker/corpus"
	"tracker/measure"
	"tracker/pipeline"
)

// Execute has workers run the tasks of a batch.
func (c *Coordinator) Execute(ctx context.Context, batch bench.Batch,
	done func(bench.Task, bench.Outcome) error) error {
	o := order{
		queue: c.workers.self.taskQueue(),
		pack:  func(ctx context.Context) (string, error) { return c.packBatch(ctx, batch) },
		fill: func(j *job) {
			for _, item := range j.Items {
				j.Tasks = append(j.Tasks, batch.Tasks[item])
			}
		},
		accept: func(_ context.Context, item int, worker string, body []byte) error {
			outcome, err := decodeOutcome(body)
			if err != nil {
				return err
			}
			c.workers.countDone(worker, 1, 0)
			return done(batch.Tasks[item], outcome)
		},
		giveUp: func(item int, reason string) error {
			task := batch.Tasks[item]
			failure := measure.Measurement{Input: task.Input.Hash, Timeout: task.Timeout,
				Status: measure.Error, Message: "it " + reason, Transient: true}
			return done(task, bench.Outcome{Measurement: failure})
		},
	}
	for _, items := range divide(batch.Tasks) {
		o.jobs = append(o.jobs, &sentJob{items: items, alone: batch.Alone})
	}
	o.turns = newTurns(batch, o.jobs)
	return c.dispatch(ctx, o)
}

// A worker keeps its code cache between jobs, so a job need only outweigh its
// round trips. Each job takes 1/sharesOfRest of the remaining cost (guided self-scheduling),
// so that the last jobs are single files and the workers finish together.
const (
	sharesOfRest = 256
	maxJobTasks  = 32
)

func costOf(task bench.Task) float64 { return cmp.Or(task.Cost, float64(task.Input.Size)) }

// divide returns the indices of each job's tasks. A benchmark that is linked is
// one job, or its objects would be compiled twice.
func divide(tasks []bench.Task) (jobs [][]int) {
	var rest float64
	linked := map[string]int{} // the job of each such benchmark
	for _, task := range tasks {
		if _, known := linked[task.Input.Benchmark]; task.Input.IsLink && !known {
			linked[task.Input.Benchmark] = len(jobs)
			jobs = append(jobs, nil)
		}
		rest += costOf(task)
	}
	var room float64
	for i, task := range tasks {
		cost, last := costOf(task), len(jobs)-1
		if j, isLinked := linked[task.Input.Benchmark]; isLinked {
			jobs[j] = append(jobs[j], i)
		} else if last >= len(linked) && cost < room && len(jobs[last]) < maxJobTasks {
			jobs[last] = append(jobs[last], i)
			room -= cost
		} else {
			jobs = append(jobs, []int{i})
			room = rest/sharesOfRest - cost
		}
		rest -= cost
	}
	return jobs
}

func (c *Coordinator) packBatch(ctx context.Context, batch bench.Batch) (hash string, err error) {
	spec := batchSpec{Batch: batch, Named: map[string]string{}}
	spec.Batch.Tasks = nil
	if spec.Corpus, err = c.packCorpus(ctx, batch.Plan.Corpus); err != nil {
		return "", err
	}
	for _, plan := range spec.Batch.OwnPlans() {
		manifests, err := c.endpoint.PutToolchain(ctx, plan.Tools, pipeline.Needs(plan.Pipeline))
		if err != nil {
			return "", err
		}
		spec.Tools = append(spec.Tools, manifests)
		plan.Tools, plan.Corpus = nil, nil
		for _, path := range plan.NamedFiles() {
			if spec.Named[path], err = c.Data.HashFile(path); err != nil {
				return "", err
			}
		}
	}
	return putMessage(ctx, c.blobs, spec)
}

type packedCorpus struct {
	transfer.Corpus
	file string
}

func (c *Coordinator) packCorpus(ctx context.Context, content *corpus.Corpus) (_ transfer.Corpus, err error) {
	c.packing.Lock()
	defer c.packing.Unlock()
	packed, known := c.corpora[content]
	if !known {
		packed.file = filepath.Join(c.scratch, rand.Text())
		if packed.Corpus, err = c.endpoint.PackCorpus(content, packed.file); err != nil {
			return packed.Corpus, err
		}
		c.corpora[content] = packed
	}
	return packed.Corpus, c.blobs.Put(ctx, packed.Archive, packed.file)
}

// Aside need not wait, since no task runs on this machine.
func (c *Coordinator) Aside(ctx context.Context, work func(context.Context) error) error {
	return work(ctx)
}

func (c *Coordinator) Machine() (string, error) { return measure.OnWorkers, nil }

// DebugFolder is empty, since workers may have different debug packages, and their profiles are added up.
func (c *Coordinator) DebugFolder() string { return "" }
