package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/spf13/pflag"

	"tracker/analysis/compare"
	"tracker/pipeline/toolchain"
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
	if err := checkRepo(ctx, s, given, *toolchains); err != nil {
		return plan, err
	}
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

// mergeBase keeps a change from choosing its own baseline. The key base counts as the target
// of a pull request has it or, outside CI, as the baseline that it leads to has it.
func mergeBase(ctx context.Context, s *settings, toolchains *toolchain.Provider, history *settingsHistory,
	to string) (toolchain.Source, error) {
	if history != nil && s.Base != "" && !history.given.Changed("base") {
		if base, err := toolchains.MergeBase(ctx, cmp.Or(toolchain.TargetBranch(), s.Base), to); err == nil {
			if baseline, err := history.at(ctx, base); err == nil && baseline.file.present {
				s.Base = baseline.Base
			}
		}
	}
	base, err := toolchains.MergeBase(ctx, s.Base, to)
	base.Name = base.Commit[:min(len(base.Commit), 12)]
	return base, err
}

// checkRepo refuses a change to the current folder's repository that points the gate at another one.
func checkRepo(ctx context.Context, s *settings, given *pflag.FlagSet, toolchains toolchain.Provider) error {
	if s.Repo == "." || given.Changed("repo") {
		return nil
	}
	toolchains.Repo = "."
	history := newSettingsHistory(ctx, s, &toolchains, given)
	base, err := toolchains.MergeBase(ctx, "", "HEAD")
	if history == nil || err != nil {
		return nil // there is no change here
	}
	if baseline, err := history.at(ctx, base); err == nil && baseline.file.present && baseline.Repo != s.Repo {
		return fmt.Errorf("the change edits repo in %s from %s to %s, which says what is judged; give --repo",
			settingsFile, baseline.Repo, s.Repo)
	}
	return nil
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
