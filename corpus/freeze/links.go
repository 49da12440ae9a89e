package freeze

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"tracker/corpus"
	"tracker/corpus/compiledb"
)

// buildOutputs are the files that a build would make.
type buildOutputs struct {
	kept     []*unit
	objects  map[string]int   // indices in kept
	leftOut  map[string]*unit // the objects of C and C++ files that were left out
	archives map[string][]string
	linked   map[string]bool
}

// freezeLinks keeps each link that uses a kept file, if all that it needs can be frozen.
func (f *freezer) freezeLinks(ctx context.Context, p *project, kept []*unit) ([]corpus.FrozenLink, error) {
	made := &buildOutputs{kept: kept, objects: map[string]int{}, leftOut: map[string]*unit{},
		archives: p.build.Archives, linked: map[string]bool{}}
	for i, u := range kept {
		if u.compile != nil {
			for _, object := range append(u.aliases, u.compile.Output) {
				made.objects[object] = i
			}
		}
	}
	for _, u := range p.units {
		notChosen := u.leftOut == errNotChosen && !u.isInOtherLanguage()
		if u.compile != nil && u.leftOut != nil && (u.flags.language != "" || notChosen) {
			for _, object := range append(u.aliases, u.compile.Output) {
				made.leftOut[object] = u
			}
		}
	}
	commands := slices.DeleteFunc(slices.Clone(p.build.Links), func(c compiledb.Command) bool {
		repeated := made.linked[c.Output]
		made.linked[c.Output] = true
		return repeated || c.Err == nil && made.benchmarkOf(c) == ""
	})
	var links []corpus.FrozenLink
	for i, command := range commands {
		f.Progress("Freezing links", i, len(commands))
		link := corpus.FrozenLink{Benchmark: made.benchmarkOf(command), Name: filepath.Base(command.Output) + ".link"}
		err := command.Err
		if err == nil && made.needsUnchosen(command) {
			err = errNotChosen
		} else if err == nil {
			link.Args, link.Objects, err = f.freezeLink(ctx, command, made)
		}
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case isFatal(err):
			return nil, err
		case err == errNotChosen:
			f.result.PartialLinks++
		case err != nil:
			f.result.LeftOut = append(f.result.LeftOut, Omission{filepath.Join(link.Benchmark, link.Name), err.Error()})
		default:
			links = append(links, link)
		}
	}
	return sortLinks(links, kept), nil
}

// needsUnchosen spares the work on most such links. Only linkRewriter finds the libraries that -l names.
func (p *buildOutputs) needsUnchosen(link compiledb.Command) bool {
	isUnchosen := func(object string) bool {
		return p.leftOut[object] != nil && p.leftOut[object].leftOut == errNotChosen
	}
	return slices.ContainsFunc(link.Args, func(arg string) bool {
		if extension := filepath.Ext(arg); extension != ".o" && extension != ".a" {
			return false
		}
		input := compiledb.Resolve(link.Dir, arg)
		return isUnchosen(input) || slices.ContainsFunc(p.archives[input], isUnchosen)
	})
}

func sortLinks(links []corpus.FrozenLink, kept []*unit) []corpus.FrozenLink {
	position := map[string]int{}
	for i, u := range kept {
		position[u.Benchmark] = i
	}
	slices.SortStableFunc(links, func(a, b corpus.FrozenLink) int {
		return position[a.Benchmark] - position[b.Benchmark]
	})
	taken := nameCounts{}
	for i, link := range links {
		links[i].Name = taken.unique(link.Benchmark, link.Name)
	}
	return links
}

