package config

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"tracker/corpus"
	"tracker/measure"
	"tracker/pipeline/toolchain/llvmtest"
)

func settingsFrom(t *testing.T, file string, args ...string) (*Settings, error) {
	t.Chdir(t.TempDir())
	llvmtest.Write(t, ".", File, file)
	given := Defaults().flags
	llvmtest.Must(t, given.Parse(args))
	return Load(given)
}

func contains(t *testing.T, text, want string) {
	t.Helper()
	if !strings.Contains(text, want) {
		t.Errorf("%q lacks %q", text, want)
	}
}

func TestALimitThatIsSetLeavesTheCorpusItsOthers(t *testing.T) {
	s, err := settingsFrom(t, "corpus = 'stress'\nlimit-file = 10\nlimit-benchmark = 0.5")
	llvmtest.Must(t, err)
	want := measure.DefaultLimits
	want.Geomean, want.Benchmark, want.File = 5, 0.5, 10
	if got := s.Over(corpus.DefaultLimits(corpus.Stress)); got != want {
		t.Errorf("the limits are %+v", got)
	}
	const command = "tracker run --from a --to b --corpus stress --limit-benchmark 0.5 --limit-file 10"
	if got := s.Command("run", "a", "b"); got != command {
		t.Errorf("the command is %s", got)
	}
}

func TestFlagsWinOverTheEnvironmentAndTheFile(t *testing.T) {
	const file = "\ufeffdata = 'file'\r\njobs = 7\r\neach = true\r\npipeline = ['O1']\r\narg = ['-a']\r\n"
	t.Setenv(DataVariable, "environment")
	s, err := settingsFrom(t, file, "--passes=dse,gvn", "--arg=-b,c", "--each=false")
	llvmtest.Must(t, err)
	if s.Data != "environment" || s.Jobs != 7 || s.Each || s.Bin != "build/bin" || s.Pipelines != nil ||
		!slices.Equal(s.Passes, []string{"dse,gvn"}) || !slices.Equal(s.Args, []string{"-b,c"}) {
		t.Errorf("got %+v", s)
	}
	if s, err := settingsFrom(t, file, "--data=flag"); err != nil || s.Data != "flag" {
		t.Errorf("got %+v, %v", s, err)
	}
}

func TestAMistakeInTheFileIsLocated(t *testing.T) {
	for file, want := range map[string]string{
		"jobs = 1\npass = ['dse']":       `tracker.toml:2: unknown key "pass"`,
		"jobs = 1\npipelines = ['O1']":   "tracker.toml:2:",
		"[pipelines.mine]\nplugins = []": `tracker.toml:2: unknown key "pipelines.mine.plugins"`,
		"\njobs = 'many'":                "tracker.toml:2:",
		"build = make":                   "tracker.toml:1:",
	} {
		_, err := settingsFrom(t, file)
		contains(t, fmt.Sprint(err), want)
	}
}

func TestEveryFlagIsAKey(t *testing.T) {
	names, keys := []string{"pipelines", "accept"}, []string{} // tables have no flag
	Defaults().flags.VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Settings]()) {
		if field.IsExported() && !field.Anonymous && field.Tag.Get("toml") != "-" {
			keys = append(keys, field.Tag.Get("toml"))
		}
	}
	slices.Sort(names)
	slices.Sort(keys)
	if !slices.Equal(names, keys) {
		t.Errorf("flags %q, keys %q", names, keys)
	}
}
