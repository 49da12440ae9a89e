package toolchain

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"tracker/pipeline/toolchain/llvmtest"
)

const plugin = "build/Pass.so"

// newPluginFixture has a repository with only a plugin, which does the work of
// a library of its own when it is loaded.
func newPluginFixture(t *testing.T) *fixture {
	f := newFixture(t)
	_, newest := llvmtest.Releases(t)
	llvmtest.Write(t, f.repo.Dir, "pass.c", "void work(void);\n__attribute__((constructor)) static void start(void) { work(); }\n")
	f.repo.Commit("one", "1")
	f.repo.Build = `make build/lib/libwork.so && gcc -shared -fPIC pass.c -Lbuild/lib -lwork -Wl,--disable-new-dtags,-rpath,"$PWD/build/lib" -o ` + plugin
	f.Build, f.LLVM, f.Needs.Plugins = f.repo.Build, newest.Name, []string{plugin}
	return f
}

func (f *fixture) expectPluginRounds(tools *Toolchain, want string) {
	f.t.Helper()
	if _, stderr := f.run(f.newWorkDir(tools), Opt, "", "-load="+PluginPath(f.Needs.Plugins[0]), "-disable-output"); stderr != "rounds: "+want+"\n" {
		f.t.Errorf("the plugin printed %q, want %s rounds", stderr, want)
	}
}

func TestEachCommitKeepsItsOwnPluginAndItsLibraries(t *testing.T) {
	f := newPluginFixture(t)
	f.repo.Commit("two", "2")
	one, two := f.get("one"), f.get("two")
	f.expectPluginRounds(one, "1")
	f.expectPluginRounds(two, "2")

	optAlone := Needs{Tools: []Tool{Opt}}
	if one.Key(f.Needs) == two.Key(f.Needs) || one.Key(optAlone) != two.Key(optAlone) {
		t.Error("the commits should differ in the plugin alone")
	}
	f.evictAll()
	if stored := f.stored("two"); stored == nil || stored.Fingerprint != two.Fingerprint {
		t.Errorf("stored %+v", stored)
	}
	withPlugin := f.newWorkDir(f.get("one")).Command(Opt)
	f.Needs = optAlone
	if !slices.Equal(withPlugin, f.newWorkDir(f.get(f.LLVM)).Command(Opt)) {
		t.Error("a plugin changed a command that does not load it")
	}
}

func TestAPluginThatIsNotBuiltIsTakenAsItIs(t *testing.T) {
	f := newPluginFixture(t)
	f.repo.Edit("7")
	f.buildByHand()
	t.Chdir(f.repo.Dir)
	f.expectPluginRounds(f.get(f.LLVM), "7")
	f.Needs.Plugins = []string{filepath.Join(f.repo.Dir, plugin)}
	f.expectPluginRounds(f.get(f.LLVM), "7")
	f.expectRefusal("one", "nothing of one would be measured")
	f.Needs.Plugins = nil
	f.expectRefusal("one", "nothing of one would be measured")
	if f.builds != 0 {
		t.Errorf("%d builds, with nothing to build", f.builds)
	}

	llvmtest.Must(t, os.Remove("build/lib/libwork.so"))
	for _, test := range []struct{ side, plugin, want string }{
		{f.LLVM, plugin, "needs libwork.so"},
		{f.LLVM, "absent.so", "there is no plugin"},
		{f.LLVM, "pass.c", "not a shared library"},
		{"one", "absent.so", "left no plugin absent.so"},
		{"one", "../Pass.so", "outside the checkout"},
	} {
		f.Needs.Plugins = []string{test.plugin}
		f.expectRefusal(test.side, test.want)
	}
	f.LLVM = "base"
	f.expectRefusal("one", "the setting llvm is the revision base")
}

func TestWhatNoRevisionBuildsIsPartOfTheRecipe(t *testing.T) {
	f := newPluginFixture(t)
	recipe := func(name string) string {
		source, err := f.Resolve(t.Context(), name)
		llvmtest.Must(t, err)
		id, err := f.Recipe(t.Context(), source, f.get(name), f.Needs)
		llvmtest.Must(t, err)
		return id
	}
	f.repo.Commit("two", "2")
	if recipe("one") != recipe("two") {
		t.Error("the plugin that a commit builds is part of its recipe")
	}
	// Each of these gives other files with the same version.
	rebuild := func(rounds string) string {
		f.repo.Edit(rounds)
		llvmtest.Must(t, os.RemoveAll(filepath.Join(f.repo.Dir, "build")))
		llvmtest.Run(t, "", "sh", "-c", `cd "$0" && make REAL_OPT="$1"`, f.repo.Dir, llvmtest.WithTools(t).Opt)
		return f.buildByHand()
	}
	f.LLVM = rebuild("3")
	before := recipe("one")
	rebuild("4")
	if recipe("one") == before {
		t.Error("the tools changed, and the recipe did not")
	}
	f.LLVM, f.Needs.Plugins = llvmtest.WithTools(t).Name, []string{plugin, filepath.Join(f.repo.Dir, plugin)}
	before = recipe("one")
	rebuild("5")
	if recipe("one") == before {
		t.Error("a plugin from outside changed, and the recipe did not")
	}
}
