package toolchain

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// InstalledReleases returns the names, such as llvm-19, of the releases that have a tool on the PATH.
func InstalledReleases() (names []string) {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		entries, _ := os.ReadDir(dir) // a PATH may name what does not exist
		for _, entry := range entries {
			tool, major, _ := strings.Cut(entry.Name(), "-")
			if name := "llvm-" + major; slices.Contains(AllTools, Tool(tool)) && releaseName.MatchString(name) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Refs returns the short names of a repository's branches and tags.
func Refs(ctx context.Context, repo string) ([]string, error) {
	refs, err := git(ctx, repo, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads", "refs/tags", "refs/remotes")
	return strings.Fields(refs), err
}
