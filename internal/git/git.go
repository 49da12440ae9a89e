// Package git runs git commands on a repository.
package git

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"

	"tracker/internal/proc"
)

// CleanEnvironment drops what a git hook inherits, which would aim our
// git commands, and a build's, at the user's repository.
func CleanEnvironment() []string {
	local := []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX",
		"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES"}
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(local, name)
	})
}

func Command(ctx context.Context, dir string, args ...string) *exec.Cmd {
	quiet := []string{"-C", dir, "--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null"}
	cmd := exec.CommandContext(ctx, "git", append(quiet, args...)...)
	cmd.Env = CleanEnvironment()
	return cmd
}

func Run(ctx context.Context, dir string, args ...string) (string, error) {
	return proc.Output(Command(ctx, dir, args...))
}
