package gate

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"tracker/analysis/compare"
	"tracker/bench/config"
	"tracker/internal/git"
	"tracker/pipeline/toolchain"
)

// ruleFlags are the settings by which the gate judges, and that it takes from the baseline.
var ruleFlags = slices.Concat(
	[]string{"corpus", "pipeline", "passes", "arg", "from-arg", "to-arg", "counter", "stat", "samples", "calibrate"},
	config.LimitFlags, []string{"family", "limit-exponent", "timeout", "max-memory", "incremental"})

// A Plan is what the gate compares, and by whose settings. A change must
// not be judged by rules that it wrote itself without anyone being told.
type Plan struct {
	settings   *config.Settings
	toolchains *toolchain.Provider
	revisions  *config.Revisions // nil if no change can edit the settings

	from, to toolchain.Source
	builds   []toolchain.BuildSettings // of the two sides, if they have their own

	changes    []git.Change // from one side to the other
	scratch    string
	sourceDirs []string // the folders from which the corpus's files include others

	edits    []compare.SettingEdit
	proposed *compare.Overrides // the change's limits, if it edits no other rule
	warnings []string
}

// NewPlan finds the two sides, and replaces the rules in s with the baseline's. An empty from
// is the merge base. It may copy the baseline's corpus into scratch, which must outlast Judge.
func NewPlan(ctx context.Context, s *config.Settings, toolchains *toolchain.Provider,
	from, to, scratch string) (p *Plan, err error) {
	p = &Plan{settings: s, toolchains: toolchains, scratch: scratch}
	if err := checkRepo(ctx, s, *toolchains); err != nil {
		return p, err
	}
	p.revisions = config.NewRevisions(ctx, s, toolchains)
	if from == "" {
		p.from, err = p.mergeBase(ctx, to)
	} else {
		p.from, err = toolchains.Resolve(ctx, from)
	}
	if err != nil {
		return p, err
	}
	if p.to, err = toolchains.Resolve(ctx, to); err != nil {
		return p, err
	}
	if p.revisions == nil || p.from.Commit == "" || p.to.Commit == "" {
		return p, nil
	}
	if err := p.adoptSettings(ctx); err != nil {
		return p, err
	}
	return p, p.adoptCorpus(ctx, scratch)
}

// mergeBase keeps a change from choosing its own baseline. It reads the key base from the
// pull request's target or, outside CI, from the baseline that the change's own key names.
func (p *Plan) mergeBase(ctx context.Context, to string) (toolchain.Source, error) {
	s := p.settings
	if p.revisions != nil && s.Base != "" && !s.Given("base") {
		if base, err := p.toolchains.MergeBase(ctx, cmp.Or(toolchain.TargetBranch(), s.Base), to); err == nil {
			if baseline, err := p.revisions.At(ctx, base); err == nil && baseline.HasFile() {
				s.Base = baseline.Base
			}
		}
	}
	base, err := p.toolchains.MergeBase(ctx, s.Base, to)
	base.Name = base.Commit[:min(len(base.Commit), 12)]
	return base, err
}

// checkRepo refuses a change to the current folder's repository that points the gate at another one.
func checkRepo(ctx context.Context, s *config.Settings, toolchains toolchain.Provider) error {
	if s.Repo == "." || s.Given("repo") {
		return nil
	}
	toolchains.Repo = "."
	revisions := config.NewRevisions(ctx, s, &toolchains)
	base, err := toolchains.MergeBase(ctx, "", "HEAD")
	if revisions == nil || err != nil {
		return nil // there is no change here
	}
	if baseline, err := revisions.At(ctx, base); err == nil && baseline.HasFile() && baseline.Repo != s.Repo {
		return fmt.Errorf("the change edits repo in %s from %s to %s, which says what is judged; give --repo",
			config.File, baseline.Repo, s.Repo)
	}
	return nil
}

func (p *Plan) adoptSettings(ctx context.Context) error {
	s, revisions := p.settings, p.revisions
	own, err := revisions.At(ctx, p.to)
	if err != nil {
		return err
	}
	uncommitted, err := revisions.Uncommitted(ctx)
	if err != nil {
		return err
	}
	baseline, err := revisions.At(ctx, p.from)
	if err != nil {
		// The change may be the one that fixes the file.
		p.warnings = append(p.warnings, fmt.Sprintf("The baseline's settings cannot be used: %v.", err))
		if baseline, err = revisions.WithoutFile(); err != nil {
			return err
		}
	}
	proposed := own
	if uncommitted != nil {
		proposed = uncommitted
	} else if !own.HasFile() && !baseline.HasFile() {
		proposed = s
	}
	rules := baseline
	if !baseline.HasFile() {
		rules = proposed
	}
	for _, side := range []*config.Settings{baseline, own} {
		build := side.BuildSettings()
		if !side.HasFile() || side.Build == "" && uncommitted != nil {
			build = proposed.BuildSettings()
		}
		build.Incremental = rules.Incremental
		p.builds = append(p.builds, build)
	}
	if baseline.HasFile() || own.HasFile() {
		p.listEdits(baseline, proposed)
	}
	accepted, inBaseline := config.SplitAcceptances(proposed.Accept, baseline.Accept)
	for _, a := range inBaseline {
		p.warnings = append(p.warnings,
			fmt.Sprintf("The acceptance %q is already in the baseline, so it covers nothing; remove it.", a.Reason))
	}
	s.Accept, s.Defined = accepted, rules.Defined
	return s.Take(rules, ruleFlags)
}

func (p *Plan) listEdits(baseline, proposed *config.Settings) {
	p.edits = config.Edits(baseline, proposed, append([]string{"base"}, ruleFlags...))
	names := slices.AppendSeq(slices.Collect(maps.Keys(baseline.Defined)), maps.Keys(proposed.Defined))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		old, next := baseline.Defined[name], proposed.Defined[name]
		if !reflect.DeepEqual(old, next) {
			p.edits = append(p.edits, compare.SettingEdit{Key: "pipelines." + name, From: old.String(), To: next.String()})
		}
	}
	limits := config.Edits(baseline, proposed, config.LimitFlags)
	if baseline.HasFile() && len(limits) > 0 && len(limits) == len(p.edits) {
		p.proposed = &proposed.Overrides
	}
	for i := range p.edits {
		p.edits[i].Use = compare.BaselineUsed
		if !baseline.HasFile() {
			p.edits[i].Use = compare.ChangeUsed
		}
	}
	if reflect.DeepEqual(p.builds[0], p.builds[1]) {
		return
	}
	for _, edit := range config.Edits(baseline, proposed, config.BuildFlags) {
		edit.Use = compare.EachUsed
		p.edits = append(p.edits, edit)
	}
}
