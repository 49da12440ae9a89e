package measure

import (
	"fmt"
	"strings"
)

// An IRProblem is a reason not to trust a module's counts. The values are stored, so they must not change.
type IRProblem string

// A module has the first problem that applies.
const (
	NoProblem   IRProblem = ""
	EmptyModule IRProblem = "empty"
	OptNone     IRProblem = "optnone"
	NoInline    IRProblem = "noinline"
	NoTriple    IRProblem = "no-triple"
	// NoBackend is found not in the module, but by asking a toolchain about its Triple.
	NoBackend IRProblem = "no-backend"
	// OutdatedMetadata is found by a toolchain's verifier.
	OutdatedMetadata IRProblem = "outdated-metadata"
)

// IRProblems are the names of the files that have each problem.
type IRProblems map[IRProblem][]string

// Add notes a file's problem, which may be NoProblem.
func (p IRProblems) Add(problem IRProblem, file string) { p[problem] = append(p[problem], file) }

const remake = "make the IR with clang -O3 -Xclang -disable-llvm-passes, or give the sources to tracker corpus add"

// Warnings returns one sentence for each problem that was found.
func (p IRProblems) Warnings() (warnings []string) {
	for _, known := range []struct {
		problem IRProblem
		wording string
	}{
		{OptNone, "most functions are optnone in %s, so passes skip them; " + remake},
		{NoInline, "every function is noinline in %s, so the inliner has nothing to do; leave out -O0 and -fno-inline"},
		{NoTriple, "there is no target triple in %s, so nothing is vectorized or tuned for a CPU; " +
			"add a target triple line"},
		{NoBackend, "a side lacks the target of %s, so nothing is vectorized or tuned for a CPU; " +
			"add it to LLVM_TARGETS_TO_BUILD"},
		{OutdatedMetadata, "a side's verifier rejects metadata in %s, which passes may misread; " +
			"make the IR with a newer clang"},
		{EmptyModule, "the module is empty in %s, so passes have nothing to work on"},
	} {
		if files := p[known.problem]; len(files) > 0 {
			warnings = append(warnings, fmt.Sprintf(known.wording, abbreviate(files)))
		}
	}
	return warnings
}

func abbreviate(files []string) string {
	const named = 3
	if len(files) <= named {
		return strings.Join(files, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(files[:named], ", "), len(files)-named)
}
