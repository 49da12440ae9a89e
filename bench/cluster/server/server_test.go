package server

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"strings"
	"testing"

	"tracker/bench/cluster"
	"tracker/counter"
	"tracker/counter/counters"
	"tracker/pipeline/toolchain/llvmtest"
)

func newToken(t *testing.T) cluster.Token {
	path := filepath.Join(t.TempDir(), "token")
	llvmtest.Must(t, cluster.MakeToken(path))
	token, err := cluster.ReadToken(path, func(warning string) { t.Error(warning) })
	llvmtest.Must(t, err)
	return token
}

func start(t *testing.T, withTLS bool, token cluster.Token) (address string) {
	s, err := Start(Address{Host: "127.0.0.1", TLS: withTLS}, token, t.TempDir())
	llvmtest.Must(t, err)
	t.Cleanup(s.Close)
	_, address, _ = strings.Cut(s.URL, "://")
	return address
}

func bestCounter() (counter.Counter, error) { return counters.New("") }

// join returns nil if a worker gets as far as taking jobs.
func join(t *testing.T, url string, token cluster.Token) error {
	ctx, joined := context.WithCancel(t.Context())
	defer joined()
	w := &cluster.Worker{Dir: t.TempDir(), Jobs: 1, NewCounter: bestCounter}
	w.Note = func(string) { joined() }
	err := w.Serve(ctx, cluster.Access{URL: url, Token: token, HeartbeatTimeout: cluster.DefaultHeartbeatTimeout, Warn: func(warning string) { t.Error(warning) }})
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

func TestLoopbackIsTheDefaultAndAllElseHasTLS(t *testing.T) {
	for text, want := range map[string]Address{
		"4222": {"127.0.0.1", 4222, false}, ":0": {"127.0.0.1", 0, false}, "[::1]:1": {"::1", 1, false}, "localhost:1": {"localhost", 1, false},
		"0.0.0.0:1": {"0.0.0.0", 1, true}, "[::]:1": {"::", 1, true}, "example.com:1": {"example.com", 1, true},
		"host": {}, ":65536": {}, "nats://host:1": {}, "secret@host:1": {},
	} {
		if got, err := ParseAddress(text); got != want || (err != nil) != (want == Address{}) {
			t.Errorf("%s gave %+v, %v", text, got, err)
		}
	}
}

func TestTheTokenIsAllThatTLSNeeds(t *testing.T) {
	token := newToken(t)
	address := start(t, true, token)
	llvmtest.Must(t, join(t, "tls://"+address, token))
	llvmtest.Must(t, join(t, address, token))
	for _, other := range []cluster.Token{newToken(t), {}} {
		if err := join(t, "tls://"+address, other); !strings.Contains(fmt.Sprint(err), "has not proved who it is") {
			t.Errorf("with another token: %v", err)
		}
	}
}

func TestAWorkerFollowsItsServerUntilTheTokenChanges(t *testing.T) {
	token, address := newToken(t), Address{Host: "127.0.0.1"}
	joined, ended := make(chan bool, 10), make(chan error)
	w := &cluster.Worker{Dir: t.TempDir(), Jobs: 1, NewCounter: bestCounter, Note: func(note string) {
		if strings.Contains(note, "takes jobs") {
			joined <- true
		}
	}}
	for i, withTLS := range []bool{false, true, false} {
		address.TLS = withTLS
		s, err := Start(address, token, t.TempDir())
		llvmtest.Must(t, err)
		if i == 0 {
			address.Port = s.nats.Addr().(*net.TCPAddr).Port
			go func() {
				ended <- w.Serve(t.Context(), cluster.Access{URL: s.URL, Token: token, HeartbeatTimeout: cluster.DefaultHeartbeatTimeout, Warn: func(string) {}})
			}()
		}
		select {
		case <-joined:
		case err := <-ended:
			t.Fatalf("with TLS %v: %v", withTLS, err)
		}
		s.Close()
	}
	s, err := Start(address, newToken(t), t.TempDir())
	llvmtest.Must(t, err)
	defer s.Close()
	if err := <-ended; !strings.Contains(fmt.Sprint(err), "refuses the token") {
		t.Errorf("got %v", err)
	}
}

func TestNoServerStartsWithoutAFitToken(t *testing.T) {
	short, err := cluster.ReadToken(llvmtest.Write(t, t.TempDir(), "token", "short"), func(string) {})
	llvmtest.Must(t, err)
	for want, token := range map[string]cluster.Token{"needs a token": {}, "too few": short} {
		if _, err := Start(Address{Host: "127.0.0.1", TLS: true}, token, t.TempDir()); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAClientWithoutTheTokenGetsNothing(t *testing.T) {
	token := newToken(t)
	for _, c := range []struct {
		withTLS bool
		connect string
	}{{false, `{}`}, {false, `{"auth_token":"wrong"}`}, {true, `{"auth_token":"` + token.Secret() + `"}`}} {
		conn, err := net.Dial("tcp", start(t, c.withTLS, token))
		llvmtest.Must(t, err)
		defer conn.Close()
		answers := bufio.NewReader(conn)
		_, err = answers.ReadString('\n')
		llvmtest.Must(t, err)
		fmt.Fprintf(conn, "CONNECT %s\r\nSUB reply 1\r\nPUB $JS.API.INFO reply 0\r\n\r\nPING\r\n", c.connect)
		// The read ends because the server hangs up.
		if rest, _ := io.ReadAll(answers); strings.Contains(string(rest), "MSG") || strings.Contains(string(rest), "PONG") {
			t.Errorf("%+v got %q", c, rest)
		}
	}
}
