// Package cluster does a bench's builds and tasks on other machines, through NATS JetStream.
//
// A Coordinator turns each build or batch into an order: some jobs on a work
// queue, and a consumer of their results. A worker does a job for as long as
// that consumer exists. The server holds nothing that cannot be sent again.
package cluster

import (
	"cmp"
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

// DefaultPatience is the Access.Patience of all but tests.
const DefaultPatience = 15 * time.Second

// Access says how to reach a cluster.
type Access struct {
	URL   string
	Token Token
	// Patience is how long a worker may be silent before its jobs go to another.
	Patience time.Duration
	Warn     func(message string)
}

// heartbeatInterval is the time between signs of life.
func (a Access) heartbeatInterval() time.Duration { return a.Patience / 3 }

// parseURL never repeats the text, which may hold a secret.
func parseURL(text string) (*url.URL, error) {
	if strings.Contains(text, "@") {
		return nil, errors.New("the URL of --cluster holds a credential, which a process list would show; put the token in a file, and give --token-file")
	}
	if !strings.Contains(text, "://") {
		text = "nats://" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "nats" && u.Scheme != "tls" || u.Hostname() == "" || strings.Contains(text, ",") || strings.TrimSuffix(text, "/") != u.Scheme+"://"+u.Host {
		return nil, errors.New("--cluster takes one URL, such as nats://localhost:4222 or tls://HOST:4222")
	}
	return u, nil
}

func mayBePlain(u *url.URL) bool { return u.Scheme != "tls" && IsLoopback(u.Hostname()) }

// A client is a connection that outlasts restarts of the server.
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
	l := &client{Access: access}
	l.noteChange()
	options := nats.GetDefaultOptions()
	options.Url, options.Token, options.Timeout = u.String(), access.Token.Secret(), 10*time.Second
	options.IgnoreDiscoveredServers = true
	options.MaxReconnect, options.ReconnectWait, options.ReconnectJitterTLS = -1, redialWait, redialWait
	// What is sent while the server is away fails, rather than reach one that has forgotten its subject.
	options.ReconnectBufSize = -1
	options.PingInterval = DefaultPatience
	options.DisconnectedErrCB = func(*nats.Conn, error) { l.noteChange() }
	options.ReconnectedCB = func(*nats.Conn) { l.noteChange() }
	options.ClosedCB = func(*nats.Conn) { l.noteChange() }
	options.AsyncErrorCB = func(*nats.Conn, *nats.Subscription, error) {} // each also fails some call
	options.ReconnectErrCB = func(conn *nats.Conn, err error) {
		if isUnverified(err) || errors.Is(err, nats.ErrSecureConnWanted) {
			conn.Close()
		}
	}
	if mayBePlain(u) {
		l.conn, err = options.Connect()
	}
	if !mayBePlain(u) || isUnverified(err) {
		options.Secure, options.TLSConfig = true, access.Token.clientTLS(u.Hostname())
		l.conn, err = options.Connect()
	}
	if err != nil {
		return nil, l.explain(err)
	}
	if err := l.prepare(ctx); err != nil {
		l.conn.Close()
		return nil, err
	}
	return l, nil
}

// tooOld matches the releases whose consumers have only one filter.
var tooOld = regexp.MustCompile(`^(1|2\.\d)\.`)

func (l *client) prepare(ctx context.Context) (err error) {
	if version := l.conn.ConnectedServerVersion(); tooOld.MatchString(version) {
		return fmt.Errorf("%s is NATS %s; run 2.10 or later there, or use the tracker's own server with --listen", l.URL, version)
	}
	if l.js, err = jetstream.New(l.conn, jetstream.WithDefaultTimeout(requestTimeout)); err != nil {
		return err
	}
	if err := l.retry(ctx, l.createStreams); err != nil {
		return fmt.Errorf("cannot use JetStream at %s: %w; start that server with -js", l.URL, err)
	}
	if !l.conn.AuthRequired() {
		l.Warn(l.URL + " asks for no credential, so whoever reaches it can run commands on every worker; give it a token")
	}
	return nil
}

func isUnverified(err error) bool {
	_, unproved := errors.AsType[*tls.CertificateVerificationError](err)
	return unproved
}

func (l *client) explain(err error) error {
	switch {
	case errors.Is(err, nats.ErrAuthorization) && l.Token.Secret() == "":
		return fmt.Errorf("%s wants a token; give --token-file a copy of the coordinator's file", l.URL)
	case errors.Is(err, nats.ErrAuthorization):
		return fmt.Errorf("%s refuses the token; give --token-file a copy of the coordinator's file", l.URL)
	case errors.Is(err, nats.ErrSecureConnWanted):
		return fmt.Errorf("%s offers no TLS, without which nothing is sent beyond loopback; give that server a certificate", l.URL)
	case isUnverified(err):
		return fmt.Errorf("%s has not proved who it is (%w); for a tracker's own server give --token-file a copy of its token, and for another set SSL_CERT_FILE to its authority", l.URL, err)
	}
	return unreachableError{fmt.Errorf("cannot reach %s: %w", l.URL, err)}
}

func (l *client) noteChange() {
	l.lock.Lock()
	defer l.lock.Unlock()
	if l.change != nil {
		l.change()
	}
	l.changed, l.change = context.WithCancel(context.Background())
}

func (l *client) nextChange() context.Context {
	l.lock.Lock()
	defer l.lock.Unlock()
	return l.changed
}

var (
	errDropped  = errors.New("the connection dropped")
	errRejected = errors.New("the server has come back with another token or other TLS settings; check them, and run again")
)

// whileConnected waits for the connection, and then gives work a context that ends with it.
func (l *client) whileConnected(ctx context.Context, work func(context.Context) error) error {
	changed := l.nextChange()
	for ; !l.conn.IsConnected(); changed = l.nextChange() {
		if l.conn.IsClosed() {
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
	if err != nil && (changed.Err() != nil || !l.conn.IsConnected()) {
		return cmp.Or(ctx.Err(), errDropped)
	}
	return err
}

const maxTries = 3

// retry repeats work through any loss of the connection, and a few times
// besides: the server may have come back without its streams.
func (l *client) retry(ctx context.Context, work func(context.Context) error) error {
	for tries := 1; ; {
		err := l.whileConnected(ctx, func(ctx context.Context) error {
			if tries > 1 {
				if err := l.createStreams(ctx); err != nil {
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

// sleep reports whether ctx has lasted.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}
