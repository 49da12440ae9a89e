package cluster

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"
)

// An order is one build or one batch, as numbered items in jobs.
type order struct {
	queue string
	jobs  []*sentJob
	turns turns
	// pack uploads all that the jobs need, and returns the hash of their spec.
	pack func(context.Context) (string, error)
	// fill, if set, completes a job from its Items.
	fill func(*job)
	// Exactly one of these two is called for each item, from any goroutine.
	accept func(ctx context.Context, item int, worker string, body []byte) error
	giveUp func(item int, reason string) error
}

// A sentJob is a job as its coordinator tracks it.
type sentJob struct {
	items []int
	alone bool

	held     bool // its turn has not come
	isolated bool // its item comes from a job that exhausted its deliveries
	losses   int
	subject  string // empty while it is to be sent
	sequence uint64
}

// maxLosses bounds how often a job is resent because the server lost the job or one of its blobs.
const maxLosses = 5

// A dispatch is an order in progress. Only its accept calls are concurrent.
type dispatch struct {
	*Coordinator
	order
	id        string
	open      map[int]bool // the items that have no result yet
	spec      string       // as pack gave it last
	sent      int
	results   jetstream.Consumer
	warned    map[string]bool
	accepting *errgroup.Group
	unfetched chan int // the items whose results named an object that the server had lost
}

