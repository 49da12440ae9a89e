package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"tracker/internal/proc"
)

// WritePack writes a pack file with a commit object, and the objects that git rev-list selects for trees.
func (r Repo) WritePack(ctx context.Context, file, commit string, trees ...string) error {
	// Without --missing, git would fetch a partial clone's missing objects into the user's repository.
	list := append([]string{"rev-list", "--objects", "--missing=print"}, trees...)
	objects, err := proc.Output(r.command(ctx, append(list, "--")...))
	if err != nil {
		return err
	}
	if strings.Contains("\n"+objects, "\n?") {
		return fmt.Errorf("%s lacks some of its files; "+
			"if that is a partial clone, check the commit out there once to fetch them", r.Dir)
	}
	out, err := os.Create(file)
	if err != nil {
		return err
	}
	var stderr strings.Builder
	pack := r.command(ctx, "pack-objects", "--quiet", "--stdout", "--window=0", "--delta-base-offset")
	pack.Stdin = strings.NewReader(strings.TrimSuffix(commit+"\n"+objects, "\n") + "\n")
	pack.Stdout, pack.Stderr = out, &stderr
	if err = proc.RunTied(pack); err == nil {
		err = out.Sync()
	}
	if err := errors.Join(err, out.Close()); err != nil {
		return fmt.Errorf("git pack-objects: %w: %s", err, strings.TrimSpace(stderr.String()))
	}
	return nil
}

// InitFromPack makes dir a bare repository with the objects of a pack file.
func InitFromPack(ctx context.Context, dir, format, file string) error {
	if _, err := Run(ctx, dir, "init", "--quiet", "--bare", "--template=", "--object-format="+format); err != nil {
		return err
	}
	pack, err := os.Open(file)
	if err != nil {
		return err
	}
	defer pack.Close()
	index := Command(ctx, dir, "--git-dir=.", "index-pack", "--stdin")
	index.Stdin = pack
	_, err = proc.Output(index)
	return err
}

// SetAlternates lets the repository gitDir read other object folders.
func SetAlternates(gitDir string, objectDirs ...string) error {
	list := strings.Join(objectDirs, "\n") + "\n"
	return os.WriteFile(filepath.Join(gitDir, "objects", "info", "alternates"), []byte(list), 0o666)
}
