package bench

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"tracker/counter/symbols"
	"tracker/measure"
)

// findPatch stores how the sources of two revisions differ. A run does without a patch that git cannot give, as in a
// partial clone. Call it after findChangedFunctions, whose result inspectPatch needs.
func (p *planner) findPatch(ctx context.Context, pair *pair) error {
	old, next := pair.from.side, pair.to.side
	if !p.comparesCode(pair) {
		return nil
	}
	from, to := old.result(), next.result()
	known, err := p.Data.Patch(&pair.Pair, from, to)
	if err != nil || known != nil && known.Inspected {
		return err
	}
	files, atHand, err := p.toolFiles(ctx, pair)
	if err != nil || known != nil && !atHand {
		return err
	}
	patch, err := p.Toolchains.Patch(ctx, old.source, next.source)
	if err != nil {
		if warn := p.Toolchains.Warn; warn != nil && ctx.Err() == nil {
			warn(fmt.Sprintf("the report will lack the patch from %s to %s: %v", from.Name, to.Name, err))
		}
		return ctx.Err()
	}
	changed, err := p.Data.ChangedFunctions(&pair.Pair)
	if atHand && changed != nil && err == nil {
		err = inspectPatch(patch, files, *changed)
	}
	if err != nil {
		return err
	}
	return p.Data.SavePatch(&pair.Pair, from, to, patch)
}

// inspectPatch adds what the two sides' machine code says of a patch.
func inspectPatch(patch *measure.Patch, files [2][]string, changed []measure.Symbol) error {
	patch.Inspected = true
	if len(changed) == 0 {
		return nil
	}
	patched := map[string]bool{}
	for _, hunk := range patch.Hunks {
		patched[path.Base(hunk.Files[0])], patched[path.Base(hunk.Files[1])] = true, true
	}
	lines, err := symbols.LinesOf(files[1], changed)
	patch.LinesWithCode = slices.DeleteFunc(lines, func(l measure.SourceLine) bool { return !patched[path.Base(l.File)] })
	if err == nil && leavesHeadersAlone(patch) {
		patch.OtherCopies, err = symbols.OtherCopies(files[0], files[1], changed, patched)
	}
	return err
}

var (
	translationUnit = regexp.MustCompile(`^$|\.(c|cc|cpp|cxx|c\+\+)$`) // empty on a side that lacks the file
	directive       = regexp.MustCompile(`^\s*#\s*(define|undef|pragma|if|el|endif)`)
)

// leavesHeadersAlone reports whether every header means the same on both sides: the patch
// changes no header, no macro or pragma, and no file that may hold the build's flags.
func leavesHeadersAlone(patch *measure.Patch) bool {
	mayReachHeaders := func(hunk measure.Hunk) bool {
		return !translationUnit.MatchString(hunk.Files[0]) || !translationUnit.MatchString(hunk.Files[1]) ||
			slices.ContainsFunc(hunk.Lines, func(line measure.PatchLine) bool {
				// The line before a changed one may continue a macro.
				return line.Changed() && directive.MatchString(line.Text) || strings.HasSuffix(line.Text, `\`)
			})
	}
	return patch.Omitted+patch.OtherFiles == 0 && len(patch.Hunks) > 0 &&
		!slices.ContainsFunc(patch.Hunks, mayReachHeaders)
}
