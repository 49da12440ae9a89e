//go:build long

package main

import (
	"encoding/json"
	"slices"
	"testing"

	"tracker/bench/doctor"
	"tracker/pipeline/toolchain/llvmtest"
)

func TestValgrindIsASecondOpinionThatIsKeptApart(t *testing.T) {
	u := newUser(t)
	translated, _ := u.comparison(u.onNewest("--passes=dse")...)
	second, progress := u.comparison(u.onNewest("--passes=dse", "--counter=valgrind")...)
	contains(t, progress, "Measuring")
	if ratio := float64(*second.Pipelines[0].GeomeanTo) / float64(*translated.Pipelines[0].GeomeanTo); second.Counter != "valgrind" || ratio < 0.9 || ratio > 1.1 {
		t.Errorf("%s counted %.3f times as much", second.Counter, ratio)
	}
}

func TestDoctorChecksTheCounterAndNamesWhatIsMissing(t *testing.T) {
	u := newUser(t)
	_, newest := llvmtest.Releases(t)
	stdout, _ := u.expect(0, "doctor", "--format=json")
	var report doctor.Report
	llvmtest.Must(t, json.Unmarshal([]byte(stdout), &report))
	contains(t, report.Counters[0].Detail, "the same when single-stepped")
	if !slices.ContainsFunc(report.LLVM, func(f doctor.Finding) bool { return f.Name == newest.Name && f.Works }) {
		t.Errorf("got %+v", report.LLVM)
	}

	u.env = append(u.env, "PATH="+u.dir)
	stdout, _ = u.expect(0, "doctor")
	contains(t, stdout, "no release is installed", "apt-get install git", "install the valgrind package")
}
