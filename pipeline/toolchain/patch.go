package toolchain

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"tracker/internal/git"
	"tracker/measure"
)

// The limits of a patch keep it quick to make, and small enough for a page.
const (
	patchContext  = 2 // lines
	maxPatchFiles = 1000
	maxPatchBytes = 1 << 20
)

var (
	sourceExtensions = strings.Fields(".c .cc .cpp .cxx .c++ .h .hh .hpp .hxx .h++ .inl .ipp .tcc .td .def .inc")
	inertExtensions  = strings.Fields(".ll .mir .test .md .rst")
	sideFolders      = strings.Fields("test tests unittests testdata docs doc www examples benchmarks")
)

// Patch returns how the C, C++ and TableGen sources of two revisions differ.
// Past its limits it leaves out whole files: first those of tests and documents, and then the largest.
func (p *Provider) Patch(ctx context.Context, from, to Source) (*measure.Patch, error) {
	changes, err := p.Changes(ctx, from, to)
	if err != nil {
		return nil, err
	}
	var paths []string
	patch := &measure.Patch{Hunks: []measure.Hunk{}}
	for _, change := range changes {
		if !change.Submodule && isSourceFile(change.Path) {
			paths = append(paths, change.Path)
		} else if change.Submodule || !isTestOrDocument(change.Path) {
			patch.OtherFiles++
		}
	}
	slices.SortStableFunc(paths, func(a, b string) int { return patchRank(a) - patchRank(b) })
	asked := paths[:min(len(paths), maxPatchFiles)]
	files, err := p.repo().Patch(ctx, from.treeName(), to.treeName(), patchContext, asked)
	if err != nil {
		return nil, err
	}
	// Git also answers with all that is in a folder which has taken the name of a source.
	files = slices.DeleteFunc(files, func(file git.FilePatch) bool { return !isSourceFile(latestPath(file)) })
	kept := filesThatFit(files)
	patch.Omitted = len(paths) - len(asked) + len(files) - len(kept)
	for _, file := range kept {
		for _, lines := range file.Hunks {
			hunk := measure.Hunk{Files: file.Paths}
			for _, line := range lines {
				hunk.Lines = append(hunk.Lines, measure.PatchLine(line))
			}
			patch.Hunks = append(patch.Hunks, hunk)
		}
	}
	return patch, nil
}

func isSourceFile(file string) bool {
	return slices.Contains(sourceExtensions, strings.ToLower(path.Ext(file)))
}

func isTestOrDocument(file string) bool { return slices.Contains(inertExtensions, path.Ext(file)) }

func latestPath(file git.FilePatch) string { return cmp.Or(file.Paths[1], file.Paths[0]) }

// patchRank is lower for a file that is more likely to be part of the tools.
func patchRank(file string) int {
	rank := 0
	for _, project := range otherProjects {
		if strings.HasPrefix(file, project+"/") {
			rank = 1
		}
	}
	for folder := range strings.SplitSeq(path.Dir(file), "/") {
		if slices.Contains(sideFolders, folder) {
			rank = 2
		}
	}
	return rank
}

// filesThatFit returns files of at most maxPatchBytes together, by rank and then by path.
func filesThatFit(files []git.FilePatch) (kept []git.FilePatch) {
	type candidate struct {
		git.FilePatch
		rank, size int
	}
	var candidates []candidate
	for _, file := range files {
		c := candidate{FilePatch: file, rank: patchRank(latestPath(file))}
		for _, line := range slices.Concat(file.Hunks...) {
			const numbersSize = 16
			c.size += numbersSize + len(line.Text)
		}
		candidates = append(candidates, c)
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Or(a.rank-b.rank, a.size-b.size) })
	room := maxPatchBytes
	for _, c := range candidates {
		if c.size <= room {
			kept, room = append(kept, c.FilePatch), room-c.size
		}
	}
	slices.SortStableFunc(kept, func(a, b git.FilePatch) int {
		return cmp.Or(patchRank(latestPath(a))-patchRank(latestPath(b)), strings.Compare(latestPath(a), latestPath(b)))
	})
	return kept
}
