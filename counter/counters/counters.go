// Package counters finds a counter by name, or the best one that works on this machine.
package counters

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"time"

	"tracker/counter"
	"tracker/counter/native"
	"tracker/counter/perf"
	"tracker/counter/translate"
	"tracker/counter/valgrind"
)

// Names are the values of --counter, the best first.
var Names = []string{translate.Name, translate.NameV3, perf.Name, valgrind.Name}

// New is Choose without the warning.
func New(name string) (counter.Counter, error) {
	c, _, err := Choose(name)
	return c, err
}

// Choose returns the named counter, or with no name the best that works on this machine. If that is a fallback,
// warning says why. The caller should Flush the counter when done.
func Choose(name string) (c counter.Counter, warning string, err error) {
	if name == "" {
		best, err := defaultCounter()
		if err != nil {
			return nil, "", err
		}
		name, warning = best.name, best.warning
	}
	c, err = byName(name)
	return c, warning, err
}

func byName(name string) (counter.Counter, error) {
	switch name {
	case translate.Name:
		return translate.New()
	case translate.NameV3:
		return translate.NewV3()
	case perf.Name:
		return perf.New()
	case valgrind.Name:
		return valgrind.New()
	}
	return nil, fmt.Errorf("unknown counter %q; choose from %s", name, strings.Join(Names, ", "))
}

type choice struct{ name, warning string }

// defaultCounter chooses once, so that a process never changes its counter midway.
var defaultCounter = sync.OnceValues(func() (choice, error) {
	var reasons []string
	var err error
	for _, name := range Names {
		if name == translate.NameV3 && !mayNeedV3(err) {
			continue
		}
		if err = tryCounter(name); err != nil {
			reasons = append(reasons, fmt.Sprintf("%s: %v", name, err))
			continue
		}
		best := choice{name: name}
		if name != translate.Name && name != translate.NameV3 {
			best.warning = fmt.Sprintf("counting with %s, because no better counter works here (%s); "+
				"--counter %[1]s silences this", name, strings.Join(reasons, "; "))
		}
		return best, nil
	}
	return choice{}, fmt.Errorf("no counter works here (%s)", strings.Join(reasons, "; "))
})

// mayNeedV3 reports whether translate failed on true as it does when the C library needs x86-64-v3. A library that
// is not marked as such checks the CPU itself, and its loader exits.
func mayNeedV3(err error) bool {
	refusal, refused := errors.AsType[*counter.Refusal](err)
	return refused && refusal.Instead == translate.NameV3 || errors.Is(err, errLoaderGaveUp)
}

func tryCounter(name string) error {
	c, err := byName(name)
	if err != nil {
		return err
	}
	defer c.Flush()
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	if name == valgrind.Name {
		// It takes half a second to start, and no counter comes after it: try only the tracing.
		_, err = native.Run(ctx, trueCommand())
		return err
	}
	_, err = CountTrue(ctx, c)
	return err
}

func trueCommand() counter.Command {
	path, err := exec.LookPath("true")
	if err != nil {
		path = "/bin/true"
	}
	return counter.Command{Path: path, Args: []string{"true"}, Isolated: true}
}

var errLoaderGaveUp = errors.New("the loader gave up on true")

// CountTrue tries a counter on the machine's own true.
func CountTrue(ctx context.Context, c counter.Counter) (instructions uint64, err error) {
	const loaderFailure = 127
	result, err := c.Count(ctx, trueCommand())
	switch {
	case err != nil:
		return 0, err
	case result.ExitCode == loaderFailure:
		return 0, errLoaderGaveUp
	case result.ExitCode != 0:
		return 0, fmt.Errorf("true ended with status %d, signal %d", result.ExitCode, result.Signal)
	}
	return result.Instructions, nil
}

// ErrNoProfiles is CountOnce's error for a command that asks for a profile in vain. The command has not run.
var ErrNoProfiles = errors.New("gives only a total, and no cost by function")

// CountOnce counts one command, and returns the name of the counter that did. With no name given,
// it falls back on a counter that this command needs and the machine's own programs do not.
func CountOnce(ctx context.Context, name string, warn func(string),
	command counter.Command) (string, counter.Result, error) {
	c, warning, err := Choose(name)
	if err != nil {
		return "", counter.Result{}, err
	}
	defer c.Flush()
	if warning != "" {
		warn(warning)
	}
	if command.Profile && !c.Profiles() {
		return "", counter.Result{}, fmt.Errorf("the %s counter %w", c.Name(), ErrNoProfiles)
	}
	result, err := c.Count(ctx, command)
	if refusal, ok := errors.AsType[*counter.Refusal](err); ok && name == "" && refusal.Untouched {
		return CountOnce(ctx, refusal.Instead, warn, command)
	}
	return c.Name(), result, err
}
