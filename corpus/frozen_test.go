package corpus

import (
	"os"
	"strings"
	"testing"

	"tracker/pipeline/toolchain/llvmtest"
	"tracker/store"
)

func install(t *testing.T, data *store.Store, name, origin string) {
	draft, err := data.TempDir()
	llvmtest.Must(t, err)
	llvmtest.Must(t, Install(name, draft, &Manifest{Origin: origin, Files: []FrozenFile{{Benchmark: "b", Name: "a.ll"}}}, data))
}

func TestContentGoesWithItsLastNameAndItsLastRun(t *testing.T) {
	data := newStore(t)
	expectContents := func(want int) {
		t.Helper()
		if contents, _ := os.ReadDir(data.Path(store.CorporaDir, contentDir)); len(contents) != want {
			t.Errorf("%d contents, want %d", len(contents), want)
		}
	}
	install(t, data, "a", "one")
	install(t, data, "twin", "one")
	llvmtest.Must(t, Remove("twin", data))
	expectContents(1)

	running, err := store.Open(data.Path())
	llvmtest.Must(t, err)
	_, err = Load("a", running)
	llvmtest.Must(t, err)
	install(t, data, "a", "two")
	expectContents(2)
	llvmtest.Must(t, running.Close())
	llvmtest.Must(t, Remove("a", data))
	expectContents(0)
}

func TestANewerOrDamagedManifestIsRefused(t *testing.T) {
	data := newStore(t)
	for content, want := range map[string]string{
		`{"version":2,"files":"elsewhere"}`:                    "newer tracker",
		`{"version":1,"fil`:                                    "damaged",
		`{"version":1,"files":[{"source":"a.c"}]}`:             "damaged",
		`{"version":1,"files":[{}],"links":[{"objects":[1]}]}`: "damaged",
	} {
		install(t, data, "a", "one")
		_, err := Load("a", data)
		llvmtest.Must(t, err)
		llvmtest.Must(t, os.Remove(data.Path(store.CorporaDir, "a", manifestFile)))
		llvmtest.Write(t, data.Path(store.CorporaDir, "a"), manifestFile, content)
		if _, err := Load("a", data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", content, err, want)
		}
	}
}
