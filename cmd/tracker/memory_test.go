package main

import (
	"encoding/json"
	"testing"

	"tracker/bench/bisect"
	"tracker/bench/config"
	"tracker/pipeline/toolchain/llvmtest"
)

func TestACommitThatOnlyHoardsMemoryFailsTheGateAndIsFound(t *testing.T) {
	u := newUser(t)
	repo := u.useRepo("")
	repo.Commit("harmless", "2")
	repo.Quick("for (volatile char *at = malloc(1 << 20), *end = at + (1 << 20); at < end; at += 4096) *at = 1")
	repo.Commit("hoard", "2")

	c := u.gate(1, "--from=base", "--to=hoard", "--explain=moved")
	peak := c.Pipelines[0].PeakMemory
	if len(c.Findings) != 1 || !c.Findings[0].OfMemory() || (*peak.To-*peak.From)>>16 != 16 {
		t.Errorf("the peak went from %d to %d, with the findings %+v", *peak.From, *peak.To, c.Findings)
	} else if cause := c.Findings[0].HeapCause; cause == nil || *cause.Allocator != "malloc" || cause.Share < 95 {
		t.Errorf("the cause is %+v, of %+v", cause, c.Pipelines[0].Heap)
	}

	var found bisect.Result
	stdout, _ := u.expect(0, "bisect", "--from=base", "--to=hoard", "--explain=none", "--format=json")
	llvmtest.Must(t, json.Unmarshal([]byte(stdout), &found))
	if found.Name != "hoard" || !found.Sought.OfMemory() || found.Probes[0].State != bisect.Good {
		t.Errorf("bisect found %+v", found)
	}

	u.write(config.File, u.read(config.File)+"[[accept]]\nreason = 'A cache'\nup-to = 1000\nstat = 'peak-memory'\n")
	u.gate(0, "--from=base", "--to=hoard")
}
