package toolchain

import (
	"context"
	"fmt"
	"strings"

	"tracker/internal/git"
	"tracker/internal/releases"
)

// InstalledMajors returns the numbers of the releases that have a tool on the PATH.
func InstalledMajors() []int {
	var programs []string
	for _, tool := range AllTools {
		programs = append(programs, string(tool))
	}
	return releases.With(programs...)
}

// InstalledReleases returns their names, such as llvm-19.
func InstalledReleases() (names []string) {
	for _, major := range InstalledMajors() {
		names = append(names, fmt.Sprint("llvm-", major))
	}
	return names
}

// Refs returns the short names of a repository's branches and tags.
func Refs(ctx context.Context, repo string) ([]string, error) {
	refs, err := git.Run(ctx, repo, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads", "refs/tags", "refs/remotes")
	return strings.Fields(refs), err
}
