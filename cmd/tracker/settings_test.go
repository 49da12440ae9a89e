package main

import (
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/spf13/pflag"

	"tracker/pipeline/toolchain/llvmtest"
)

func settingsFrom(t *testing.T, file string, args ...string) (*settings, error) {
	t.Chdir(t.TempDir())
	llvmtest.Write(t, ".", settingsFile, file)
	cmd := newRunCommand()
	llvmtest.Must(t, cmd.ParseFlags(args))
	return loadSettings(cmd.Flags())
}

func TestFlagsWinOverTheEnvironmentAndTheFile(t *testing.T) {
	const file = "\ufeffdata = 'file'\r\njobs = 7\r\neach = true\r\npipeline = ['O1']\r\narg = ['-a']\r\n"
	t.Setenv(dataVariable, "environment")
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
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	new(settings).bind(flags)
	names, keys := []string{"pipelines", "accept"}, []string{} // tables have no flag
	flags.VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	for _, field := range reflect.VisibleFields(reflect.TypeFor[settings]()) {
		if field.IsExported() && !field.Anonymous {
			keys = append(keys, field.Tag.Get("toml"))
		}
	}
	slices.Sort(names)
	slices.Sort(keys)
	if !slices.Equal(names, keys) {
		t.Errorf("flags %q, keys %q", names, keys)
	}
}
