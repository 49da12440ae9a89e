package freeze

import (
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"syscall"

	"tracker/internal/proc"
)

// run runs a tool that has no child processes, and returns its stderr.
// If the tool fails, the error is its first error message.
func run(cmd *exec.Cmd) (stderr string, err error) {
	var messages strings.Builder
	cmd.Stderr = &messages
	err = proc.RunTied(cmd)
	stderr = messages.String()
	exit, ran := errors.AsType[*exec.ExitError](err)
	switch {
	case !ran:
		return stderr, asFatal(err)
	case exit.Sys().(syscall.WaitStatus).Signal() == syscall.SIGKILL:
		return stderr, fatalError{fmt.Errorf("%s was killed, perhaps for lack of memory; try fewer --jobs", cmd.Path)}
	case proc.MachineFault.MatchString(firstError(stderr)):
		return stderr, fatalError{errors.New(firstError(stderr))}
	case strings.TrimSpace(stderr) == "":
		return stderr, fmt.Errorf("%s: %w", cmd.Path, err)
	}
	return stderr, errors.New(firstError(stderr))
}

func firstError(stderr string) string {
	lines := strings.Split(strings.TrimSpace(stderr), "\n")
	for _, line := range lines {
		if strings.Contains(line, "error: ") {
			return line
		}
	}
	return lines[0]
}
