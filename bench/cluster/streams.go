package cluster

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// The names on the server.
const (
	jobStream    = "TRACKER_JOBS"
	resultStream = "TRACKER_RESULTS"
	objectBucket = "TRACKER_OBJECTS"

	jobPrefix    = "tracker.jobs."    // QUEUE.ORDER.NUMBER
	resultPrefix = "tracker.results." // ORDER
	// The advisories go into the result stream, so that none is missed during a restart.
	exhaustedPrefix = "$JS.EVENT.ADVISORY.CONSUMER.MAX_DELIVERIES." + jobStream + "." // QUEUE

	// These two must not change, or a worker of another version could not be told why it is refused.
	heartbeatSubject = "tracker.status"
	discoverySubject = "tracker.greeting"
)

const (
	maxDeliveries = 2
	// ttl is how long the server keeps results, blobs and idle queues. What is still needed is sent again.
	ttl = 6 * time.Hour
)

// createStreams creates what is missing, and leaves alone what an operator has tuned.
func (c *client) createStreams(ctx context.Context) error {
	for _, config := range []jetstream.StreamConfig{
		{Name: jobStream, Subjects: []string{jobPrefix + ">"}, Retention: jetstream.WorkQueuePolicy,
			MaxAge: 4 * ttl},
		{Name: resultStream, Subjects: []string{resultPrefix + "*", exhaustedPrefix + "*"},
			Retention: jetstream.InterestPolicy, MaxAge: ttl},
	} {
		_, err := c.js.CreateStream(ctx, config)
		if err != nil && !errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
			return err
		}
	}
	_, err := c.js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: objectBucket, TTL: ttl})
	if errors.Is(err, jetstream.ErrBucketExists) {
		return nil
	}
	return err
}

// queue returns the consumer that all the workers of one identity share.
func (c *client) queue(ctx context.Context, name string) (jetstream.Consumer, error) {
	consumer, err := c.js.Consumer(ctx, jobStream, name)
	if !errors.Is(err, jetstream.ErrConsumerNotFound) {
		return consumer, err
	}
	return c.js.CreateOrUpdateConsumer(ctx, jobStream, jetstream.ConsumerConfig{
		Durable: name, FilterSubject: jobPrefix + name + ".>",
		AckWait: c.HeartbeatTimeout, MaxDeliver: maxDeliveries, MaxAckPending: -1,
		MaxWaiting: 1 << 16, InactiveThreshold: ttl,
	})
}

// isGone reports whether an error says that a consumer does not exist.
func isGone(err error) bool {
	return errors.Is(err, jetstream.ErrConsumerNotFound) || errors.Is(err, jetstream.ErrStreamNotFound)
}
