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
	if len(content) == 0 || content[0] != packedTree {
		return decodeGob[Stacks](content, err)
	}
	tree, err := unpackTree(content)
	return &Stacks{Result: tree}, err
}

// HasStacks reports whether Stacks would return any, and is far quicker.
func (s *Store) HasStacks(key measure.ProfileKey, input string) bool {
	content, _ := s.ReadDetail(key.Key, stacksName(key, input))
	return len(content) > 0
}

func (s *Store) SaveStacks(key measure.ProfileKey, input string, stacks Stacks) error {
	if stacks.Result == nil || stacks.Problem != "" {
		return s.saveGob(key.Key, stacksName(key, input), stacks)
	}
	return s.WriteDetail(key.Key, stacksName(key, input), packTree(stacks.Result))
}

// examinedName has the inputs in it, since one pair of keys serves any corpus.
func examinedName(p *measure.Pair) string {
	inputs := slices.Sorted(slices.Values(hashesOf(p.Diagnosed())))
	return "examined against " + p.From.Key.Hash() + " of " + measure.Hash(inputs...)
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
	chosen, err := loadDetail[[]string](s, p.To.Key, examinedName(p))
	if err != nil || p.NamingConflict != "" {
		return err
	}
	inputs := slices.DeleteFunc(p.Diagnosed(), func(in measure.Input) bool {
		return chosen != nil && !slices.Contains(*chosen, in.Hash)
	})
	if p.Stacks, err = loadExamined(p, keys, "the call stacks", inputs, s.Stacks); err != nil {
		return err
	}
	return s.loadCallSpreads(p)
}

// saveGob is saveDetail for a value that JSON would make too large.
func (s *Store) saveGob(key measure.Key, name string, value any) error {
	var content bytes.Buffer
	if err := gob.NewEncoder(&content).Encode(value); err != nil {
		return err
	}
	return s.WriteDetail(key, name, content.Bytes())
}

// decodeGob takes the results of ReadDetail.
func decodeGob[Value any](content []byte, err error) (*Value, error) {
	if len(content) == 0 {
		return nil, err
	}
	value := new(Value)
	return value, gob.NewDecoder(bytes.NewReader(content)).Decode(value)
}

// loadExamined takes the first inputs that have a diagnostic on both sides, and returns it by their hashes.
func loadExamined[Result any](p *measure.Pair, keys [2]measure.ProfileKey, diagnostic string, inputs []measure.Input,
	load func(measure.ProfileKey, string) (*Diagnostic[*Result], error)) (map[string][2]*Result, error) {
	examined := map[string][2]*Result{}
	for _, in := range inputs {
		var both [2]*Result
		for side, key := range keys {
			stored, err := load(key, in.Hash)
			if err != nil {
				return nil, err
			}
			if stored == nil {
				break
			}
			p.AddProblem(diagnostic, in, stored.Problem)
			both[side] = stored.Result
		}
		if both[0] != nil && both[1] != nil {
			examined[in.Hash] = both
		}
		if len(examined) == measure.MostStacks {
			break
		}
	}
	return examined, nil
}
