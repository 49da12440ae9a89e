package config

import (
	"context"
	"fmt"
	"math"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/pflag"

	"tracker/analysis/compare"
	"tracker/analysis/growth"
	"tracker/bench"
	"tracker/bench/scale"
	"tracker/measure"
)

// Command returns the command line that repeats a comparison of two sides.
func (s *Settings) Command(name, from, to string) string {
	return s.CommandWith(name, from, to, append([]string{"each"}, RunFlags...))
}

// CommandWith spells out those of some flags that were given, or are not at their default.
func (s *Settings) CommandWith(name, from, to string, flags []string) string {
	words := []string{"tracker", name, "--from", from, "--to", to}
	for _, name := range flags {
		flag := s.Flag(name)
		list, isList := flag.Value.(pflag.SliceValue)
		switch {
		case isList:
			for _, value := range list.GetSlice() {
				words = append(words, "--"+name, value)
			}
		case flag.Value.String() == defaultOf(flag) && !flag.Changed:
		case flag.NoOptDefVal != "":
			words = append(words, "--"+name+"="+flag.Value.String())
		default:
			words = append(words, "--"+name, flag.Value.String())
		}
	}
	return shellquote.Join(words...)
}

func defaultOf(flag *pflag.Flag) string {
	if limit, ok := flag.Value.(interface{ defaultText() string }); ok {
		return limit.defaultText()
	}
	return flag.DefValue
}

// Compare judges results by the settings' rules, and names the command that repeats them.
func (s *Settings) Compare(results *measure.Results) (*compare.Comparison, error) {
	if from, to := results.MeasuredEnds(); from != nil && results.Command == "" {
		results.Command = s.Command("run", from.StableName, to.StableName)
	}
	return compare.New(results, s.Rules)
}

// Scale measures the growth of some families, and judges it by the settings' rules.
func (s *Settings) Scale(ctx context.Context, b *bench.Bench, request bench.Request,
	families []scale.Family) (*growth.Scaling, error) {
	if !(s.ExponentLimit >= 0) || math.IsInf(s.ExponentLimit, 0) {
		return nil, fmt.Errorf("--limit-exponent is %v; give a number from 0 up", s.ExponentLimit)
	}
	measured, err := scale.Run(ctx, b, request, families)
	if err != nil {
		return nil, err
	}
	return growth.New(measured, s.ExponentLimit, s.Rules), nil
}
