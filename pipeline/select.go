package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"tracker/corpus"
	"tracker/pipeline/toolchain"
)

// A Definition is a pipeline that the user defines in tracker.toml.
type Definition struct {
	Base     string   `toml:"base"`  // a built-in pipeline to start from
	Tool     string   `toml:"tool"`  // or else any tool of the toolchain
	Files    []string `toml:"files"` // patterns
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
	add("tool", d.Tool)
	add("files", d.Files...)
	add("passes", d.Passes)
	add("arg", d.Args...)
	add("link-arg", d.LinkArgs...)
	add("plugin", d.Plugins...)
	return strings.Join(keys, "; ")
}

// pipeline's errors complete the sentence "the pipeline NAME in tracker.toml ...".
func (d Definition) pipeline(name string) (p Pipeline, err error) {
	base := slices.Index(Names(), cmp.Or(d.Base, argumentsOnly))
	if base < 0 {
		return p, fmt.Errorf("has the unknown base %q; choose from %s", d.Base, strings.Join(Names(), ", "))
	}
	p = builtIn[base]
	if d.Tool != "" {
		p = Pipeline{Tool: toolchain.Tool(d.Tool), AsIs: true}
	}
	p = p.With(ExpandResponseFiles(d.Args))
	takesPasses := p.Tool.Driver().TakesPasses
	switch {
	case d.Tool != "" && d.Base != "":
		return p, errors.New("has a base and a tool, and each says what to run; keep one")
	case !p.Tool.Valid() || p.Tool == toolchain.LLD:
		return p, fmt.Errorf("has the tool %q; give the name of a program in the toolchain's bin that works on "+
			"one file, such as mlir-opt, with no folder or version", d.Tool)
	case !p.Tool.Known() && len(d.Files) == 0:
		return p, fmt.Errorf(`does not say which files %s takes; add a line such as files = ["*.mlir"]`, p.Tool)
	case len(d.Files) > 0 && !p.AsIs:
		return p, errors.New("has files, which go with a tool")
	case slices.ContainsFunc(d.Files, badPattern):
		return p, fmt.Errorf(`has the files %q; give patterns of names, with no folder, such as "*.mlir"`, d.Files)
	case len(d.Plugins) > 0 && !p.Tool.Known():
		return p, fmt.Errorf("has a plugin, and only opt, llc and clang are known to load one; "+
			"give %s its own flag for that in arg", p.Tool)
	case d.Passes != "" && !takesPasses:
		return p, fmt.Errorf("has passes, which only opt takes, but it runs %s; use arg", p.Tool)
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
	if len(d.Files) > 0 {
		p.Files = d.Files
	}
	return p, nil
}

func badPattern(pattern string) bool {
	_, err := path.Match(pattern, "")
	return err != nil || pattern == "" || strings.Contains(pattern, "/")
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
		if i := slices.Index(knownNames, name); i >= 0 {
			known[i] = p // so that a new built-in name takes no user's pipeline away
		} else {
			known = append(known, p)
			knownNames = append(knownNames, name)
		}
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
