package toolchain

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"tracker/pipeline/driver"
	"tracker/store"
)

// snapshotPrefix selects a snapshot even if the name is also a revision or a path.
const snapshotPrefix = "snapshot:"

var snapshotName = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.+-]*$`)

// A Snapshot is a named copy of a build's tools, which is never evicted.
type Snapshot struct {
	Name   string
	Origin string
	Taken  time.Time

	fingerprints map[Tool]string
}

// Tools lists the tools that the snapshot holds.
func (s *Snapshot) Tools() []Tool {
	return driver.Sorted(slices.Collect(maps.Keys(s.fingerprints)))
}

// Snapshots returns all snapshots, the oldest first.
func (p *Provider) Snapshots() ([]*Snapshot, error) {
	rows, err := p.Data.SnapshotTools()
	var all []*Snapshot
	for _, row := range rows {
		if len(all) == 0 || all[len(all)-1].Name != row.Snapshot {
			all = append(all, &Snapshot{row.Snapshot, row.Origin, time.Unix(row.Taken, 0), map[Tool]string{}})
		}
		all[len(all)-1].fingerprints[Tool(row.Tool)] = row.Fingerprint
	}
	return all, err
}

// findSnapshot returns nil if there is none of that name.
func (p *Provider) findSnapshot(name string) (*Snapshot, error) {
	all, err := p.Snapshots()
	if i := slices.IndexFunc(all, func(s *Snapshot) bool { return s.Name == name }); i >= 0 {
		return all[i], nil
	}
	return nil, err
}

func (p *Provider) existingSnapshot(name string) (*Snapshot, error) {
	snapshot, err := p.findSnapshot(name)
	if snapshot == nil && err == nil {
		err = fmt.Errorf("there is no snapshot %q; tracker snapshot lists them", name)
	}
	return snapshot, err
}

// resolveSnapshot returns nil if no snapshot has the name.
func (p *Provider) resolveSnapshot(ctx context.Context, name string) (*Snapshot, error) {
	if name, marked := strings.CutPrefix(name, snapshotPrefix); marked {
		return p.existingSnapshot(name)
	}
	snapshot, err := p.findSnapshot(name)
	if snapshot == nil {
		return nil, err
	}
	if kind, spelling := p.otherMeaning(ctx, name); kind != "" {
		return nil, fmt.Errorf("%s is both a snapshot and %s; write %s%[1]s or %[4]s", name, kind, snapshotPrefix, spelling)
	}
	return snapshot, nil
}

// otherMeaning says what else a name stands for, and an unambiguous spelling of that.
func (p *Provider) otherMeaning(ctx context.Context, name string) (kind, spelling string) {
	switch source, found := p.revisionOrPath(ctx, name); {
	case !found:
		return "", ""
	case source.Commit != "":
		return "a git revision", name + "~0"
	}
	return "a path", "./" + name
}

// TakeSnapshot copies each of AllTools and of some others that is at path and not stale,
// and gives the copy a name. It returns
// that snapshot, and the one that had the name before, if any.
func (p *Provider) TakeSnapshot(ctx context.Context, name, path string,
	others ...Tool) (taken, replaced *Snapshot, err error) {
	if !snapshotName.MatchString(name) || name == Worktree || releaseName.MatchString(name) {
		return nil, nil, fmt.Errorf("%q cannot name a snapshot; "+
			"use letters, digits and _.+- as in before-edit, and neither %s nor llvm-N", name, Worktree)
	}
	if replaced, err = p.findSnapshot(name); err != nil {
		return nil, nil, err
	}
	if kind, _ := p.otherMeaning(ctx, name); kind != "" && replaced == nil {
		return nil, nil, fmt.Errorf("%s is already %s, so --from and --to could not tell which you mean; "+
			"choose another name", name, kind)
	}
	origin, err := filepath.Abs(path)
	if err == nil {
		_, err = os.Stat(origin)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("cannot take a snapshot: %w; name a build or install folder of LLVM", err)
	}
	tools := newToolchain(p.Data)
	now := time.Now().Unix()
	var rows []store.SnapshotTool
	for _, tool := range driver.Sorted(slices.Concat(AllTools, others)) {
		file, err := findInPath(origin, tool)
		if err != nil {
			continue
		}
		if newer := newerLinkInput(ctx, file); newer != "" {
			p.warnOnce(fmt.Sprintf("%s is left out: it is from an earlier build than %s", tool, newer))
			continue
		}
		if err := tools.importFile(ctx, component{tool: tool}, file); err != nil {
			return nil, nil, err
		}
		rows = append(rows, store.SnapshotTool{
			Snapshot: name, Tool: string(tool), Fingerprint: tools.Tools[tool].Fingerprint, Origin: origin, Taken: now,
		})
	}
	if len(rows) == 0 {
		return nil, nil, fmt.Errorf("%s holds none of opt, llc, clang and ld.lld, nor does its bin, or only stale ones; "+
			"build one there first", path)
	}
	if err := p.Data.SetSnapshot(name, rows); err != nil {
		return nil, nil, err
	}
	taken, err = p.existingSnapshot(name)
	return taken, replaced, err
}

// RemoveSnapshot frees a name. Its counts stay, and its files can then be evicted.
func (p *Provider) RemoveSnapshot(name string) error {
	if _, err := p.existingSnapshot(name); err != nil {
		return err
	}
	return p.Data.SetSnapshot(name, nil)
}

func (l lookup) addFromSnapshot(s *Snapshot, c component) error {
	fingerprint, held := s.fingerprints[c.tool]
	if !held {
		return fmt.Errorf("the snapshot %s has no %s; build %s in %s and take it again, "+
			"or choose pipelines that do not use it", s.Name, c, c.tool.Program(), s.Origin)
	}
	l.toolchain.snapshotOf = buildRoot(s.Origin)
	if added, err := l.addKnown(c, fingerprint); added || err != nil {
		return err
	}
	return fmt.Errorf("the files of the snapshot %s in the data folder were altered or deleted; take it again", s.Name)
}
