package gate

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"tracker/analysis/compare"
	"tracker/corpus"
	"tracker/internal/git"
	"tracker/pipeline/toolchain"
)

// adoptCorpus measures the baseline's files where the corpus is in the repository, and the change edits it.
func (p *Plan) adoptCorpus(ctx context.Context, scratch string) error {
	s := p.settings
	fromFlag := s.Given("corpus")
	if !corpus.IsPath(s.Corpus, p.toolchains.Data) {
		return nil
	}
	if !filepath.IsAbs(s.Corpus) && !fromFlag {
		s.CorpusPath = filepath.Join(p.revisions.Top, p.revisions.Dir, s.Corpus)
	}
	onDisk, err := filepath.Abs(s.CorpusLocation())
	if err != nil {
		return err
	}
	c := trackedCorpus{toolchains: p.toolchains, top: p.revisions.Top, onDisk: onDisk}
	c.files, _ = corpus.FindLoose(onDisk, s.FilePatterns()) // what cannot be read is reported when the corpus is loaded
	changes, err := p.toolchains.Changes(ctx, p.from, p.to)
	if err != nil {
		return err
	}
	p.changes = slices.Clone(changes)
	changes = slices.DeleteFunc(changes, c.unaffectedBy())
	if len(changes) == 0 {
		return nil
	}
	edit := compare.SettingEdit{Key: "the files of the corpus " + s.Corpus, Use: compare.ChangeUsed}
	// The baseline's commit of a submodule may not be here.
	if !slices.ContainsFunc(changes, func(c git.Change) bool { return c.Submodule }) {
		copied := filepath.Join(scratch, filepath.Base(onDisk))
		if err := c.copyAt(ctx, p.from, p.to, copied); err != nil {
			return err
		}
		before, _ := corpus.FindLoose(copied, s.FilePatterns())
		same := func(a, b corpus.File) bool { return a.FullName() == b.FullName() && a.Hash == b.Hash }
		if slices.EqualFunc(before, c.files, same) {
			return nil
		}
		if !fromFlag && len(before) > 0 {
			s.CorpusPath, s.CorpusOrigin = copied, onDisk
			edit.Use = compare.BaselineUsed
		}
	}
	p.edits = append(p.edits, edit)
	p.proposed = nil
	return nil
}

// A trackedCorpus is a file or a folder of IR, of which the repository may track any part.
type trackedCorpus struct {
	toolchains  *toolchain.Provider
	top, onDisk string
	files       []corpus.File // on disk
}

// within gives the path of one of the corpus's files beneath a root, which may be that file itself.
func within(root string, file corpus.File) string {
	if info, err := os.Stat(root); err == nil && !info.IsDir() {
		return root
	}
	return filepath.Join(root, file.Path())
}

// unaffectedBy matches the changes that touch neither the corpus nor the targets of its symbolic links.
func (c trackedCorpus) unaffectedBy() func(git.Change) bool {
	places := []string{c.onDisk}
	for _, file := range c.files {
		path := within(c.onDisk, file)
		if real, err := filepath.EvalSymlinks(path); err == nil && real != path {
			places = append(places, real)
		}
	}
	if real, err := filepath.EvalSymlinks(c.onDisk); err == nil {
		places = append(places, real)
	}
	return func(change git.Change) bool {
		changed := filepath.Join(c.top, change.Path) + "/"
		return !slices.ContainsFunc(places, func(place string) bool {
			return strings.HasPrefix(changed, place+"/") || strings.HasPrefix(place+"/", changed)
		})
	}
}

// tracked looks up a path on disk in a revision, and reports false if the revision does not have it.
func (c trackedCorpus) tracked(ctx context.Context, source toolchain.Source, path string) (git.Entry, bool, error) {
	relative, err := filepath.Rel(c.top, path)
	if err != nil || !filepath.IsLocal(relative) {
		return git.Entry{}, false, nil
	}
	file, err := c.toolchains.Tracked(ctx, source, relative)
	if errors.Is(err, fs.ErrNotExist) {
		return file, false, nil
	}
	return file, err == nil, err
}

// copyAt makes the corpus as the baseline has it. Files that neither side tracks are taken from the disk.
func (c trackedCorpus) copyAt(ctx context.Context, from, to toolchain.Source, target string) error {
	root, found, err := c.tracked(ctx, from, c.onDisk)
	if !found {
		return err
	}
	if err := c.toolchains.Extract(ctx, root, target); err != nil || !root.IsDir {
		return err
	}
	if err := c.resolveLinks(ctx, from, target); err != nil {
		return err
	}
	for _, file := range c.files {
		original, copied := within(c.onDisk, file), within(target, file)
		if _, err := os.Lstat(copied); err == nil {
			continue
		}
		_, added, err := c.tracked(ctx, to, original)
		if err != nil {
			return err
		}
		if added {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(copied), 0o777); err != nil {
			return err
		}
		if err := os.Symlink(original, copied); err != nil {
			return err
		}
	}
	return nil
}

// resolveLinks replaces each link in a copy by what it leads to in the baseline, or else on disk.
func (c trackedCorpus) resolveLinks(ctx context.Context, from toolchain.Source, target string) error {
	return filepath.WalkDir(target, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type() != fs.ModeSymlink {
			return err
		}
		if err := os.Remove(path); err != nil {
			return err
		}
		original := c.onDisk + strings.TrimPrefix(path, target)
		file, found, err := c.tracked(ctx, from, original)
		if err != nil {
			return err
		}
		if !found {
			return os.Symlink(original, path)
		}
		return c.toolchains.Extract(ctx, file, path)
	})
}
