package driver

import "testing"

func TestEveryRowIsComplete(t *testing.T) {
	for _, d := range All {
		if d.project == "" || d.program == "" || d.VersionLabel == "" || d.ProbeInput == "" || d.RemarksFlag == "" || d.TraceArgs == nil {
			t.Errorf("%s lacks a field that every tool needs", d.Tool)
		}
		if n := len(d.CondaPackages); n == 0 || d.CondaPackages[n-1].Since != 0 {
			t.Errorf("%s has no conda package for the oldest releases", d.Tool)
		}
	}
}
