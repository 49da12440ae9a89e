package store

import (
	"cmp"

	"tracker/measure"
)

// patchName has both sides' sources in it, since different commits can give the same tools and so the same key.
func patchName(from, to *measure.Side) string {
	return "patch from " + cmp.Or(from.Tree, from.Commit) + " to " + cmp.Or(to.Tree, to.Commit)
}

// Patch returns nil if the two sides' sources have not been compared.
func (s *Store) Patch(p *measure.Pair, from, to *measure.Side) (*measure.Patch, error) {
	return loadDetail[measure.Patch](s, p.To.Key, patchName(from, to))
}

func (s *Store) SavePatch(p *measure.Pair, from, to *measure.Side, patch *measure.Patch) error {
	return s.saveDetail(p.To.Key, patchName(from, to), patch)
}

func (s *Store) loadPatch(p *measure.Pair, from, to *measure.Side) (err error) {
	p.Patch, err = s.Patch(p, from, to)
	return err
}