func (c *Coordinator) dispatch(ctx context.Context, o order) error {
	d := &dispatch{Coordinator: c, order: o, id: rand.Text(), open: map[int]bool{}, warned: map[string]bool{}}
	defer d.withdraw(ctx)
	ctx, abandon := context.WithCancelCause(ctx)
	defer abandon(nil)
	defer c.addWaiter(&waiter{queue: o.queue, since: time.Now(), abandon: abandon})()

	err := d.run(ctx)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (d *dispatch) run(ctx context.Context) error {
	// The upload comes first, so that no job has its turn before it can start.
	if err := d.prepare(ctx); err != nil {
		return err
	}
	defer d.turns.join(ctx, &d.pending)()
	for losses := 1; len(d.jobs) > 0; losses++ {
		if err := d.complete(ctx); err != nil {
			return err
		}
		d.jobs = nil
		for item := range d.unfetched {
			d.jobs = append(d.jobs, &sentJob{items: []int{item}, losses: losses})
		}
	}
	return nil
}

// complete returns once each item of the jobs is accepted, given up, or in unfetched.
func (d *dispatch) complete(ctx context.Context) error {
	for _, j := range d.jobs {
		for _, item := range j.items {
			d.open[item] = true
		}
	}
	d.unfetched = make(chan int, len(d.open))
	defer close(d.unfetched)
	d.accepting, ctx = errgroup.WithContext(ctx)
	d.accepting.SetLimit(2 * runtime.GOMAXPROCS(0))
	err := d.follow(ctx)
	if err := d.accepting.Wait(); err != nil {
		return err
	}
	return err
}

func (d *dispatch) follow(ctx context.Context) error {
	for len(d.open) > 0 {
		if slices.ContainsFunc(d.jobs, func(j *sentJob) bool { return j.losses > maxLosses }) {
			return fmt.Errorf("%s has lost a job or its files %d times; check that server's disk and its limits",
				d.URL, maxLosses+1)
		}
		if err := d.send(ctx); err != nil {
			return err
		}
		if err := d.collect(ctx); err != nil || len(d.open) == 0 {
			return err
		}
		if err := d.retry(ctx, d.findLostJobs); err != nil {
			return fmt.Errorf("cannot follow the jobs on %s: %w", d.URL, err)
		}
	}
	return nil
}

// unsent trims the jobs to their open items, and returns those that are to be sent.
func (d *dispatch) unsent() (jobs []*sentJob) {
	d.turns.release()
	d.jobs = slices.DeleteFunc(d.jobs, func(j *sentJob) bool {
		j.items = slices.DeleteFunc(j.items, func(item int) bool { return !d.open[item] })
		return len(j.items) == 0
	})
	return slices.DeleteFunc(slices.Clone(d.jobs), func(j *sentJob) bool { return j.held || j.subject != "" })
}

func (d *dispatch) close(item int) {
	delete(d.open, item)
	d.turns.end(item)
}

func (d *dispatch) subjects() string { return jobPrefix + d.order.queue + "." + d.id + "." }

// prepare uploads what the jobs need, and makes the consumer of their results.
func (d *dispatch) prepare(ctx context.Context) (err error) {
	if d.spec, err = d.pack(ctx); err != nil {
		return err
	}
	return d.retryQueueing(ctx, func(ctx context.Context) (err error) {
		d.results, err = d.js.CreateOrUpdateConsumer(ctx, resultStream, jetstream.ConsumerConfig{
			Durable: d.id, FilterSubjects: []string{resultPrefix + d.id, exhaustedPrefix + d.order.queue},
			AckWait: d.HeartbeatTimeout, InactiveThreshold: 2 * d.HeartbeatTimeout,
		})
		return err
	})
}

// send prepares again for a job that was lost, since the server may have lost the rest too.
func (d *dispatch) send(ctx context.Context) error {
	if slices.ContainsFunc(d.unsent(), func(j *sentJob) bool { return j.losses > 0 }) {
		if err := d.prepare(ctx); err != nil {
			return err
		}
	}
	return d.retryQueueing(ctx, d.publish)
}

func (d *dispatch) retryQueueing(ctx context.Context, step func(context.Context) error) error {
	if err := d.retry(ctx, step); err != nil {
		return fmt.Errorf("cannot queue jobs on %s: %w", d.URL, err)
	}
	return nil
}

func (d *dispatch) publish(ctx context.Context) error {
	for chunk := range slices.Chunk(d.unsent(), 256) {
		var receipts []jetstream.PubAckFuture
		for _, j := range chunk {
			message := job{Order: d.id, Spec: d.spec, Items: j.items, Alone: j.alone}
			if d.fill != nil {
				d.fill(&message)
			}
			encoded, err := encode(message)
			if err != nil {
				return err
			}
			d.sent++
			receipt, err := d.js.PublishAsync(d.subjects()+strconv.Itoa(d.sent), encoded)
			if err != nil {
				return err
			}
			receipts = append(receipts, receipt)
		}
		for i, receipt := range receipts {
			select {
			case ack := <-receipt.Ok():
				chunk[i].subject, chunk[i].sequence = receipt.Msg().Subject, ack.Sequence
			case err := <-receipt.Err():
				return err
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
	return nil
}

// collect handles results for one heartbeat interval. It leaves a failed fetch to findLostJobs.
func (d *dispatch) collect(ctx context.Context) error {
	for end := time.Now().Add(d.heartbeatInterval()); time.Until(end) > time.Millisecond; {
		changed := d.nextChange()
		batch, err := d.results.Fetch(32, jetstream.FetchMaxWait(max(time.Until(end), time.Millisecond)))
		if err != nil {
			sleep(ctx, redialWait)
			return nil
		}
		for more := true; more; {
			var msg jetstream.Msg
			select {
			case <-ctx.Done():
				return ctx.Err()
			case <-changed.Done():
				return nil
			case j := <-d.turns.due:
				j.held = false
				if d.whileConnected(ctx, d.publish) != nil {
					return nil // send tries again
				}
				continue
			case msg, more = <-batch.Messages():
			}
			if more {
				if err := d.handleResult(ctx, msg); err != nil || len(d.open) == 0 {
					return err
				}
			}
		}
		if batch.Error() != nil {
			sleep(ctx, redialWait)
			break
		}
	}
	return nil
}

// handleResult acknowledges a result once it is recorded. If the ack is lost, the duplicate is ignored.
func (d *dispatch) handleResult(ctx context.Context, msg jetstream.Msg) error {
	if strings.HasPrefix(msg.Subject(), exhaustedPrefix) {
		defer msg.Ack()
		var advisory struct {
			Sequence uint64 `json:"stream_seq"`
		}
		if err := json.Unmarshal(msg.Data(), &advisory); err != nil {
			return err
		}
		return d.isolate(advisory.Sequence)
	}
	r, err := decode[result](msg.Data())
	if err != nil {
		return err
	}
	if r.Error != "" && !r.Missing {
		return fmt.Errorf("worker %s: %s", r.Worker, r.Error)
	}
	if r.Error != "" || !d.open[r.Item] {
		// findLostJobs resends a job that has ended without its results.
		if r.Missing && !d.warned[r.Error] {
			d.warned[r.Error] = true
			d.Warn(fmt.Sprintf("worker %s: %s; sending it again", r.Worker, r.Error))
		}
		_ = msg.Ack()
		return nil
	}
	d.close(r.Item)
	d.accepting.Go(func() error {
		body, err := d.blobs.detach(ctx, r)
		if err == nil {
			err = d.accept(ctx, r.Item, r.Worker, body)
		}
		if errors.Is(err, errMissing) {
			d.Warn(fmt.Sprintf("a result from worker %s: %v; asking for it again", r.Worker, err))
			d.unfetched <- r.Item
			err = nil
		}
		if err == nil {
			_ = msg.Ack()
		}
		return err
	})
	return nil
}
