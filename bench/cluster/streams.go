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

	heartbeatSubject = "tracker.status"
	discoverySubject = "tracker.greeting"
)

const (
	maxDeliveries = 2
	// ttl is that of all on the server. What is still wanted is sent again.
	ttl = 6 * time.Hour
)

// createStreams creates what is missing, and leaves alone what an operator has tuned.
func (l *client) createStreams(ctx context.Context) error {
	for _, config := range []jetstream.StreamConfig{
		{Name: jobStream, Subjects: []string{jobPrefix + ">"}, Retention: jetstream.WorkQueuePolicy, MaxAge: 4 * ttl},
		{Name: resultStream, Subjects: []string{resultPrefix + "*", exhaustedPrefix + "*"}, Retention: jetstream.InterestPolicy, MaxAge: ttl},
	} {
		if _, err := l.js.CreateStream(ctx, config); err != nil && !errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
			return err
		}
	}
	_, err := l.js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: objectBucket, TTL: ttl})
	if errors.Is(err, jetstream.ErrBucketExists) {
		return nil
	}
	return err
}

// queue returns the consumer that all the workers of one kind share.
func (l *client) queue(ctx context.Context, name string) (jetstream.Consumer, error) {
	consumer, err := l.js.Consumer(ctx, jobStream, name)
	if !errors.Is(err, jetstream.ErrConsumerNotFound) {
		return consumer, err
	}
	return l.js.CreateOrUpdateConsumer(ctx, jobStream, jetstream.ConsumerConfig{
		Durable: name, FilterSubject: jobPrefix + name + ".>",
		AckWait: l.Patience, MaxDeliver: maxDeliveries, MaxAckPending: -1, MaxWaiting: 1 << 16, InactiveThreshold: ttl,
	})
}

// isGone reports whether an error says that a consumer does not exist.
func isGone(err error) bool {
	return errors.Is(err, jetstream.ErrConsumerNotFound) || errors.Is(err, jetstream.ErrStreamNotFound)
}
