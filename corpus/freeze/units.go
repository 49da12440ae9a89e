package freeze

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"tracker/corpus"
	"tracker/corpus/compiledb"
	"tracker/corpus/ctmark"
	"tracker/measure"
)

// unitsOf groups a build's files into benchmarks, and names them.
func (f *freezer) unitsOf(build *compiledb.Build) []*unit {
	benchmarks := ctmark.Recognize(build.Compiles)
	order := func(a, b string) int {
		return slices.Index(ctmark.Benchmarks, a) - slices.Index(ctmark.Benchmarks, b)
	}
	if benchmarks == nil {
		benchmarks, order = f.targetsOf(build), strings.Compare
	}
	headers := map[string]string{}
	lastToWrite := map[[2]string]int{}
	for i, compile := range build.Compiles {
		if compile.IsHeader() {
			headers[compile.Output] = compile.Source
		}
		lastToWrite[[2]string{compile.Source, compile.Output}] = i
	}
	var units []*unit
	tops := map[string]string{}
	for i, compile := range build.Compiles {
		// A database that was appended to holds stale entries.
		stale := compile.Output != "" && lastToWrite[[2]string{compile.Source, compile.Output}] != i
		if benchmarks[i] != "" && !compile.IsHeader() && !stale {
			units = append(units, f.newUnit(benchmarks[i], "", &build.Compiles[i], headers))
			tops[benchmarks[i]] = commonFolder(tops[benchmarks[i]], filepath.Dir(compile.Source))
		}
	}
	for _, u := range units {
		u.Name, _ = filepath.Rel(tops[u.Benchmark], u.compile.Source)
	}
	return sortUnits(withoutDuplicates(units), order)
}

// targetsOf returns each compile's build target, or else the folder in which make ran it.
func (f *freezer) targetsOf(build *compiledb.Build) []string {
	var top string
	for _, compile := range build.Compiles {
		top = commonFolder(top, compile.Dir)
	}
	targets := build.Targets()
	for i, compile := range build.Compiles {
		folder, _ := filepath.Rel(top, compile.Dir)
		if folder == "." {
			folder = f.Name
		}
		targets[i] = cmp.Or(targets[i], folder)
	}
	return targets
}

// commonFolder returns the deepest folder that holds top and dir. An empty top is ignored.
func commonFolder(top, dir string) string {
	top = cmp.Or(top, dir)
	for top != filepath.Dir(top) && !isWithin(top, dir) {
		top = filepath.Dir(top)
	}
	return top
}

func isWithin(dir, path string) bool { return strings.HasPrefix(path+"/", dir+"/") }

func (f *freezer) newUnit(benchmark, name string, compile *compiledb.Compile, headers map[string]string) *unit {
	u := &unit{FrozenFile: corpus.FrozenFile{Benchmark: benchmark, Name: name}, compile: compile, origin: compile.Source}
	switch {
	case compile.Err != nil:
		u.leftOut = compile.Err
	case u.isInOtherLanguage():
		u.leftOut = fmt.Errorf("it is %s, and only C and C++ are measured",
			cmp.Or(strings.TrimSuffix(compile.Language(), "-with-cpp"), "in an unknown language"))
	case !utf8.ValidString(compile.Source + strings.Join(compile.Args, " ")):
		u.leftOut = errors.New("its path or flags are not UTF-8; rename it")
	case !exists(compile.Source):
		u.leftOut = fmt.Errorf("there is no %s; if the build generates it, build first and add the build folder",
			compile.Source)
	case !isRegular(compile.Source):
		u.leftOut = fmt.Errorf("%s is a folder, a pipe or a device, where a source is needed", compile.Source)
	default:
		u.flags = readFlags(compile, f.triple(), headers)
	}
	return u
}

// withoutDuplicates keeps the first of a benchmark's compiles that differ only in
// position independence, since libtool compiles every file both ways.
func withoutDuplicates(units []*unit) []*unit {
	first := map[string]*unit{}
	return slices.DeleteFunc(units, func(u *unit) bool {
		args := slices.DeleteFunc(u.flags.original(), func(arg string) bool {
			return arg == "-DPIC" || picFlag.MatchString(arg)
		})
		key := measure.Hash(append(args, u.Benchmark, u.compile.Source)...)
		if kept, ok := first[key]; ok {
			kept.aliases = append(kept.aliases, u.compile.Output)
			return true
		}
		first[key] = u
		return false
	})
}

// sortUnits sorts the units, and numbers those that share a name.
func sortUnits(units []*unit, order func(a, b string) int) []*unit {
	slices.SortStableFunc(units, func(a, b *unit) int {
		return cmp.Or(order(a.Benchmark, b.Benchmark), strings.Compare(a.Name, b.Name))
	})
	taken := nameCounts{}
	for _, u := range units {
		u.Name = taken.unique(u.Benchmark, u.Name)
	}
	return units
}

// nameCounts counts the uses of each name in each benchmark.
type nameCounts map[[2]string]int

func (n nameCounts) unique(benchmark, name string) string {
	key := [2]string{benchmark, name}
	n[key]++
	if n[key] > 1 {
		return fmt.Sprintf("%s (%d)", name, n[key])
	}
	return name
}
