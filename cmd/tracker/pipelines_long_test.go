//go:build long

package main

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"testing"

	"tracker/analysis/compare"
	"tracker/bench/config"
	"tracker/measure"
	"tracker/pipeline/toolchain/llvmtest"
)

//go:embed testdata/plugin.cpp
var pluginSource string

func TestARepositoryThatHoldsOnlyAPlugin(t *testing.T) {
	u := newUser(t)
	_, newest := llvmtest.Releases(t)
	repo := llvmtest.NewRepo(t)
	llvmtest.Write(t, repo.Dir, "plugin.cpp", pluginSource)
	repo.Commit("one", "1")
	repo.Commit("two", "2")
	u.write(config.File, `repo = '`+repo.Dir+`'
		llvm = '`+newest.Name+`'
		build = 'g++ -shared -fPIC $(llvm-config-`+strings.TrimPrefix(newest.Name, "llvm-")+` --cxxflags) plugin.cpp -o mark.so'
		pipeline = ['mine', 'O1']
		[pipelines.mine]
		passes = 'mark'
		plugin = ['mark.so']`)
	c, progress := u.comparison("run", "--from=one", "--to=two", "--corpus=ir")
	if mine, plain := c.Pipelines[0], c.Pipelines[1]; *mine.OutputsChanged != 1 || *plain.GeomeanPercent != 0 || strings.Count(progress, "Measuring O1") != 1 {
		t.Errorf("with the plugin %+v, without %+v, after %s", mine, plain, progress)
	}
}

func TestALinkHasRemarks(t *testing.T) {
	u := newUser(t)
	u.addProject()
	p := u.explanation("--corpus=p", "--pipeline=clang-ReleaseThinLTO", "--to-arg=-fno-inline", "tool/tool.link")
	if p.RemarkFiles != 1 || len(p.Remarks) == 0 {
		t.Errorf("got the remarks %v of %d files", p.Remarks, p.RemarkFiles)
	}
}

func TestAFileThatFailsFailsItsLink(t *testing.T) {
	u := newUser(t)
	u.addProject()
	c, _ := u.comparison(u.onNewest("--corpus=p", "--pipeline=clang-ReleaseThinLTO", "--to-arg=-Dtable=1", "--explain=none")...)
	files, _ := allFiles(c.Pipelines[0])
	if link := files[2]; link.FromStatus != measure.OK || link.ToStatus != measure.Error || link.To != nil || files[1].ToStatus != measure.OK {
		t.Fatalf("got %+v", files)
	}
	contains(t, files[2].ToMessage, "it needs sums/sums.c")
}

func TestExplainTakesSourcesAndLinksOfACorpus(t *testing.T) {
	u := newUser(t)
	u.addProject()
	for file, rows := range map[string][]string{
		"sums.c":         {"Frontend", "InstCombinePass", "DominatorTreeAnalysis"},
		"tool/tool.link": {"Scan relocations", "InstCombinePass", "Greedy Register Allocator"},
	} {
		p := u.explanation("--corpus=p", "--pipeline=clang-ReleaseThinLTO", file)
		for _, row := range rows {
			if !slices.ContainsFunc(p.Passes, func(pass compare.Pass) bool { return pass.Name == row && *pass.To > 0 }) {
				t.Errorf("%s has no row for %s", file, row)
			}
		}
		if !slices.ContainsFunc(p.IRFunctions, func(f compare.IRFunction) bool { return f.Name == "main" || f.Name == "sum" }) {
			t.Errorf("%s has the functions %v", file, p.IRFunctions)
		}
		if size := llvmtest.Run(t, "", "stat", "--printf=%s", u.byHand(p.ToCommand)); size != fmt.Sprint(*p.OnlyFile().OutputSize.To) {
			t.Errorf("by hand %s gives %s bytes, and measured %d", file, size, *p.OnlyFile().OutputSize.To)
		}
	}
}

func TestStarterRunsAClangPipeline(t *testing.T) {
	u := newUser(t)
	newest := llvmtest.WithTools(t, "clang").Name
	stdout, _ := u.expect(0, "explain", "--from", newest, "--to", newest, "--calibrate=1", "compress/lz.c",
		"--pipeline=clang-O0", "--passes=sroa", "--verbose")
	contains(t, stdout, "Command: clang FLAGS lz.c -c -o - -O0\n", "clang-O0: unchanged",
		"< lz.c.bc\n", "sroa is opt alone.")
}
