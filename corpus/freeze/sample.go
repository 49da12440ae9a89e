package freeze

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"tracker/corpus"
	"tracker/corpus/compiledb"
	"tracker/measure"
)

// freezeChosen freezes the units that --only and --sample choose, and marks the others.
func (f *freezer) freezeChosen(ctx context.Context, p *project) error {
	chosen, err := p.matching(f.patterns)
	if err != nil {
		return err
	}
	if len(f.patterns) > 0 {
		f.result.Choice = append(f.result.Choice,
			fmt.Sprintf("--only matches %d of %d files.", len(chosen), len(p.units)))
	}
	candidates := slices.DeleteFunc(slices.Clone(chosen), (*unit).isInOtherLanguage)
	if f.Sample == 0 || f.Sample >= len(candidates) {
		if f.Sample > 0 {
			f.result.Choice = append(f.result.Choice, fmt.Sprintf(
				"--sample %d takes every file, since it has only %d to choose from.", f.Sample, len(candidates)))
		}
		if err := corpus.CheckCount(len(chosen)); err != nil {
			return fmt.Errorf("cannot take %s: %w with --only or --sample", f.Path, err)
		}
		err = f.freezeUnits(ctx, chosen)
	} else {
		chosen, err = f.freezeSample(ctx, p, inSampleOrder(candidates, p.units))
	}
	isChosen := map[*unit]bool{}
	for _, u := range chosen {
		isChosen[u] = true
	}
	for _, u := range p.units {
		if !isChosen[u] {
			u.leftOut = errNotChosen
		}
	}
	return err
}

func (u *unit) isInOtherLanguage() bool {
	if u.compile == nil || u.compile.Err != nil {
		return false
	}
	language := u.compile.Language()
	return language != compiledb.C && language != compiledb.CXX
}

// inSampleOrder sorts some of a project's units by a hash of their names, so that each file's rank is
// independent of the others. Any change here gives users other samples, and so breaks their histories.
func inSampleOrder(some, all []*unit) []*unit {
	namesakes := map[string][]*unit{}
	for _, u := range all {
		namesakes[path.Base(u.path)] = append(namesakes[path.Base(u.path)], u)
	}
	ranks := map[*unit]string{}
	for _, units := range namesakes {
		compiles := map[string]int{}
		for i, name := range shortestNames(units) {
			compiles[name]++ // several targets may compile one source
			ranks[units[i]] = measure.Hash(name, fmt.Sprint(compiles[name]))
		}
	}
	return slices.SortedFunc(slices.Values(some), func(a, b *unit) int { return cmp.Compare(ranks[a], ranks[b]) })
}

// shortestNames returns as little of the end of each path as tells it from the others. Unlike whole
// paths, those stay the same when a new file moves the project's top folder.
func shortestNames(units []*unit) []string {
	var top string
	for _, u := range units {
		top = commonFolder(top, path.Dir("/"+u.path))
	}
	suffixes := map[string][]string{} // of each path, the shortest first
	uses := map[string]int{}
	for _, u := range units {
		if suffixes[u.path] != nil {
			continue
		}
		relative, _ := filepath.Rel(top, "/"+u.path)
		elements := strings.Split(relative, "/")
		for i := range slices.Backward(elements) {
			suffix := path.Join(elements[i:]...)
			suffixes[u.path] = append(suffixes[u.path], suffix)
			uses[suffix]++
		}
	}
	names := make([]string, len(units))
	for i, u := range units {
		for _, names[i] = range suffixes[u.path] {
			if uses[names[i]] == 1 {
				break
			}
		}
	}
	return names
}

// freezeSample freezes units in order until f.Sample of them are kept, and returns those that it tried.
func (f *freezer) freezeSample(ctx context.Context, p *project, order []*unit) ([]*unit, error) {
	if err := corpus.CheckCount(f.Sample); err != nil {
		return nil, fmt.Errorf("cannot take a sample of %d: %w", f.Sample, err)
	}
	// With more failures than this, the sample is of the files that need least, and not of the project.
	maxFailures := max(3, f.Sample/4)
	var failed []*unit
	tried := 0
	for tried-len(failed) < f.Sample && tried < len(order) {
		batch := order[tried:min(f.Sample+len(failed), len(order))]
		tried += len(batch)
		if err := f.checkGenerated(ctx, p, batch); err != nil {
			return nil, err
		}
		if err := f.freezeUnits(ctx, batch); err != nil {
			return nil, err
		}
		failedNow := slices.DeleteFunc(slices.Clone(batch), func(u *unit) bool { return u.leftOut == nil })
		failed = append(failed, failedNow...)
		if len(failed) > maxFailures {
			return nil, fmt.Errorf("%d of the %d files that were tried cannot be used, so a sample of the rest "+
				"would not stand for the project, and nothing was added; fix them, or choose others with --only. "+
				"The first is %s: %w", len(failed), tried, failed[0].fullName(), failed[0].leftOut)
		}
	}
	kept := tried - len(failed)
	note := fmt.Sprintf("The sample has %d of %d files.", kept, len(order))
	if kept < f.Sample {
		note += fmt.Sprintf(" That is fewer than %d, because the others cannot be used.", f.Sample)
	} else if len(failed) > 0 {
		note += fmt.Sprintf(" Others took the place of the %d left out, "+
			"so it differs from the sample of a machine where those compile.", len(failed))
	}
	f.result.Choice = append(f.result.Choice, note)
	return order[:tried], nil
}
