package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"tracker/corpus"
	"tracker/pipeline/toolchain"
)

// A Definition is a pipeline that the user defines in tracker.toml.
type Definition struct {
	Base     string   `toml:"base"` // a built-in pipeline to start from
	Passes   string   `toml:"passes"`
	Args     []string `toml:"arg"`
	LinkArgs []string `toml:"link-arg"`
	Plugins  []string `toml:"plugin"`
}

// String gives the keys that are set, on one line.
func (d Definition) String() string {
	var keys []string
	add := func(key string, values ...string) {
		if text := strings.Join(values, " "); text != "" {
			keys = append(keys, key+" = "+text)
		}
	}
	add("base", d.Base)
	add("passes", d.Passes)
	add("arg", d.Args...)
	add("link-arg", d.LinkArgs...)
	add("plugin", d.Plugins...)
	return strings.Join(keys, "; ")
}

// pipeline's errors complete the sentence "the pipeline NAME in tracker.toml ...".
func (d Definition) pipeline(name string) (p Pipeline, err error) {
	if slices.Contains(Names(), name) {
		return p, errors.New("is built in; give yours another name")
	}
	base := slices.Index(Names(), cmp.Or(d.Base, argumentsOnly))
	if base < 0 {
		return p, fmt.Errorf("has the unknown base %q; choose from %s", d.Base, strings.Join(Names(), ", "))
	}
	p = builtIn[base].With(d.Args)
	takesPasses := p.Tool.Driver().TakesPasses
	switch {
	case d.Passes != "" && !takesPasses:
		return p, fmt.Errorf("has passes, which only opt takes, but its base runs %s; use arg", p.Tool)
	case len(d.LinkArgs) > 0 && !p.links():
		return p, errors.New("has link-arg, but its base does not link; " +
			"start from clang-ReleaseThinLTO or clang-ReleaseLTO-g")
	case takesPasses && p.Passes+d.Passes == "" && len(d.Args) == 0:
		return p, errors.New("runs nothing; give it a base, passes or arg")
	}
	p.Name = name
	p.Passes = cmp.Or(d.Passes, p.Passes)
	p.LinkArgs = slices.Concat(p.LinkArgs, d.LinkArgs)
	p.Plugins = d.Plugins
	return p, nil
}

// SelectFor is Select, but with another default if the corpus's files name their
// pipelines: then each of those pipelines runs on its own files.
func SelectFor(c *corpus.Corpus, names, passes []string, defined map[string]Definition) ([]Pipeline, error) {
	var own []string
	for _, file := range c.Files {
		if file.Pipeline != "" {
			own = append(own, file.Pipeline)
		}
	}
	if len(names)+len(passes) > 0 || len(own) == 0 {
		return Select(names, passes, defined)
	}
	selected, err := Select(own, nil, defined)
	for i := range selected {
		selected[i].OwnFilesOnly = true
	}
	return selected, err
}

// Select returns the named pipelines, then one for each -passes text, each once.
func Select(names, passes []string, defined map[string]Definition) (selected []Pipeline, err error) {
	known, knownNames := slices.Clone(builtIn), Names()
	for _, name := range slices.Sorted(maps.Keys(defined)) {
		p, err := defined[name].pipeline(name)
		if err != nil {
			return nil, fmt.Errorf("the pipeline %s in tracker.toml %w", name, err)
		}
		known = append(known, p)
		knownNames = append(knownNames, name)
	}
	if len(names)+len(passes) == 0 {
		names = []string{Default}
	}
	add := func(p Pipeline) {
		if !slices.ContainsFunc(selected, func(other Pipeline) bool { return other.Name == p.Name }) {
			selected = append(selected, p)
		}
	}
	for _, name := range names {
		i := slices.Index(knownNames, name)
		if i < 0 {
			return nil, fmt.Errorf("unknown pipeline %q; choose from %s, or give opt's passes with --passes",
				name, strings.Join(knownNames, ", "))
		}
		add(known[i])
	}
	for _, text := range passes {
		if strings.TrimSpace(text) == "" {
			return nil, errors.New("--passes is empty; give a pipeline such as 'dse' or 'default<O2>'")
		}
		p := Pipeline{Name: text, Tool: toolchain.Opt, Passes: text}
		if slices.Contains(names, text) { // the pipeline dse differs from the bare pass dse
			p.Name = "-passes=" + text
		}
		add(p)
	}
	return selected, nil
}
