package web

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"runtime/debug"
	"strings"
	"time"

	"tracker/bench/history"
)

const (
	// answersAtOnce bounds the memory that requests take.
	answersAtOnce = 2
	// causeTime is for how long into a request the causes of more change points are looked for.
	causeTime    = 100 * time.Millisecond
	requestLimit = time.Minute
	// memoryGoal has the collector run sooner, where it would let the heap double.
	memoryGoal = 220 << 20
)

// Serve gives the pages and the JSON API until ctx ends. On a loopback address it refuses any other
// host name, through which a site in the user's browser could read the history.
func (a *Archive) Serve(ctx context.Context, listener net.Listener) error {
	if os.Getenv("GOMEMLIMIT") == "" {
		defer debug.SetMemoryLimit(debug.SetMemoryLimit(memoryGoal))
	}
	handler := a.handler()
	if address, ok := listener.Addr().(*net.TCPAddr); ok && address.IP.IsLoopback() {
		handler = localOnly(handler)
	}
	server := &http.Server{
		Handler: handler, MaxHeaderBytes: 64 << 10,
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: requestLimit, WriteTimeout: requestLimit, IdleTimeout: requestLimit,
	}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func localOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if host := (&url.URL{Host: r.Host}).Hostname(); !strings.EqualFold(host, "localhost") && !net.ParseIP(host).IsLoopback() {
			http.Error(w, "This server answers only to localhost. Have a proxy send that as the Host, or give tracker serve another --address.", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func (a *Archive) handler() http.Handler {
	mux, turns := http.NewServeMux(), make(chan struct{}, answersAtOnce)
	for pattern, answer := range map[string]func(*request, io.Writer) error{
		"/{$}": (*request).commits, "/graphs": (*request).graphs, "/passes": (*request).graphs, "/compare": (*request).comparison,
		"/api/history": (*request).historyJSON, "/api/graphs": (*request).graphs, "/api/passes": (*request).graphs, "/api/compare": (*request).comparison,
		"/": func(r *request, _ io.Writer) error { return history.NotStored("there is no page at this address") },
	} {
		mux.HandleFunc("GET "+pattern, func(w http.ResponseWriter, r *http.Request) {
			select {
			case turns <- struct{}{}:
			case <-r.Context().Done():
				return
			}
			// The turn ends before the answer is sent, so that a slow reader holds up no one.
			status, body := func() (int, []byte) {
				defer func() { <-turns }()
				return newRequest(a, r).answer(w.Header(), answer)
			}()
			w.WriteHeader(status)
			w.Write(body)
		})
	}
	// These are llvm-compile-time-tracker's addresses.
	for old, current := range map[string]string{"/compare.php": "compare", "/graphs.php": "graphs", "/index.php": "./"} {
		mux.HandleFunc("GET "+old, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Location", current+"?"+r.URL.Query().Encode())
			w.WriteHeader(http.StatusFound)
		})
	}
	return mux
}
