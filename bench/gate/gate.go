// Package gate decides whether a change may pass CI, by the rules of its baseline.
package gate

import (
	"context"
	"fmt"
	"slices"

	"tracker/analysis/compare"
	"tracker/bench"
	"tracker/bench/config"
	"tracker/bench/scale"
	"tracker/measure"
)

// Judge measures the two sides, and returns their comparison with its Gate set.
// The bench and the request must be made from the settings as NewPlan left them.
func (p *Plan) Judge(ctx context.Context, b *bench.Bench, request bench.Request) (*compare.Comparison, error) {
	s := p.settings
	if request.Metric.OfSample != nil {
		return nil, fmt.Errorf("%s is too noisy for a gate; leave out --stat, which judges instructions and "+
			"peak memory, or use tracker run", s.Metric)
	}
	var (
		families []scale.Family
		err      error
	)
	if len(s.Families) > 0 {
		if families, err = scale.StressFamilies(s.Families, nil); err != nil {
			return nil, err
		}
	}
	if p.builds != nil {
		b.Toolchains.BuildWith(p.from, p.builds[0])
		b.Toolchains.BuildWith(p.to, p.builds[1])
	}
	b.Toolchains.Pin(p.from, p.to)
	request.From, request.To = p.from.Name, p.to.Name
	results, err := p.run(ctx, b, request)
	if err != nil {
		return nil, err
	}
	results.Command, results.Warnings = p.command(), p.warnings
	if !s.Given("to") && b.Toolchains.HasUncommittedWork(ctx) {
		results.Warnings = append(results.Warnings,
			"The checkout has uncommitted changes, which were not judged; give --to worktree for those.")
	}
	var growth compare.Addendum
	if families != nil {
		scaling, err := s.Scale(ctx, b, request, families)
		if err != nil {
			return nil, err
		}
		growth = scaling.ForGate()
	}
	c, err := judge(results, s.Rules, growth)
	if err != nil {
		return nil, err
	}
	c.Gate.Edits = p.edits
	if p.proposed != nil {
		edited, err := judge(results, compare.Rules{Overrides: *p.proposed, Accept: s.Accept}, growth)
		if err != nil {
			return nil, err
		}
		c.Gate.ResultIfEdited = edited.Gate.Result
	}
	return c, nil
}

func judge(results *measure.Results, rules compare.Rules, growth compare.Addendum) (*compare.Comparison, error) {
	c, err := compare.New(results, rules)
	if err != nil {
		return nil, err
	}
	c.DecideGate(rules, growth)
	return c, nil
}

// command leaves out the build settings that the sides brought themselves, since a flag would replace them.
func (p *Plan) command() string {
	flags := slices.DeleteFunc(slices.Concat(config.ScaleFlags, config.RunFlags), func(name string) bool {
		return p.builds != nil && slices.Contains(config.BuildFlags, name) && !p.settings.Given(name)
	})
	return p.settings.CommandWith("gate", p.from.StableName(), p.to.StableName(), flags)
}
