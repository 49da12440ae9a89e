package cluster

import (
	"context"
	"fmt"
	"slices"

	"github.com/nats-io/nats.go/jetstream"
)

// isolate splits a job that has used up its deliveries. Each of its items gets
// a worker to itself, so that only the one at fault fails.
func (d *dispatch) isolate(sequence uint64) error {
	d.unsent()
	i := slices.IndexFunc(d.jobs, func(j *sentJob) bool { return j.subject != "" && j.sequence == sequence })
	if i < 0 {
		return nil
	}
	j := d.jobs[i]
	d.jobs = slices.Delete(d.jobs, i, i+1)
	if j.isolated {
		d.close(j.items[0])
		return d.giveUp(j.items[0], fmt.Sprintf("lost its worker %d times, and may be what kills them; "+
			"see the workers' logs and their memory", 2*maxDeliveries))
	}
	for _, item := range j.items {
		d.jobs = append(d.jobs, &sentJob{items: []int{item}, alone: true, isolated: true})
	}
	return nil
}

// findLostJobs marks for resending the jobs from which no result can still come. Any server
// may lose messages, and an embedded one loses all of them when it restarts.
func (d *dispatch) findLostJobs(ctx context.Context) error {
	stream, err := d.js.Stream(ctx, jobStream)
	if err != nil {
		return err
	}
	queued, err := stream.Info(ctx, jetstream.WithSubjectFilter(d.subjects()+"*"))
	if err != nil {
		return err
	}
	queue, err := d.client.queue(ctx, d.order.queue)
	if err != nil {
		return err
	}
	// A job's results and its advisory are stored before it ends, so check the results last.
	results, err := d.results.Info(ctx)
	gone := isGone(err)
	if !gone && (err != nil || results.NumPending > 0) {
		return err
	}
	if gone {
		// Workers may be dropping these jobs at this moment.
		if err := stream.Purge(ctx, jetstream.WithPurgeSubject(d.subjects()+"*")); err != nil {
			return err
		}
	} else if results.NumAckPending > 0 {
		return nil
	}
	d.unsent()
	for _, j := range d.jobs {
		ended := queued.State.Subjects[j.subject] == 0 || j.sequence <= queue.CachedInfo().AckFloor.Stream
		if j.subject != "" && (gone || ended) {
			j.subject = ""
			j.losses++
		}
	}
	return nil
}

// withdraw cancels the remaining jobs. If it fails, the consumer expires, with the same effect.
func (d *dispatch) withdraw(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), d.heartbeatInterval())
	defer cancel()
	if d.results == nil || d.js.DeleteConsumer(ctx, resultStream, d.id) != nil {
		return
	}
	if stream, err := d.js.Stream(ctx, jobStream); err == nil {
		_ = stream.Purge(ctx, jetstream.WithPurgeSubject(d.subjects()+"*"))
	}
}
