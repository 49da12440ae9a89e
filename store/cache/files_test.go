package cache_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"tracker/pipeline/toolchain/llvmtest"
	"tracker/store/cache"
)

// A hashIndex counts the questions that it cannot answer, each of which makes a Folder read a file.
type hashIndex struct {
	cache.Index
	hashes map[string]string
	misses int
}

func (x *hashIndex) KnownHash(inode, state string) (*string, error) {
	if hash, ok := x.hashes[inode+" "+state]; ok {
		return &hash, nil
	}
	x.misses++
	return nil, nil
}

func (x *hashIndex) SaveHash(inode, state, hash string) error {
	x.hashes[inode+" "+state] = hash
	return nil
}

func TestANewLinkKeepsASharedFilesHashUnlessTheFileWasAltered(t *testing.T) {
	index := &hashIndex{hashes: map[string]string{}}
	f, err := cache.New(t.TempDir(), false, index)
	llvmtest.Must(t, err)
	source := llvmtest.Write(t, f.Path(), "library", "one")
	hash, _ := cache.Hash(strings.NewReader("one"))
	share := func(name string) (found string, read bool) {
		llvmtest.Must(t, f.ShareFile(hash, f.Path(name), func() error { return f.CopyHashed(source, hash, f.Path(name)) }))
		index.misses = 0
		found, err := f.HashFile(f.Path(name))
		llvmtest.Must(t, err)
		return found, index.misses > 0
	}
	for _, name := range []string{"a", "b", "c"} {
		if found, read := share(name); found != hash || read {
			t.Errorf("link %s has the hash %s; was read again: %v", name, found, read)
		}
	}
	llvmtest.Must(t, os.Chmod(f.Path("a"), 0o777))
	llvmtest.Write(t, f.Path(), "a", "two")
	llvmtest.Must(t, os.Chtimes(f.Path("a"), time.Time{}, time.Now().Add(time.Second))) // the clock may be coarse
	if found, _ := share("d"); found == hash {
		t.Error("a new link hid that the file was altered")
	}
}
