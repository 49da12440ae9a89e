// Package cluster does a bench's builds and tasks on other machines, through NATS JetStream.
//
// A Coordinator turns each build or batch into an order: some jobs on a work
// queue, and a consumer of their results. Deleting that consumer cancels the
// jobs. The server holds nothing that cannot be sent again.
package cluster

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// DefaultHeartbeatTimeout is the usual Access.Patience. Tests use a shorter one.
const DefaultHeartbeatTimeout = 15 * time.Second

// Access says how to reach a cluster.
type Access struct {
	URL   string
	Token Token
	// HeartbeatTimeout is how long a worker may be silent before its jobs go to another.
	HeartbeatTimeout time.Duration
	Warn             func(message string)
}

func (a Access) heartbeatInterval() time.Duration { return a.HeartbeatTimeout / 3 }

// parseURL's errors never quote the text, which may hold a secret.
func parseURL(text string) (*url.URL, error) {
	if strings.Contains(text, "@") {
		return nil, errors.New("the URL of --cluster holds a credential, which a process list would show; " +
			"put the token in a file, and give --token-file")
	}
	if !strings.Contains(text, "://") {
		text = "nats://" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "nats" && u.Scheme != "tls" || u.Hostname() == "" ||
		strings.Contains(text, ",") || strings.TrimSuffix(text, "/") != u.Scheme+"://"+u.Host {
		return nil, errors.New("--cluster takes one URL, such as nats://localhost:4222 or tls://HOST:4222")
	}
	return u, nil
}

func mayBePlain(u *url.URL) bool { return u.Scheme != "tls" && IsLoopback(u.Hostname()) }

// A client is a connection that survives restarts of the server.
type client struct {
	Access
	conn *nats.Conn
	js   jetstream.JetStream

	lock    sync.Mutex
	changed context.Context // ends when the connection next drops or returns
	change  context.CancelFunc
}

const (
	redialWait     = 250 * time.Millisecond
	requestTimeout = 30 * time.Second
)

// unreachableError is the error for a server that may yet start.
type unreachableError struct{ error }

func dial(ctx context.Context, access Access) (*client, error) {
	u, err := parseURL(access.URL)
	if err != nil {
		return nil, err
	}
	c := &client{Access: access}
	c.noteChange()
	options := nats.GetDefaultOptions()
	options.Url, options.Token, options.Timeout = u.String(), access.Token.Secret(), 10*time.Second
	options.IgnoreDiscoveredServers = true
	options.MaxReconnect, options.ReconnectWait, options.ReconnectJitterTLS = -1, redialWait, redialWait
	// Do not buffer while disconnected: the restarted server may have lost the stream.
	options.ReconnectBufSize = -1
	options.PingInterval = DefaultHeartbeatTimeout
	options.DisconnectedErrCB = func(*nats.Conn, error) { c.noteChange() }
	options.ReconnectedCB = func(*nats.Conn) { c.noteChange() }
	options.ClosedCB = func(*nats.Conn) { c.noteChange() }
	options.AsyncErrorCB = func(*nats.Conn, *nats.Subscription, error) {} // each such error also fails some call
	options.ReconnectErrCB = func(conn *nats.Conn, err error) {
		if isUnverified(err) || errors.Is(err, nats.ErrSecureConnWanted) {
			conn.Close()
		}
	}
	if mayBePlain(u) {
		c.conn, err = options.Connect()
	}
	if !mayBePlain(u) || isUnverified(err) {
		options.Secure, options.TLSConfig = true, access.Token.clientTLS(u.Hostname())
		c.conn, err = options.Connect()
	}
	if err != nil {
		return nil, c.explain(err)
	}
	if err := c.prepare(ctx); err != nil {
		c.conn.Close()
		return nil, err
	}
	return c, nil
}

// tooOld matches the releases whose consumers have only one filter.
var tooOld = regexp.MustCompile(`^(1|2\.\d)\.`)

func (c *client) prepare(ctx context.Context) (err error) {
	if version := c.conn.ConnectedServerVersion(); tooOld.MatchString(version) {
		return fmt.Errorf("%s is NATS %s; "+
			"run 2.10 or later there, or use the tracker's own server with --listen", c.URL, version)
	}
	if c.js, err = jetstream.New(c.conn, jetstream.WithDefaultTimeout(requestTimeout)); err != nil {
		return err
	}
	if err := c.retry(ctx, c.createStreams); err != nil {
		return fmt.Errorf("cannot use JetStream at %s: %w; start that server with -js", c.URL, err)
	}
	if !c.conn.AuthRequired() {
		c.Warn(c.URL + " asks for no credential, " +
			"so whoever reaches it can run commands on every worker; give it a token")
	}
	return nil
}

func isUnverified(err error) bool {
	_, unproved := errors.AsType[*tls.CertificateVerificationError](err)
	return unproved
}

func (c *client) explain(err error) error {
	switch {
	case errors.Is(err, nats.ErrAuthorization) && c.Token.Secret() == "":
		return fmt.Errorf("%s wants a token; give --token-file a copy of the coordinator's file", c.URL)
	case errors.Is(err, nats.ErrAuthorization):
		return fmt.Errorf("%s refuses the token; give --token-file a copy of the coordinator's file", c.URL)
	case errors.Is(err, nats.ErrSecureConnWanted):
		return fmt.Errorf("%s offers no TLS, without which nothing is sent beyond loopback; "+
			"give that server a certificate", c.URL)
	case isUnverified(err):
		return fmt.Errorf("%s has not proved who it is (%w); "+
			"for a tracker's own server give --token-file a copy of its token, "+
			"and for another set SSL_CERT_FILE to its authority", c.URL, err)
	}
	return unreachableError{fmt.Errorf("cannot reach %s: %w", c.URL, err)}
}

func (c *client) noteChange() {
	c.lock.Lock()
	defer c.lock.Unlock()
	if c.change != nil {
		c.change()
	}
	c.changed, c.change = context.WithCancel(context.Background())
}

func (c *client) nextChange() context.Context {
	c.lock.Lock()
	defer c.lock.Unlock()
	return c.changed
}

var (
	errDropped  = errors.New("the connection dropped")
	errRejected = errors.New("the server has come back with another token or other TLS settings; " +
		"check them, and run again")
)

// whileConnected waits for the connection, and then gives work a context that ends when the connection drops.
func (c *client) whileConnected(ctx context.Context, work func(context.Context) error) error {
	changed := c.nextChange()
	for ; !c.conn.IsConnected(); changed = c.nextChange() {
		if c.conn.IsClosed() {
			return errRejected
		}
		select {
		case <-changed.Done():
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	connected, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(changed, cancel)()
	err := work(connected)
	if err == nil || changed.Err() == nil && c.conn.IsConnected() {
		return err
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return errDropped
}

const maxTries = 3

// retry repeats work whenever the connection drops. After other errors it recreates
// the streams, which a restarted server may have lost, and tries up to maxTries times.
func (c *client) retry(ctx context.Context, work func(context.Context) error) error {
	for tries := 1; ; {
		err := c.whileConnected(ctx, func(ctx context.Context) error {
			if tries > 1 {
				if err := c.createStreams(ctx); err != nil {
					return err
				}
			}
			return work(ctx)
		})
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, errDropped):
		case tries == maxTries || errors.Is(err, errMissing) || errors.Is(err, errRejected):
			return err
		default:
			tries++
			sleep(ctx, redialWait)
		}
	}
}

// sleep returns false if ctx has ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}
