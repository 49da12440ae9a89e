package store

import (
	"bytes"
	"encoding/gob"
	"slices"

	"tracker/measure"
)

// Stacks are the call stacks of one input, or the reason that there are none.
type Stacks = Diagnostic[*measure.CallTree]

func stacksName(key measure.ProfileKey, input string) string {
	return "stacks " + input + " " + key.Naming.String()
}

// Stacks returns nil for an input whose stacks were not recorded.
func (s *Store) Stacks(key measure.ProfileKey, input string) (*Stacks, error) {
	content, err := s.ReadDetail(key.Key, stacksName(key, input))
	if len(content) == 0 {
		return nil, err
	}
	stacks := new(Stacks)
	return stacks, gob.NewDecoder(bytes.NewReader(content)).Decode(stacks)
}

// HasStacks reports whether Stacks would return any, and is far quicker.
func (s *Store) HasStacks(key measure.ProfileKey, input string) bool {
	content, _ := s.ReadDetail(key.Key, stacksName(key, input))
	return len(content) > 0
}

// SaveStacks uses gob, since a tree can have millions of nodes.
func (s *Store) SaveStacks(key measure.ProfileKey, input string, stacks Stacks) error {
	var content bytes.Buffer
	if err := gob.NewEncoder(&content).Encode(stacks); err != nil {
		return err
	}
	return s.WriteDetail(key.Key, stacksName(key, input), content.Bytes())
}

// examinedName has the inputs in it, since one pair of keys serves any corpus.
func examinedName(p *measure.Pair) string {
	return "examined against " + p.From.Key.Hash() + " of " + measure.Hash(slices.Sorted(slices.Values(hashesOf(p.Compared())))...)
}

func hashesOf(inputs []measure.Input) (hashes []string) {
	for _, in := range inputs {
		hashes = append(hashes, in.Hash)
	}
	return hashes
}

// SaveExamined records which inputs speak for a pair. Other runs may have left the stacks of more.
func (s *Store) SaveExamined(p *measure.Pair, inputs []measure.Input) error {
	return s.saveDetail(p.To.Key, examinedName(p), hashesOf(inputs))
}

// loadStacks takes the inputs that were chosen, or else the first that have stacks on both sides.
func (s *Store) loadStacks(p *measure.Pair, keys [2]measure.ProfileKey) error {
	if p.NamingConflict != "" {
		return nil
	}
	chosen, err := loadDetail[[]string](s, p.To.Key, examinedName(p))
	if err != nil {
		return err
	}
	p.Stacks = map[string][2]*measure.CallTree{}
	for _, in := range p.Compared() {
		if chosen != nil && !slices.Contains(*chosen, in.Hash) {
			continue
		}
		var trees [2]*measure.CallTree
		for side, key := range keys {
			stacks, err := s.Stacks(key, in.Hash)
			if err != nil {
				return err
			}
			if stacks == nil {
				break
			}
			p.AddProblem("the call stacks", in, stacks.Problem)
			trees[side] = stacks.Result
		}
		if trees[0] != nil && trees[1] != nil {
			p.Stacks[in.Hash] = trees
		}
		if len(p.Stacks) == measure.MostStacks {
			break
		}
	}
	return s.loadCallSpreads(p, keys)
}
