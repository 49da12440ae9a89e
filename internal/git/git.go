// Package git runs git commands. It never writes to the user's repository.
package git

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"

	"tracker/internal/proc"
)

// CleanEnvironment returns the environment without the variables that a git hook inherits.
// Those would point every git command, a build's too, at the user's repository.
func CleanEnvironment() []string {
	local := []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX",
		"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES"}
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(local, name)
	})
}

// Command prepares git to run in dir with no hooks, fsmonitor or optional locks.
func Command(ctx context.Context, dir string, args ...string) *exec.Cmd {
	quiet := []string{"-C", dir, "--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null"}
	cmd := exec.CommandContext(ctx, "git", append(quiet, args...)...)
	cmd.Env = CleanEnvironment()
	return cmd
}

// Run returns the stdout of git, as proc.Output does.
func Run(ctx context.Context, dir string, args ...string) (string, error) {
	return proc.Output(Command(ctx, dir, args...))
}

// splitNUL returns the entries of git's output under -z.
func splitNUL(listing string) []string {
	return strings.FieldsFunc(listing, func(r rune) bool { return r == 0 })
}
