package transfer

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tracker/corpus"
	"tracker/pipeline/toolchain/llvmtest"
	"tracker/store/cache"
)

// oneFile is a blob store that holds the file at this path.
type oneFile string

func (oneFile) Put(context.Context, string, string) error { return errors.ErrUnsupported }

func (f oneFile) Get(_ context.Context, hash, path string) error {
	return cache.CopyFile(string(f), hash, path)
}

func TestACorpusTravelsOnce(t *testing.T) {
	data := openData(t)
	sent := &corpus.Corpus{Name: "c", Tree: t.TempDir(), Files: []corpus.File{
		corpus.InMemory("a", "marked", "\ufeff; text"), corpus.InMemory("a", "same", "; text"), {Benchmark: "b", Name: "locked", Unreadable: errors.New("denied")},
	}}
	llvmtest.Write(t, sent.Tree, "usr/include/\xff.h", "header")
	llvmtest.Must(t, errors.Join(os.Symlink("usr/include", sent.Tree+"/include"), os.Mkdir(sent.Tree+"/empty", 0o777)))
	file := filepath.Join(t.TempDir(), "archive")
	packed, err := Endpoint{Data: data}.PackCorpus(sent, file)
	llvmtest.Must(t, err)

	for _, blobs := range []oneFile{oneFile(file), "absent"} {
		got, err := Endpoint{data, blobs}.GetCorpus(t.Context(), packed)
		llvmtest.Must(t, err)
		var content strings.Builder
		llvmtest.Must(t, got.Files[0].CopyTo(&content))
		if content.String() != "; text" || got.Files[2].Unreadable.Error() != "denied" || got.Tree == sent.Tree {
			t.Errorf("got %+v", got)
		}
		llvmtest.Run(t, "", "diff", "--recursive", "--no-dereference", sent.Tree, got.Tree)
	}
}

func FuzzAnArchiveStaysInItsFolder(f *testing.F) {
	f.Add("link", "..", "link/escaped")
	f.Add("link", "ir", "../escaped")
	f.Add("ir/link", "..", "ir/link/../escaped")
	f.Add("link", "ir", "link/kept")
	f.Fuzz(func(t *testing.T, link, target, name string) {
		var packed bytes.Buffer
		archive := tar.NewWriter(&packed)
		if errors.Join(archive.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: link, Linkname: target}), packFile(archive, name, nil), archive.Close()) != nil {
			return
		}
		outer := t.TempDir()
		llvmtest.Must(t, os.Mkdir(outer+"/folder", 0o777))
		err := extract(&packed, outer+"/folder")
		if entries, _ := os.ReadDir(outer); len(entries) != 1 || name == "link/kept" && link == "link" && target == "ir" && err != nil {
			t.Errorf("it left %v, and gave %v", entries, err)
		}
	})
}
