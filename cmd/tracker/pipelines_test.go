package main

import (
	"database/sql"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tracker/analysis/compare"
	"tracker/bench/config"
	"tracker/measure"
	"tracker/pipeline/toolchain/llvmtest"
)

// addProject freezes a CMake project with a static library, and deletes it.
func (u *user) addProject() {
	u.write("project/CMakeLists.txt", `cmake_minimum_required(VERSION 3.16)
		project(p C CXX)
		add_library(sums STATIC sums.c)
		add_executable(tool main.cpp)
		target_link_libraries(tool sums m)`)
	u.write("project/sums.c", "#include <math.h>\ndouble table[500];\ndouble sum(int n) { double s = 0; while (n--) s += cbrt(table[n]++); return s; }\n")
	u.write("project/main.cpp", "#include <cstdio>\nextern \"C\" double sum(int);\nint main(int n, char **) { std::printf(\"%s %f\", __DATE__, sum(n)); }\n")
	u.write(config.File, "calibrate = 1\n") // eight layouts of clang and lld take long
	u.expect(0, "corpus", "add", "p", "project")
	llvmtest.Must(u.t, os.RemoveAll(filepath.Join(u.dir, "project")))
}

func allFiles(p compare.Pipeline) (files []compare.File, names string) {
	for _, b := range p.Benchmarks {
		for _, f := range b.Files {
			files, names = append(files, f), names+" "+b.Name+"/"+f.Name
		}
	}
	return files, strings.TrimSpace(names)
}

func TestClangAndLLCPipelinesWithTheirLinks(t *testing.T) {
	u := newUser(t)
	u.addProject()
	run := u.onNewest("--corpus=p", "--pipeline=clang-O3", "--pipeline=clang-O0-g", "--pipeline=llc-O2",
		"--pipeline=clang-ReleaseThinLTO", "--pipeline=clang-ReleaseLTO-g")
	c, _ := u.comparison(run...)
	for _, p := range c.Pipelines {
		want := "sums/sums.c tool/main.cpp"
		if strings.Contains(p.Name, "LTO") {
			want += " tool/tool.link"
		}
		files, names := allFiles(p)
		if names != want || slices.ContainsFunc(files, func(f compare.File) bool { return f.ToStatus != measure.OK || *f.To < 1e7 }) {
			t.Errorf("%s: %s: %+v", p.Name, names, files)
		}
	}

	// Else the counts would be another machine's after each update of the distribution.
	if external := u.query("SELECT coalesce(group_concat(path), '') FROM external_files"); external != "" {
		t.Errorf("the tools read %s", external)
	}

	sizes, progress := u.comparison(append(run, "--stat=size-bss")...)
	plain, linked := sizes.Pipelines[0].Benchmarks, sizes.Pipelines[4].Benchmarks
	if *plain[0].To != 4000 || *plain[1].To != 0 || linked[0].To != nil || *linked[1].To < 4000 || strings.Contains(progress, "Measuring") {
		t.Errorf("objects %+v, linked %+v, after %s", plain, linked, progress)
	}

	// As after a kill between the compiles and the links.
	db, err := sql.Open("sqlite3", filepath.Join(u.dir, ".tracker", "tracker.db"))
	llvmtest.Must(t, err)
	defer db.Close()
	_, err = db.Exec(`DELETE FROM counts WHERE input IN (SELECT id FROM inputs JOIN input_names ON input = hash WHERE name LIKE '%.link')`)
	llvmtest.Must(t, err)
	resumed, progress := u.comparison(u.onNewest("--corpus=p", "--pipeline=clang-ReleaseLTO-g")...)
	contains(t, progress, ": 1 file")
	before, after := *c.Pipelines[4].Benchmarks[1].Files[1].OutputSize.To, *resumed.Pipelines[0].Benchmarks[1].Files[1].OutputSize.To
	if before != after {
		t.Errorf("the program had %d bytes, and %d from objects that were compiled again", before, after)
	}
}

func TestClangCountsDependOnNoFolder(t *testing.T) {
	u := newUser(t)
	u.addProject()
	moved := "a much longer name, é"
	llvmtest.Run(t, "", "cp", "-a", filepath.Join(u.dir, ".tracker"), filepath.Join(u.dir, moved))
	run := u.onNewest("--corpus=p", "--pipeline=clang-O0-g", "--to-arg=-fno-exceptions", "--to-arg=-DUNUSED", "--explain=none")
	here, _ := u.comparison(run...)
	there, progress := u.comparison(append(run, "--data", moved)...)
	contains(t, progress, "Measuring")
	if a, b := here.Pipelines[0], there.Pipelines[0]; *a.GeomeanTo != *b.GeomeanTo || *a.Benchmarks[0].Files[0].OutputChanged {
		t.Errorf("got %+v, then %+v", a, b)
	}
}

func TestAHeaderInAnArgumentIsPartOfTheKeyAndACrashOfClangIsOne(t *testing.T) {
	u := newUser(t)
	u.addProject()
	run := u.onNewest("--corpus=p", "--pipeline=clang-O3", "--explain=none", "--to-arg=-include"+u.write("extra.h", ""))
	if c, _ := u.comparison(run...); c.Pipelines[0].FilesCompared != 2 {
		t.Errorf("got %+v", c.Pipelines[0])
	}
	u.write("extra.h", "#pragma clang __debug crash\n")
	c, _ := u.comparison(run...)
	if files, _ := allFiles(c.Pipelines[0]); files[0].ToStatus != measure.Crash {
		t.Errorf("got %+v", files[0])
	}
}

func TestPipelinesThatCannotRunAreRefusedFirst(t *testing.T) {
	u := newUser(t)
	u.addProject()
	u.write("patched", "")
	for args, want := range map[string]string{
		"--pipeline=clang-O3":                         "has only IR",
		"--pipeline=clang-O3 --corpus=p --arg=-fnope": "clang rejects the pipeline clang-O3",
		"--pipeline=llc-O2 --arg=-nope":               "llc rejects",
		"--pipeline=clang-O3 --corpus=p --to=patched": "does not say which tool",
		"--arg=-O2": "--pipeline none",
	} {
		_, message := u.expect(2, u.onNewest(strings.Fields(args)...)...)
		contains(t, message, want)
	}
	if c, _ := u.comparison(u.onNewest("--pipeline=none", "--to-arg=-O2")...); *c.Pipelines[0].OutputsChanged != 1 {
		t.Errorf("arguments alone changed nothing: %+v", c.Pipelines[0])
	}
}

func TestAMisleadingFolderOfIRIsNamed(t *testing.T) {
	u := newUser(t)
	u.write("ir/stores/skipped.ll", strings.Replace(deadStore, "%v) {", "%v) noinline optnone {", 1))
	u.write("ir/stores/foreign.ll", "target triple = \"kalimba\"\n"+deadStore)
	_, warnings := u.comparison(u.onNewest("--passes=dse")...)
	contains(t, warnings, "lacks the target of stores/foreign.ll", "optnone in stores/skipped.ll", "no target triple in stores/dead.ll")
}
