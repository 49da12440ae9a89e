package toolchain

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"tracker/store"
	"tracker/store/cache"
)

// A Manifest lists the files of a tool or a plugin, so that another data folder can install a copy.
type Manifest struct {
	Tool        Tool
	Plugin      string
	Fingerprint string
	Record      store.Tool
	Files       []File
}

// A File is named relative to its component's folder.
type File struct {
	Name, Hash string
}

func (m Manifest) component() component { return component{m.Tool, m.Plugin} }

// Dir returns the component's folder within a data folder.
func (m Manifest) Dir(data *store.Store) string { return folderOf(data, m.Fingerprint) }

// Manifests describes the components in n, for a toolchain that is ready to run.
func (t *Toolchain) Manifests(n Needs) (manifests []Manifest, err error) {
	for _, c := range n.components() {
		m := Manifest{Tool: c.tool, Plugin: c.plugin, Fingerprint: t.fingerprints[c], Record: t.Tools[c.tool]}
		found, err := inspectCopy(t.data, c, m.Fingerprint)
		if err != nil {
			return nil, err
		}
		for _, p := range found.parts {
			m.Files = append(m.Files, File{p.name, p.hash})
		}
		manifests = append(manifests, m)
	}
	return manifests, nil
}

// A FetchFunc creates a file at path, and fails unless its content has this hash.
type FetchFunc func(ctx context.Context, hash, path string) error

// ParallelTransfers hides the round trips, to a server or a disk, for clang's hundreds of headers.
const ParallelTransfers = 8

// Install checks manifests from another machine, and returns their toolchain, ready to run
// until data is closed. It fetches only the files that data lacks.
func Install(ctx context.Context, data *store.Store, manifests []Manifest, fetch FetchFunc) (*Toolchain, error) {
	t := newToolchain(data)
	var needs Needs
	for _, m := range manifests {
		if err := t.installManifest(ctx, m, fetch); err != nil {
			return nil, err
		}
		needs.include(m.component())
	}
	t.summarize(needs)
	return t, nil
}

func (t *Toolchain) installManifest(ctx context.Context, m Manifest, fetch FetchFunc) error {
	o, err := m.verify()
	if err != nil {
		return err
	}
	if o.tool != "" {
		m.Record.Fingerprint = o.fingerprint
		if err := t.data.SaveTool(m.Record); err != nil {
			return err
		}
	}
	fetchPart := func(ctx context.Context, p part, path string) error { return fetch(ctx, p.hash, path) }
	return t.install(o, func(draft string) error {
		return o.assemble(ctx, t.data, draft, ParallelTransfers, fetchPart)
	})
}

// verify checks that the files stay within the component's folder, and match the fingerprint.
func (m Manifest) verify() (*original, error) {
	o := &original{component: m.component()}
	static := m.Tool != "" && !slices.ContainsFunc(m.Files, func(f File) bool { return f.Name == loaderFile })
	for _, file := range m.Files {
		if !filepath.IsLocal(file.Name) || !cache.IsHash(file.Hash) {
			return nil, fmt.Errorf("the %s that was sent is refused: "+
				"its file %q lies outside its folder, or has no hash", o.component, file.Name)
		}
		ownInode := static || file.Name == loaderFile || strings.HasPrefix(file.Name, headerDir)
		o.parts = append(o.parts, part{name: file.Name, hash: file.Hash, ownInode: ownInode})
	}
	o.setFingerprint()
	if o.fingerprint != m.Fingerprint {
		return nil, fmt.Errorf("the %s that was sent is refused: its files do not give its fingerprint; "+
			"on the machine that sent it, run tracker gc --max-size 0", o.component)
	}
	return o, nil
}

func (n *Needs) include(c component) {
	if c.tool != "" {
		n.Tools = append(n.Tools, c.tool)
	} else {
		n.Plugins = append(n.Plugins, c.plugin)
	}
}
