package config

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/spf13/pflag"

	"tracker/analysis/compare"
	"tracker/corpus/textfile"
	"tracker/measure"
	"tracker/pipeline/toolchain"
)

// Revisions reads tracker.toml from any revision.
type Revisions struct {
	toolchains *toolchain.Provider
	given      *pflag.FlagSet // the flags, which win over every version of the file
	Top        string         // of the repository
	Dir        string         // of the file, relative to Top
}

// NewRevisions returns nil if no change to the repository can edit the settings that are in use.
func NewRevisions(ctx context.Context, s *Settings, toolchains *toolchain.Provider) *Revisions {
	top, here, err := toolchains.Top(ctx)
	if err != nil || here == "" && s.file.present {
		return nil
	}
	return &Revisions{toolchains, s.given, top, filepath.Clean(here)}
}

func (r *Revisions) onDisk() (fileText, error) {
	return readFile(filepath.Join(r.Top, r.Dir))
}

func (r *Revisions) textAt(ctx context.Context, source toolchain.Source) (fileText, error) {
	if source.Name == toolchain.Worktree {
		return r.onDisk()
	}
	name := source.Name + ":" + File
	file, err := r.toolchains.Tracked(ctx, source, filepath.Join(r.Dir, File))
	if errors.Is(err, fs.ErrNotExist) {
		return fileText{}, nil
	}
	if err != nil {
		return fileText{}, err
	}
	if file.IsDir || file.Size > maxSettingsSize {
		return fileText{}, fmt.Errorf("%s is not a file of at most %d MiB", name, maxSettingsSize>>20)
	}
	content, err := r.toolchains.Content(ctx, file)
	return fileText{name: name, text: textfile.Clean(content), present: true}, err
}

// At returns the settings that a command would have in a checkout of a revision.
func (r *Revisions) At(ctx context.Context, source toolchain.Source) (*Settings, error) {
	text, err := r.textAt(ctx, source)
	if err != nil {
		return nil, err
	}
	return text.load(r.given)
}

// Uncommitted returns the settings on disk if they are not those of HEAD, or else nil.
func (r *Revisions) Uncommitted(ctx context.Context) (*Settings, error) {
	head, err := r.toolchains.Revision(ctx, "HEAD")
	if err != nil {
		return nil, nil // nothing is checked out
	}
	committed, committedErr := r.textAt(ctx, head)
	onDisk, err := r.onDisk()
	if err != nil || committedErr == nil && bytes.Equal(onDisk.text, committed.text) {
		return nil, err
	}
	return onDisk.load(r.given)
}

// SplitAcceptances splits acceptances into those that a change adds or edits, and those that its baseline has.
func SplitAcceptances(all, baseline []compare.Acceptance) (added, old []compare.Acceptance) {
	for _, a := range all {
		if slices.ContainsFunc(baseline, a.Within) {
			old = append(old, a)
		} else {
			added = append(added, a)
		}
	}
	return added, old
}

// Edits lists those of some keys that differ.
func Edits(from, to *Settings, keys []string) (edits []compare.SettingEdit) {
	for _, key := range keys {
		old, next := from.flags.Lookup(key).Value.String(), to.flags.Lookup(key).Value.String()
		if old != next {
			edits = append(edits, compare.SettingEdit{Key: key, From: old, To: next})
		}
	}
	return edits
}

// AdjustForRevisions is for the commands that take all settings from the file on disk, so not the gate.
// It drops the acceptances that the old side has, and warns if the sides would each build another way.
func (s *Settings) AdjustForRevisions(ctx context.Context, toolchains *toolchain.Provider, results *measure.Results) {
	from, to := results.Ends()
	if from.Commit == "" || to.Commit == "" || !s.HasFile() {
		return
	}
	revisions := NewRevisions(ctx, s, toolchains)
	if revisions == nil {
		return
	}
	old, err := revisions.At(ctx, toolchain.Source{Name: from.Name, Commit: from.Commit})
	if err != nil || !old.HasFile() {
		return
	}
	s.Accept, _ = SplitAcceptances(s.Accept, old.Accept)
	next, err := revisions.At(ctx, toolchain.Source{Name: to.Name, Commit: to.Commit})
	if err == nil && next.HasFile() && len(Edits(old, next, BuildFlags)) > 0 {
		results.Warnings = append(results.Warnings, fmt.Sprintf("%s and %s differ in how their %s builds them, "+
			"and both were built as the one on disk says; tracker gate builds each its own way.", from.Name, to.Name, File))
	}
}

// WithoutFile returns the settings that a command would have with no tracker.toml.
func (r *Revisions) WithoutFile() (*Settings, error) { return fileText{}.load(r.given) }
