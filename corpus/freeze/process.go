package freeze

import (
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"syscall"

	"tracker/internal/proc"
	"tracker/internal/releases"
)

// run runs a tool that starts no others and dies with us, and returns its
// stderr. If it fails, the error is its first complaint.
func run(cmd *exec.Cmd) (stderr string, err error) {
	var complaints strings.Builder
	cmd.Stderr = &complaints
	err = proc.RunTied(cmd)
	stderr = complaints.String()
	exit, ran := errors.AsType[*exec.ExitError](err)
	switch {
	case !ran:
		return stderr, faultOf(err)
	case exit.Sys().(syscall.WaitStatus).Signal() == syscall.SIGKILL:
		return stderr, fault{fmt.Errorf("%s was killed, perhaps for lack of memory; try fewer --jobs", cmd.Path)}
	case proc.MachineFault.MatchString(firstComplaint(stderr)):
		return stderr, fault{errors.New(firstComplaint(stderr))}
	case strings.TrimSpace(stderr) == "":
		return stderr, fmt.Errorf("%s: %w", cmd.Path, err)
	}
	return stderr, errors.New(firstComplaint(stderr))
}

func firstComplaint(stderr string) string {
	lines := strings.Split(strings.TrimSpace(stderr), "\n")
	for _, line := range lines {
		if strings.Contains(line, "error: ") {
			return line
		}
	}
	return lines[0]
}

// installed returns the releases of a tool from the oldest on, and then the unnumbered one.
func installed(tool string) (paths []string) {
	var names []string
	for _, major := range releases.From(releases.OldestFull, tool) {
		names = append(names, fmt.Sprint(tool, "-", major))
	}
	for _, name := range append(names, tool) {
		if path, err := exec.LookPath(name); err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}
