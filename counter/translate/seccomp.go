//go:build linux && amd64

package translate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sys/unix"
)

// A condition is BPF code that skips the instruction after it when a call does not need its rule.
type condition []unix.SockFilter

// Offsets in the kernel's seccomp_data.
const (
	seccompNumber = 0
	seccompPCHigh = 12
	seccompArgs   = 16
)

func bpfLoad(offset int) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: uint32(offset)}
}

func bpfJump(test uint16, value uint32, ifTrue, ifFalse int) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_JMP | test, K: value, Jt: uint8(ifTrue), Jf: uint8(ifFalse)}
}

func bpfReturn(action uint32) unix.SockFilter { return unix.SockFilter{Code: unix.BPF_RET, K: action} }

func belowHeap(arg int) condition {
	return condition{bpfLoad(seccompArgs + arg*8 + 4), bpfJump(unix.BPF_JGE, heapBase>>32, 1, 0)}
}

func nonZero(arg int) condition {
	return condition{
		bpfLoad(seccompArgs + arg*8), bpfJump(unix.BPF_JEQ, 0, 0, 2),
		bpfLoad(seccompArgs + arg*8 + 4), bpfJump(unix.BPF_JEQ, 0, 1, 0),
	}
}

// buildFilter returns a filter that stops at the calls that have a rule in the set, unless they are injected.
func buildFilter(set ruleSet) []unix.SockFilter {
	allow := bpfReturn(unix.SECCOMP_RET_ALLOW)
	program := []unix.SockFilter{bpfLoad(seccompNumber)}
	var toTrace []int // the jumps to the final check
	for _, number := range slices.Sorted(maps.Keys(rules)) {
		r := rules[number]
		if cmp.Or(r.set, always)&set == 0 {
			continue
		}
		if r.set&set&whenClocked != 0 {
			r.when = nil
		}
		program = append(program, bpfJump(unix.BPF_JEQ, uint32(number), 0, len(r.when)+2))
		program = append(program, r.when...)
		toTrace = append(toTrace, len(program))
		program = append(program, unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JA}, allow)
	}
	program = append(program, allow)
	for _, jump := range toTrace {
		program[jump].K = uint32(len(program) - jump - 1)
	}
	return append(program,
		bpfLoad(seccompPCHigh), bpfJump(unix.BPF_JEQ, injectBase>>32, 1, 0),
		bpfReturn(unix.SECCOMP_RET_TRACE), allow)
}

// installFilter makes the task's process and its future descendants stop for a set of rules.
func (t *task) installFilter(set ruleSet) error {
	if *t.filters&set == set {
		return nil
	}
	const programAt = callsBase + pageSize
	program := buildFilter(set)
	if err := poke(t, programAt, program); err != nil {
		return err
	}
	const headerAt = programAt - 16
	if err := poke(t, headerAt, []uint64{uint64(len(program)), programAt}); err != nil {
		return err
	}
	install := func(flags uint64) error {
		_, err := t.inject(
			call{unix.SYS_PRCTL, unix.PR_SET_NO_NEW_PRIVS, 1},
			call{unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_TSYNC | flags, headerAt})
		return err
	}
	// Without SPEC_ALLOW, older kernels slow a filtered process down as if it were a sandbox.
	err := install(unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW)
	if isInjectedError(err) {
		err = install(0) // gVisor does not know that flag
	}
	if isInjectedError(err) {
		return fmt.Errorf("the counter needs seccomp filters "+
			"(Linux 5.1 or later, and a container that allows them): %w", err)
	}
	*t.filters |= set
	return err
}
