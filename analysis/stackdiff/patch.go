package stackdiff

import (
	"regexp"
	"slices"
	"strings"

	"tracker/measure"
)

// A Line is a line of source, as the new side numbers it.
type Line struct {
	File    string // from the top of the repository if the patch touches it, or else as the line table has it
	Number  int
	Patched bool // the patch adds or removes it
	Old     bool // Number is the old side's, since the line was removed or cannot be matched
}

// A Patch matches the lines of two builds. It is not safe for concurrent use.
type Patch struct {
	files [2]map[string]*patchedFile // by each side's path in the repository
	found [2]map[string]*patchedFile // by the path in a line table; nil for a file that the patch leaves alone
}

type patchedFile struct {
	paths   [2]string
	lines   []measure.PatchLine
	changed [2]map[int]bool
}

// NewPatch returns nil for a patch that is unknown or incomplete.
func NewPatch(patch *measure.Patch) *Patch {
	if patch == nil || patch.Omitted > 0 {
		return nil
	}
	p := &Patch{files: [2]map[string]*patchedFile{{}, {}}, found: [2]map[string]*patchedFile{{}, {}}}
	byPaths := map[[2]string]*patchedFile{}
	for _, hunk := range patch.Hunks {
		f := byPaths[hunk.Files]
		if f == nil {
			f = &patchedFile{paths: hunk.Files, changed: [2]map[int]bool{{}, {}}}
			byPaths[hunk.Files] = f
		}
		f.lines = append(f.lines, hunk.Lines...)
		for side, name := range hunk.Files {
			p.files[side][name] = f
			for _, line := range hunk.Lines {
				f.changed[side][line.Numbers[side]] = line.Changed() && line.Numbers[side] != 0
			}
		}
	}
	return p
}

// checkout matches the folder of a build in a line table: one in a data folder, or the name that the preset gives it.
var checkout = regexp.MustCompile(`^.*/builds/[^/]+/checkout/|^/llvm-project/`)

// file finds a line table's path in the patch. Where a build hides its folder, the longest ending of the path decides.
func (p *Patch) file(side int, name string) *patchedFile {
	f, known := p.found[side][name]
	if known {
		return f
	}
	folder := checkout.FindString(name)
	f = p.files[side][name[len(folder):]]
	for rest, more := name, folder == ""; more && f == nil; _, rest, more = strings.Cut(rest, "/") {
		f = p.files[side][rest]
	}
	p.found[side][name] = f
	return f
}

// lineOf chooses the line that stands for a site: the innermost that the patch changes, or else
// the innermost in the function's own file. The patch may be nil.
func (p *Patch) lineOf(side int, frames []measure.SourceLine) Line {
	if len(frames) == 0 {
		return Line{}
	}
	for _, frame := range frames {
		if line := p.match(side, frame); line.Patched {
			return line
		}
	}
	own := frames[len(frames)-1].File
	return p.match(side, frames[slices.IndexFunc(frames, func(f measure.SourceLine) bool { return f.File == own })])
}

func (p *Patch) match(side int, source measure.SourceLine) Line {
	line := Line{File: source.File, Number: source.Line}
	if p == nil {
		line.Old = side == 0
		return line
	}
	f := p.file(side, source.File)
	switch {
	case f == nil:
	case f.changed[side][source.Line]:
		line.File, line.Patched, line.Old = f.paths[side], true, side == 0
	case side == 0:
		line.File, line.Number = f.paths[1], f.newNumber(source.Line)
	default:
		line.File = f.paths[1]
	}
	return line
}

// newNumber follows a line that the patch keeps. Each hunk but the last ends with a line that both sides have.
func (f *patchedFile) newNumber(old int) int {
	shift := 0
	for _, line := range f.lines {
		if line.Numbers[0] > old {
			break
		}
		if !line.Changed() {
			shift = line.Numbers[1] - line.Numbers[0]
		}
	}
	return old + shift
}
