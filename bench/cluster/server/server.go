// Package server embeds a NATS server, so that a first cluster needs nothing else installed.
package server

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	nats "github.com/nats-io/nats-server/v2/server"

	"tracker/bench/cluster"
)

const startTimeout = time.Minute

// A Server runs until it is closed.
type Server struct {
	URL    string // for this machine
	Public string // for workers, with HOST where any of the machine's names will do

	nats *nats.Server
}

// An Address is where a server listens, and how.
type Address struct {
	Host string
	Port int // 0 for any that is free
	TLS  bool
}

// ParseAddress reads HOST:PORT. With no host it is loopback, and beyond loopback it has TLS.
func ParseAddress(text string) (Address, error) {
	if !strings.Contains(text, ":") {
		text = ":" + text
	}
	host, portText, err := net.SplitHostPort(text)
	port, portErr := strconv.ParseUint(portText, 10, 16)
	if err != nil || portErr != nil || strings.ContainsAny(host, "@/") {
		return Address{}, errors.New("--listen takes HOST:PORT, such as :4222 for this machine alone or 0.0.0.0:4222 for all")
	}
	host = cmp.Or(host, "127.0.0.1")
	return Address{host, int(port), !cluster.IsLoopback(host)}, nil
}

// Start serves clients that have the token, and keeps its streams in dir.
func Start(address Address, token cluster.Token, dir string) (s *Server, err error) {
	if token.Secret() == "" {
		return nil, errors.New("the embedded server needs a token")
	}
	options := &nats.Options{
		Host: address.Host, Port: cmp.Or(address.Port, nats.RANDOM_PORT), Authorization: token.Secret(),
		JetStream: true, StoreDir: dir, NoSigs: true,
		// The default of two seconds turns away a busy worker as if its token were wrong.
		AuthTimeout: startTimeout.Seconds(), TLSTimeout: startTimeout.Seconds(),
		// A client sends up to 500 MiB of an object ahead, and a slow disk must not make it fail.
		StreamMaxBufferedSize: 1 << 30,
	}
	scheme := "nats://"
	if address.TLS {
		scheme = "tls://"
		if options.TLSConfig, err = token.ServerTLS(); err != nil {
			return nil, err
		}
	}
	s = new(Server)
	if s.nats, err = nats.NewServer(options); err != nil {
		return nil, err
	}
	fatal := make(fatalErrors, 1)
	s.nats.SetLogger(fatal, false, false)
	s.nats.Start()
	if len(fatal) > 0 || !s.nats.ReadyForConnections(startTimeout) {
		s.Close()
		fatal.Fatalf("it did not start in %v", startTimeout)
		return nil, fmt.Errorf("cannot serve: %s; give --listen another address, "+
			"or if a tracker is serving there, join it with --cluster", <-fatal)
	}
	port := strconv.Itoa(s.nats.Addr().(*net.TCPAddr).Port)
	own, public := address.Host, address.Host
	if net.ParseIP(address.Host).IsUnspecified() {
		own, public = "localhost", "HOST"
	}
	s.URL, s.Public = scheme+net.JoinHostPort(own, port), scheme+net.JoinHostPort(public, port)
	return s, nil
}

// Close stops the server.
func (s *Server) Close() {
	s.nats.Shutdown()
	s.nats.WaitForShutdown()
}

// fatalErrors is a logger, the only way to learn why a server did not start.
type fatalErrors chan string

func (f fatalErrors) Fatalf(format string, args ...any) {
	select {
	case f <- fmt.Sprintf(format, args...):
	default:
	}
}

func (fatalErrors) Noticef(string, ...any) {}
func (fatalErrors) Warnf(string, ...any)   {}
func (fatalErrors) Errorf(string, ...any)  {}
func (fatalErrors) Debugf(string, ...any)  {}
func (fatalErrors) Tracef(string, ...any)  {}
