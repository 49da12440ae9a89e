package config

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"tracker/corpus/textfile"
	"tracker/pipeline/toolchain/llvmtest"
)

const fullSettings = `# Réglages
build = '''
make \
  -j2
'''
corpus = "~/mes fichiers"
limit-geomean = 0.25

[pipelines.mine]
passes = "dse"
plugin = ["~/pass.so", "~pass.so"]

[[accept]]
reason = "Trouve plus d'écritures mortes"
up-to = 0.5
`

func TestSettingsReadTheSameHoweverTheyWereSaved(t *testing.T) {
	t.Setenv("HOME", "/home/é")
	for _, end := range []string{"\n", "\r\n", "\r"} {
		s, err := settingsFrom(t, "\ufeff"+strings.ReplaceAll(fullSettings, "\n", end))
		llvmtest.Must(t, err)
		contains(t, fmt.Sprintf("%q %q %v %s %v", s.Build, s.Corpus, s.Defined["mine"].Plugins, s.Accept[0].Reason, *s.Accept[0].UpTo),
			`"make \\\n  -j2\n" "/home/é/mes fichiers" [/home/é/pass.so ~pass.so] Trouve plus d'écritures mortes 0.5`)
	}
}

func TestWhatAnEditorDidToTheSettingsIsNamed(t *testing.T) {
	for file, want := range map[string]string{
		"\ncorpus =\u00a0'a'":                  ":2:9: U+00A0",
		"corpus = “a”":                         ":1:10: U+201C '“'",
		"corpus = 'caf\xe9'":                   "save the file as UTF-8",
		"j\x00o\x00b\x00s\x00":                 "save the file as UTF-8",
		"limit-geomean = '0.25'":               "this key takes no string",
		strings.Repeat("#", maxSettingsSize+1): "the limit is 1.0 MiB",
	} {
		_, err := settingsFrom(t, file)
		contains(t, fmt.Sprint(err), want)
	}
}

func TestSettingsAreNeverIgnoredInSilence(t *testing.T) {
	problemIn := func(dir string) string {
		_, err := readFile(dir)
		return fmt.Sprint(err)
	}
	for _, name := range []string{"tracker.TOML", "Tracker.toml", "tracker.toml.txt"} {
		t.Chdir(t.TempDir())
		llvmtest.Write(t, ".", name, "")
		contains(t, problemIn("."), name+" would be ignored")
	}
	t.Chdir(t.TempDir())
	llvmtest.Must(t, os.Symlink("absent", File))
	contains(t, problemIn("."), "is a link")
}

func FuzzSettings(f *testing.F) {
	for _, seed := range []string{fullSettings, "jobs = [\n", "accept = 1", "pipelines.a.arg = {}", "[[pipelines]]", "data = 1979-05-27"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if err := new(Settings).decode(fileText{name: File, text: textfile.Clean(text)}); err != nil && !strings.HasPrefix(err.Error(), File+":") {
			t.Errorf("the file is not named: %v", err)
		}
	})
}
