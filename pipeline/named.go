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

const (
	// Default is the pipeline that runs when none is named.
	Default = "O3"
	// argumentsOnly is opt with nothing but the user's arguments, for the old pass manager.
	argumentsOnly = "none"
)

// What comes before a single pass. InstCombine is left out: it deletes the
// allocations that DSE would judge, and newer releases abort where one round of
// it is not enough, unless told otherwise in a spelling that older ones reject.
const (
	promoted = "function(lower-expect,sroa,early-cse)"
	// It leaves blocks unmerged, because DSE's limits count within a block.
	inlined    = "inferattrs," + promoted + ",cgscc(inline,function-attrs,function(sroa,early-cse))"
	simplified = inlined + ",function(simplifycfg)"
	rotated    = simplified + ",function(loop(loop-rotate))"
)

var builtIn = []Pipeline{
	{Name: "O1", Tool: toolchain.Opt, Passes: "default<O1>"},
	{Name: "O2", Tool: toolchain.Opt, Passes: "default<O2>"},
	{Name: "O3", Tool: toolchain.Opt, Passes: "default<O3>"},
	{Name: "Os", Tool: toolchain.Opt, Passes: "default<Os>", SizeAttributes: "optsize"},
	{Name: "Oz", Tool: toolchain.Opt, Passes: "default<Oz>", SizeAttributes: "minsize optsize"},
	{Name: argumentsOnly, Tool: toolchain.Opt},
	{Name: "llc-O2", Tool: toolchain.LLC, Args: []string{"-O2", "-relocation-model=pic"}, OptimizeFirst: "default<O2>"},

	// Single passes, in spellings that every release from LLVM 12 on takes.
	{Name: "dse", Tool: toolchain.Opt, Passes: "dse", OptimizeFirst: inlined},
	{Name: "licm", Tool: toolchain.Opt, Passes: "loop-mssa(licm)", OptimizeFirst: rotated},
	{Name: "attributor", Tool: toolchain.Opt, Passes: "attributor", OptimizeFirst: "inferattrs," + promoted + ",function(simplifycfg)"},
	{Name: "memoryssa", Tool: toolchain.Opt, Passes: "loop-mssa(simple-loop-unswitch)", Args: []string{"-enable-nontrivial-unswitch"},
		OptimizeFirst: rotated + ",function(loop-mssa(licm))"},
	{Name: "newgvn", Tool: toolchain.Opt, Passes: "newgvn", OptimizeFirst: simplified},

	// The configurations of llvm-compile-time-tracker.
	{Name: "clang-O3", Tool: toolchain.Clang, Args: []string{"-O3"}},
	{Name: "clang-O0-g", Tool: toolchain.Clang, Args: []string{"-O0", "-g"}},
	{Name: "clang-ReleaseThinLTO", Tool: toolchain.Clang, Args: []string{"-O3", "-fomit-frame-pointer", "-DNDEBUG", "-flto=thin"},
		LinkArgs: []string{"--lto-O3", "--thinlto-jobs=1"}},
	{Name: "clang-ReleaseLTO-g", Tool: toolchain.Clang, Args: []string{"-O3", "-fomit-frame-pointer", "-DNDEBUG", "-flto", "-g"},
		LinkArgs: []string{"--lto-O3"}},
}

// Names lists the built-in pipelines.
func Names() []string {
	var names []string
	for _, p := range builtIn {
		names = append(names, p.Name)
	}
	return names
}

// A Definition is a pipeline of the user's own, as tracker.toml spells it.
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

func (d Definition) pipeline(name string) (p Pipeline, err error) {
	base := slices.Index(Names(), cmp.Or(d.Base, argumentsOnly))
	if base >= 0 {
		p = builtIn[base].With(d.Args)
	}
	switch {
	case slices.Contains(Names(), name):
		err = errors.New("is built in; give yours another name")
	case base < 0:
		err = fmt.Errorf("has the unknown base %q; choose from %s", d.Base, strings.Join(Names(), ", "))
	case d.Passes != "" && p.Tool != toolchain.Opt:
		err = fmt.Errorf("has passes, which only opt takes, but its base runs %s; use arg", p.Tool)
	case len(d.LinkArgs) > 0 && !p.links():
		err = errors.New("has link-arg, but its base does not link; start from clang-ReleaseThinLTO or clang-ReleaseLTO-g")
	case p.Tool == toolchain.Opt && p.Passes+d.Passes == "" && len(d.Args) == 0:
		err = errors.New("runs nothing; give it a base, passes or arg")
	}
	if err != nil {
		return Pipeline{}, fmt.Errorf("the pipeline %s in tracker.toml %w", name, err)
	}
	p.Name, p.Passes, p.LinkArgs, p.Plugins = name, cmp.Or(d.Passes, p.Passes), slices.Concat(p.LinkArgs, d.LinkArgs), d.Plugins
	return p, nil
}

// SelectFor is Select, except that a corpus whose files are made for certain
// pipelines brings those as the default, each for its own files.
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
			return nil, err
		}
		known, knownNames = append(known, p), append(knownNames, name)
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
			return nil, fmt.Errorf("unknown pipeline %q; choose from %s, or give opt's passes with --passes", name, strings.Join(knownNames, ", "))
		}
		add(known[i])
	}
	for _, text := range passes {
		if strings.TrimSpace(text) == "" {
			return nil, errors.New("--passes is empty; give a pipeline such as 'dse' or 'default<O2>'")
		}
		p := Pipeline{Name: text, Tool: toolchain.Opt, Passes: text}
		if slices.Contains(names, text) { // the pipeline dse is more than the pass dse
			p.Name = "-passes=" + text
		}
		add(p)
	}
	return selected, nil
}
