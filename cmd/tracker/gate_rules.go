package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/spf13/pflag"

	"tracker/corpus"
	"tracker/pipeline/toolchain"
	"tracker/reports/compare"
)

// ruleFlags are the settings by which the gate judges, and that it takes from the baseline.
var ruleFlags = []string{
	"corpus", "pipeline", "passes", "arg", "from-arg", "to-arg", "counter", "stat", "samples", "calibrate",
	"limit-geomean", "limit-benchmark", "limit-file", "limit-file-instructions", "family", "limit-exponent",
	"timeout", "max-memory", "incremental",
}

// A gatePlan is what the gate compares, and by whose settings. A change must
// not be judged by rules that it wrote itself without anyone being told.
type gatePlan struct {
	from, to toolchain.Source
	builds   []toolchain.BuildSettings // of the two sides, if they have their own

	edits    []compare.SettingEdit
	proposed *compare.Limits // the change's own, if it edits no other rule
	warnings []string
}

// planGate finds the two sides, and replaces the rules in s with the baseline's.
// It may copy the baseline's corpus into scratch.
func planGate(ctx context.Context, s *settings, given *pflag.FlagSet, toolchains *toolchain.Provider,
	from, to, scratch string) (plan gatePlan, err error) {
	history := newSettingsHistory(ctx, s, toolchains, given)
	if from == "" {
		plan.from, err = mergeBase(ctx, s, toolchains, history, to)
	} else {
		plan.from, err = toolchains.Resolve(ctx, from)
	}
	if err != nil {
		return plan, err
	}
	if plan.to, err = toolchains.Resolve(ctx, to); err != nil {
		return plan, err
	}
	if history == nil || plan.from.Commit == "" || plan.to.Commit == "" {
		return plan, nil
	}
	if err := plan.adoptSettings(ctx, s, history); err != nil {
		return plan, err
	}
	return plan, plan.adoptCorpus(ctx, s, history, scratch)
}

// mergeBase lets only the target of a pull request name another branch than that target.
func mergeBase(ctx context.Context, s *settings, toolchains *toolchain.Provider, history *settingsHistory,
	to string) (toolchain.Source, error) {
	if history != nil && s.Base != "" && toolchain.TargetBranch() != "" && !history.given.Changed("base") {
		if base, err := toolchains.MergeBase(ctx, "", to); err == nil {
			if target, err := history.at(ctx, base); err == nil && target.file.present {
				s.Base = target.Base
			}
		}
	}
	base, err := toolchains.MergeBase(ctx, s.Base, to)
	base.Name = base.Commit[:min(len(base.Commit), 12)]
	return base, err
}

func (p *gatePlan) adoptSettings(ctx context.Context, s *settings, history *settingsHistory) error {
	own, err := history.at(ctx, p.to)
	if err != nil {
		return err
	}
	uncommitted, err := history.uncommitted(ctx)
	if err != nil {
		return err
	}
	baseline, err := history.at(ctx, p.from)
	if err != nil {
		// The change may be the one that fixes the file.
		p.warnings = append(p.warnings, fmt.Sprintf("The baseline's settings cannot be used: %v.", err))
		if baseline, err = (settingsText{}).load(history.given); err != nil {
			return err
		}
	}
	proposed := own
	if uncommitted != nil {
		proposed = uncommitted
	} else if !own.file.present && !baseline.file.present {
		proposed = s
	}
	rules := baseline
	if !baseline.file.present {
		rules = proposed
	}
	for _, side := range []*settings{baseline, own} {
		build := side.buildSettings()
		if !side.file.present || side.Build == "" && uncommitted != nil {
			build = proposed.buildSettings()
		}
		build.Incremental = rules.Incremental
		p.builds = append(p.builds, build)
	}
	if baseline.file.present || own.file.present {
		p.noteEdits(baseline, proposed)
	}
	accepted, landed := newAcceptances(proposed.Accept, baseline.Accept)
	for _, a := range landed {
		p.warnings = append(p.warnings,
			fmt.Sprintf("The acceptance %q is already in the baseline, so it covers nothing; remove it.", a.Reason))
	}
	s.Accept, s.Defined = accepted, rules.Defined
	return s.take(rules, ruleFlags)
}

func (p *gatePlan) noteEdits(baseline, proposed *settings) {
	p.edits = settingEdits(baseline, proposed, append([]string{"base"}, ruleFlags...))
	all := maps.Clone(baseline.Defined)
	if all == nil {
		all = proposed.Defined
	}
	maps.Copy(all, proposed.Defined)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		old, next := baseline.Defined[name], proposed.Defined[name]
		if !reflect.DeepEqual(old, next) {
			p.edits = append(p.edits, compare.SettingEdit{Key: "pipelines." + name, From: old.String(), To: next.String()})
		}
	}
	limits := settingEdits(baseline, proposed, limitFlags)
	if baseline.file.present && len(limits) > 0 && len(limits) == len(p.edits) {
		p.proposed = &proposed.Limits
	}
	for i := range p.edits {
		p.edits[i].Use = compare.BaselineUsed
		if !baseline.file.present {
			p.edits[i].Use = compare.ChangeUsed
		}
	}
	if reflect.DeepEqual(p.builds[0], p.builds[1]) {
		return
	}
	for _, edit := range settingEdits(baseline, proposed, buildFlags) {
		edit.Use = compare.EachUsed
		p.edits = append(p.edits, edit)
	}
}

// adoptCorpus measures the baseline's files where the corpus is in the repository, and the change edits it.
func (p *gatePlan) adoptCorpus(ctx context.Context, s *settings, history *settingsHistory, scratch string) error {
	toolchains, fromFlag := history.toolchains, history.given.Changed("corpus")
	if !corpus.IsPath(s.Corpus, toolchains.Data) {
		return nil
	}
	if !filepath.IsAbs(s.Corpus) && !fromFlag {
		s.corpusPath = filepath.Join(history.top, history.dir, s.Corpus)
	}
	onDisk, err := filepath.Abs(s.corpusLocation())
	if err != nil {
		return err
	}
	path, err := filepath.Rel(history.top, onDisk)
	if err != nil || !filepath.IsLocal(path) || !p.from.Committed() {
		return nil
	}
	old, err := toolchains.Tracked(ctx, p.from, path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if next, _ := toolchains.Tracked(ctx, p.to, path); next == old {
		return nil
	}
	extracted := filepath.Join(scratch, filepath.Base(onDisk))
	if err := toolchains.Extract(ctx, old, extracted); err != nil {
		return err
	}
	before, _ := corpus.FindIR(extracted) // what cannot be read is reported when the corpus is loaded
	after, _ := corpus.FindIR(onDisk)
	same := func(a, b corpus.File) bool { return a.FullName() == b.FullName() && a.Hash == b.Hash }
	if slices.EqualFunc(before, after, same) {
		return os.RemoveAll(extracted)
	}
	edit := compare.SettingEdit{Key: "the files of the corpus " + s.Corpus, Use: compare.ChangeUsed}
	if !fromFlag && len(before) > 0 {
		s.corpusPath, edit.Use = extracted, compare.BaselineUsed
	}
	p.edits, p.proposed = append(p.edits, edit), nil
	return nil
}