// benchmarkOf returns the benchmark that a link's output is named after, or else
// that of its first object. It is "" if the link uses none of the kept files.
func (p *buildOutputs) benchmarkOf(link compiledb.Command) string {
	var own, archived string
	for _, arg := range link.Args {
		if extension := filepath.Ext(arg); extension != ".o" && extension != ".a" {
			continue
		}
		input := compiledb.Resolve(link.Dir, arg)
		if i, ok := p.objects[input]; ok {
			name := p.kept[i].Benchmark
			if output := filepath.Base(link.Output); output == name || strings.HasPrefix(output, "lib"+name+".so") {
				return name
			}
			own = cmp.Or(own, name)
		} else if u, ok := p.leftOut[input]; ok {
			own = cmp.Or(own, u.Benchmark)
		}
		for _, member := range p.archives[input] {
			if i, ok := p.objects[member]; ok {
				archived = cmp.Or(archived, p.kept[i].Benchmark)
			}
		}
	}
	return cmp.Or(own, archived)
}

var (
	choosesLinker   = oneOf(`-fuse-ld=.*`, `--ld-path=.*`)
	choosesPosition = oneOf(`-(no-?)?pie`, `--?shared`, `--?static(-pie)?`, `-r`)
)

func (f *freezer) freezeLink(
	ctx context.Context, command compiledb.Command, made *buildOutputs,
) (args []string, objects []int, err error) {
	line, err := f.linkerLine(ctx, command, made)
	if err != nil {
		return nil, nil, err
	}
	l := &linkRewriter{buildOutputs: made, tree: f.tree, dir: command.Dir,
		expanded: map[string]bool{}, frozen: map[string]bool{}}
	if err := l.rewrite(line); err != nil {
		return nil, nil, err
	}
	slices.Sort(l.used)
	return l.args, slices.Compact(l.used), nil
}

// linkerLine asks clang what it would run. The inputs go through -Xlinker,
// since the driver refuses files that have not been built yet.
func (f *freezer) linkerLine(ctx context.Context, command compiledb.Command, made *buildOutputs) ([]string, error) {
	var options []option
	var machine []string
	position := "-pie"
	for _, o := range splitOptions(command.Args) {
		switch flag := o[0]; {
		case flag == "" && compiledb.IsSource(o.value()):
			return nil, fmt.Errorf("it also compiles %s", o.value())
		case flag == "":
			input := compiledb.Resolve(command.Dir, o.value())
			if i, ok := made.objects[input]; ok && !made.kept[i].flags.resolved.isPositionIndependent() {
				position = "-no-pie"
			}
			options = append(options, option{"-Xlinker", input})
		case flag == "-L":
			options = append(options, option{"-L" + compiledb.ResolveDir(command.Dir, o.value())})
		case o.machineFlags(command.Dir) != nil:
			machine = append(machine, o.machineFlags(command.Dir)...)
		case !o.isUnwanted() && !choosesLinker.MatchString(flag) &&
			!strings.HasSuffix(flag, "=") && !strings.HasPrefix(flag, "-std="):
			options = append(options, o)
		}
	}
	fixed := append(withTarget(machine, command, f.triple()), "-###", "-Qunused-arguments", "--driver-mode=gcc")
	if command.IsCXX() {
		fixed = append(fixed, "--driver-mode=g++")
	}
	if !slices.ContainsFunc(options, func(o option) bool { return choosesPosition.MatchString(o[0]) }) {
		fixed = append(fixed, position)
	}
	_, _, report, err := f.clang.tryFlags(ctx, fixed, options)
	if err != nil {
		return nil, err
	}
	// Some releases exit 0 after an error here.
	if strings.Contains(report, "error: ") {
		return nil, errors.New(firstError(report))
	}
	if target := targetLine.FindStringSubmatch(report); target == nil || !strings.Contains(target[1], "-linux") {
		return nil, errors.New("only links for Linux are frozen")
	}
	report = strings.TrimSpace(report)
	line, err := shellquote.Split(report[strings.LastIndex(report, "\n")+1:])
	if err != nil || !slices.Contains(line, "-o") {
		return nil, errors.New("clang would run no linker for it")
	}
	return line[1:], nil
}

func (s *resolvedFlags) isPositionIndependent() bool {
	for _, flag := range slices.Backward(s.flags) {
		if picFlag.MatchString(flag) {
			return !strings.HasPrefix(flag, "-fno-")
		}
	}
	return false
}
