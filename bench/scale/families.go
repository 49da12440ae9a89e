package scale

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"tracker/bench"
	"tracker/corpus/generator"
	"tracker/corpus/stress"
	"tracker/internal/releases"
	"tracker/pipeline"
	"tracker/pipeline/toolchain"
)

const (
	AllFamilies   = "all" // the name that selects every stress family
	MaxFamilySize = 1_000_000
)

// A Family is one kind of input under one pipeline, at rising sizes.
type Family struct {
	Name, Shape string
	ControlOf   string // the family that this one is a control for, if any
	Pipeline    pipeline.Pipeline
	OnlyOpt     bool // though the generator prints sources
	Sizes       []int
	Generator   generator.Generator
}

// StressFamilies puts the named families, or all, under some pipelines, or else each under its own.
func StressFamilies(names []string, pipelines []pipeline.Pipeline) (families []Family, err error) {
	selected := stress.Families()
	if len(names) > 0 && !slices.Contains(names, AllFamilies) {
		if selected, err = stress.Select(names); err != nil {
			return nil, err
		}
	}
	for _, f := range selected {
		under := pipelines
		if under == nil {
			if under, err = pipeline.Select([]string{f.Pipeline}, nil, nil); err != nil {
				return nil, err
			}
		}
		for _, p := range under {
			if p.CompilesSources() {
				return nil, fmt.Errorf("%s compiles sources, and a family is IR; "+
					"choose another pipeline, or give a --generator that prints C", p.Name)
			}
			families = append(families, Family{
				Name: f.Name, Shape: f.Shape, ControlOf: f.ControlOf, Pipeline: p, Sizes: f.Sizes,
				Generator: generator.Family(f),
			})
		}
	}
	return families, nil
}

// A Selection is some stress families, or else the one family that a command of the user's prints.
type Selection struct {
	Names                    []string
	Command, Language, Clang string
	Pipelines                []pipeline.Pipeline
	Sizes                    []int // in place of each family's own
}

// With calls work with the families, whose generators last until it returns.
func (s Selection) With(b *bench.Bench, work func([]Family) error) (err error) {
	var families []Family
	if s.Command == "" {
		if families, err = StressFamilies(s.Names, s.Pipelines); err != nil {
			return err
		}
	} else {
		for _, p := range s.Pipelines {
			command := s.commandFor(p, b)
			if err := command.Open(); err != nil {
				return err
			}
			defer command.Close()
			families = append(families, Family{
				Name: generator.Name, Shape: s.Command, Pipeline: p, Sizes: []int{100, 200, 400, 800}, Generator: command,
				OnlyOpt: p.Tool == toolchain.Opt && command.Language != generator.IR,
			})
		}
	}
	for i := range families {
		if len(s.Sizes) > 0 {
			families[i].Sizes = s.Sizes
		}
	}
	return work(families)
}

func (s Selection) commandFor(p pipeline.Pipeline, b *bench.Bench) *generator.Command {
	command := &generator.Command{
		Text: s.Command, Language: generator.IR, CompilesSources: p.CompilesSources(), Clang: s.Clang,
		Timeout: max(time.Minute, b.Timeout), Data: b.Data, FindClang: releases.FindClang,
	}
	if !p.Tool.Known() {
		command.Extension = path.Ext(p.Files[0])
	}
	if command.CompilesSources {
		command.Language = generator.C
	}
	command.Language = cmp.Or(generator.Language(strings.ToLower(s.Language)), command.Language)
	return command
}
