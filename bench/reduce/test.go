package reduce

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"tracker/bench"
	"tracker/measure"
)

// A Goal is the kind of regression that a reduction keeps.
type Goal string

const (
	Slowdown Goal = "ratio" // of instructions, or of peak memory
	Crash    Goal = "crash"
	Timeout  Goal = "timeout"
)

const (
	// DefaultExtra is well above what two builds differ by in work that a
	// process does once. Without it, any tiny module could show any ratio.
	DefaultExtra = 1e6
	// A rebuild alone can move one file by this much.
	noiseRatio = 1.003
	// Unless a ratio is asked for, a cut must keep this part of the largest
	// slowdown so far, so that a lesser one elsewhere cannot take its place,
	keptShare = 0.8
	// but need not keep more than this, which is obvious enough.
	sufficientRatio = 2.0

	// C-Vise can cut a source down to work that a compiler does once, at any ratio. So unless --extra
	// is given, a cut must keep this part of the input's extra instructions, or as many as start-up costs.
	keptExtra = 0.25
	// Another form of an input has the same slowdown if its extra instructions are within this factor.
	sameExtra = 1.5

	minTimeout = 2 * time.Second
)

// A test is a reducer's interestingness test: it says which candidates keep a regression.
type test struct {
	goal      Goal
	ratio     float64
	rises     bool // the ratio follows the candidates
	extra     int64
	signature []string
	timeout   time.Duration // follows the last candidate that was kept
}

// newTest makes the test for what the original input shows.
func newTest(original Candidate, metric measure.Metric, ratio float64, extra int64) (*test, error) {
	t := &test{ratio: ratio, extra: extra, signature: signatureOf(original.messages[1])}
	switch {
	case original.FromStatus != measure.OK:
		return nil, fmt.Errorf("the old side already fails on it (%s); if the new side fixes that, "+
			"swap --from and --to:\n%s", original.FromStatus, original.messages[0])
	case original.ToStatus == measure.Error:
		return nil, errors.New("the new side refuses it, which is neither a slowdown, a crash nor a timeout:\n" +
			original.messages[1])
	case original.ToStatus == measure.Crash:
		t.goal = Crash
	case original.ToStatus == measure.Timeout:
		t.goal = Timeout
	default:
		t.goal = Slowdown
		if ratio == 0 {
			t.rises = true
			t.ratio = noiseRatio
		}
	}
	if !t.holds(original) {
		return nil, fmt.Errorf("net of start-up it costs %d %s on the old side and %d on the new, "+
			"and the test needs %g times as many (--ratio) and %d more (--extra)",
			*original.From, costUnit(metric), *original.To, t.ratio, extra)
	}
	t.follow(original)
	return t, nil
}

func costUnit(metric measure.Metric) string {
	if metric.Is(measure.PeakMemory) {
		return "bytes"
	}
	return "instructions"
}

// outweigh keeps the slowdown large enough to be seen beside start-up, if the original's is.
func (t *test) outweigh(startup int64, original Candidate) {
	if t.goal == Slowdown {
		t.extra = max(t.extra, min(startup, int64(keptExtra*float64(original.extra()))))
	}
}

// follow raises the bar for later candidates to what the best one shows.
func (t *test) follow(c Candidate) {
	t.timeout = max(minTimeout, bench.TimeoutFactor*c.wall)
	if t.rises {
		t.ratio = max(t.ratio, min(sufficientRatio, 1+keptShare*(*c.Ratio-1)))
	}
}

func (t *test) holds(c Candidate) bool {
	switch {
	case c.FromStatus != measure.OK:
		return false
	case t.goal == Crash:
		return c.ToStatus == measure.Crash && slices.Equal(signatureOf(c.messages[1]), t.signature)
	case t.goal == Timeout:
		return c.ToStatus == measure.Timeout
	}
	return c.Ratio != nil && *c.Ratio >= t.ratio && c.extra() >= t.extra
}

// survives reports whether another form of an input has the regression that the input has.
func (t *test) survives(input, other Candidate) bool {
	if !t.holds(other) || t.goal != Slowdown {
		return t.holds(other)
	}
	share := float64(other.extra()) / float64(input.extra())
	return 1/sameExtra <= share && share <= sameExtra
}

// crashMark matches what tells one crash from another, and names nothing in the input.
var crashMark = regexp.MustCompile(`Assertion .* failed|UNREACHABLE executed at \S+|` +
	`LLVM ERROR: [a-zA-Z ]*|Running pass ["'][\w -]*|killed by \w+|command failed with exit code \d+`)

func signatureOf(message string) []string { return crashMark.FindAllString(message, -1) }

var (
	warningKind = regexp.MustCompile(`(?m)\bwarning: .*\[(-W[^],]+)[^]]*\]$`)
	// Removing a use or a definition gives these, so most cuts could not be made without them.
	harmlessWarning = regexp.MustCompile(`^-W(unused|unneeded|undefined-(internal|inline)|missing-prototypes)`)
)

// warningsIn returns the kinds of warning that a cut must not add. They mark code that has lost
// its meaning, such as a call with no declaration, on which a compiler does other work.
func warningsIn(stderr string) (kinds []string) {
	for _, match := range warningKind.FindAllStringSubmatch(stderr, -1) {
		if kind := match[1]; !harmlessWarning.MatchString(kind) && !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}
