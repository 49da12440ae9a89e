package git

import (
	"context"
	"os"
	"path/filepath"
	"strings"
)

// Top returns the top folder of a work tree, and the relative path from there to the
// current folder. That path is empty if the current folder is not part of the work tree.
func Top(ctx context.Context, dir string) (top, here string, err error) {
	top, err = Run(ctx, dir, "rev-parse", "--show-toplevel")
	if err != nil {
		return "", "", err
	}
	around, err := Run(ctx, ".", "rev-parse", "--show-toplevel", "--show-prefix")
	if prefix, inside := strings.CutPrefix(around, top+"\n"); inside && err == nil {
		here = filepath.Clean(prefix)
	}
	return top, here, nil
}

// A StatusEntry is a path at which the work tree or the index differs from HEAD.
type StatusEntry struct {
	Path           string // ends in a slash for a nested repository
	Untracked      bool
	Submodule      bool
	DirtySubmodule bool // the submodule has modified or untracked files
}

// Status returns the entries of git status, with every untracked file listed.
func Status(ctx context.Context, top string) (entries []StatusEntry, err error) {
	listing, err := Run(ctx, top, "status", "--porcelain=v2", "-z", "--no-renames", "--untracked-files=all",
		"--ignore-submodules=none")
	if err != nil {
		return nil, err
	}
	fieldsByKind := map[byte]int{'?': 2, '1': 9, 'u': 11}
	for _, line := range splitNUL(listing) {
		fields := strings.SplitN(line, " ", fieldsByKind[line[0]])
		entry := StatusEntry{Path: fields[len(fields)-1], Untracked: line[0] == '?'}
		entry.Submodule = !entry.Untracked && fields[2][0] == 'S'
		entry.DirtySubmodule = entry.Submodule && strings.ContainsAny(fields[2], "MU")
		entries = append(entries, entry)
	}
	return entries, nil
}

// HiddenFromStatus returns the files that Status skips: those marked assume-unchanged or skip-worktree.
func HiddenFromStatus(ctx context.Context, top string) (paths []string, err error) {
	listing, err := Run(ctx, top, "ls-files", "-v", "-z")
	for _, entry := range splitNUL(listing) {
		tag, path, _ := strings.Cut(entry, " ")
		if tag == "H" || tag == "M" {
			continue
		}
		// A skip-worktree file that is absent is outside a sparse checkout, and was not deleted.
		if _, err := os.Lstat(filepath.Join(top, path)); err == nil || tag == "h" {
			paths = append(paths, path)
		}
	}
	return paths, err
}
