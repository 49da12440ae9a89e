package main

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
	"tracker/pipeline/toolchain"
)

// A settingsHistory reads tracker.toml as revisions have it.
type settingsHistory struct {
	toolchains *toolchain.Provider
	given      *pflag.FlagSet // the flags, which win over every version of the file
	top        string         // of the repository
	dir        string         // of the file, from there
}

// newSettingsHistory gives nil if no change to the repository can edit the settings that are in use.
func newSettingsHistory(ctx context.Context, s *settings, toolchains *toolchain.Provider, given *pflag.FlagSet) *settingsHistory {
	top, here, err := toolchains.Top(ctx)
	if err != nil || here == "" && s.file.present {
		return nil
	}
	return &settingsHistory{toolchains, given, top, filepath.Clean(here)}
}

func (h *settingsHistory) onDisk() (settingsText, error) {
	return readSettings(filepath.Join(h.top, h.dir))
}

func (h *settingsHistory) textAt(ctx context.Context, source toolchain.Source) (settingsText, error) {
	if source.Name == toolchain.Worktree {
		return h.onDisk()
	}
	name := source.Name + ":" + settingsFile
	file, err := h.toolchains.Tracked(ctx, source, filepath.Join(h.dir, settingsFile))
	if errors.Is(err, fs.ErrNotExist) {
		return settingsText{}, nil
	}
	if err != nil {
		return settingsText{}, err
	}
	if file.IsDir || file.Size > maxSettingsSize {
		return settingsText{}, fmt.Errorf("%s is not a file of at most %d MiB", name, maxSettingsSize>>20)
	}
	content, err := h.toolchains.Content(ctx, file)
	return settingsText{name: name, text: textfile.Clean(content), present: true}, err
}

// at returns the settings that a command would have in a checkout of a revision.
func (h *settingsHistory) at(ctx context.Context, source toolchain.Source) (*settings, error) {
	text, err := h.textAt(ctx, source)
	if err != nil {
		return nil, err
	}
	return text.load(h.given)
}

// uncommitted returns the settings on disk if they are not those of HEAD, or else nil.
func (h *settingsHistory) uncommitted(ctx context.Context) (*settings, error) {
	head, err := h.toolchains.Revision(ctx, "HEAD")
	if err != nil {
		return nil, nil // nothing is checked out
	}
	committed, committedErr := h.textAt(ctx, head)
	onDisk, err := h.onDisk()
	if err != nil || committedErr == nil && bytes.Equal(onDisk.text, committed.text) {
		return nil, err
	}
	return onDisk.load(h.given)
}

// newAcceptances splits acceptances into those that a change adds or edits, and those that its baseline has.
func newAcceptances(all, baseline []compare.Acceptance) (added, old []compare.Acceptance) {
	for _, a := range all {
		if slices.ContainsFunc(baseline, a.Within) {
			old = append(old, a)
		} else {
			added = append(added, a)
		}
	}
	return added, old
}

// heedRevisions is for commands other than the gate, which take all settings from the file on disk.
// It drops the acceptances that the old side has, and warns if the sides would each build another way.
func (s *session) heedRevisions(from, to toolchain.Source) (warnings []string) {
	ctx := s.cmd.Context()
	if from.Commit == "" || to.Commit == "" || !s.file.present {
		return nil
	}
	history := newSettingsHistory(ctx, s.settings, s.bench.Toolchains, s.cmd.Flags())
	if history == nil {
		return nil
	}
	old, oldErr := history.at(ctx, from)
	next, nextErr := history.at(ctx, to)
	if oldErr != nil || !old.file.present {
		return nil
	}
	s.Accept, _ = newAcceptances(s.Accept, old.Accept)
	if nextErr == nil && next.file.present && len(settingEdits(old, next, buildFlags)) > 0 {
		warnings = append(warnings, fmt.Sprintf("%s and %s differ in how their %s builds them, and both were built "+
			"as the one on disk says; tracker gate builds each its own way.", from.Name, to.Name, settingsFile))
	}
	return warnings
}

// settingEdits lists those of some keys that differ.
func settingEdits(from, to *settings, keys []string) (edits []compare.SettingEdit) {
	for _, key := range keys {
		old, next := from.flags.Lookup(key).Value.String(), to.flags.Lookup(key).Value.String()
		if old != next {
			edits = append(edits, compare.SettingEdit{Key: key, From: old, To: next})
		}
	}
	return edits
}
