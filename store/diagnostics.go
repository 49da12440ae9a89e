package store

import (
	"encoding/json"
	"fmt"

	"tracker/measure"
)

// A Diagnostic is the result of a further run on an input, or the reason that there is no result.
// It is stored as a detail, whose name must never change.
type Diagnostic[Result any] struct {
	Result  Result `json:"Result"`
	Problem string `json:"Problem"`
}

type (
	PassCosts   = Diagnostic[[]measure.PassCost]
	OutputCheck = Diagnostic[*measure.OutputCheck]
)

// PassCosts returns nil for an input that was not traced.
func (s *Store) PassCosts(key measure.Key, input string) (*PassCosts, error) {
	return loadDetail[PassCosts](s, key, "passes "+input)
}

func (s *Store) SavePassCosts(key measure.Key, input string, costs PassCosts) error {
	return s.saveDetail(key, "passes "+input, costs)
}

func outputCheckName(p *measure.Pair, input string) string {
	return fmt.Sprint("review ", input, " against ", p.From.Key.Hash())
}

// OutputCheck returns nil for an input whose outputs were not checked.
func (s *Store) OutputCheck(p *measure.Pair, input string) (*OutputCheck, error) {
	return loadDetail[OutputCheck](s, p.To.Key, outputCheckName(p, input))
}

func (s *Store) SaveOutputCheck(p *measure.Pair, input string, check OutputCheck) error {
	return s.saveDetail(p.To.Key, outputCheckName(p, input), check)
}

func changedFunctionsName(p *measure.Pair) string {
	return "edits and references since " + p.From.Key.Toolchain
}

// ChangedFunctions returns nil if the two sides' code has not been compared.
func (s *Store) ChangedFunctions(p *measure.Pair) (*[]measure.Symbol, error) {
	return loadDetail[[]measure.Symbol](s, p.To.Key, changedFunctionsName(p))
}

func (s *Store) SaveChangedFunctions(p *measure.Pair, changed []measure.Symbol) error {
	return s.saveDetail(p.To.Key, changedFunctionsName(p), changed)
}

func (s *Store) saveDetail(key measure.Key, name string, value any) error {
	content, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return s.WriteDetail(key, name, content)
}

// loadDetail returns nil if the detail is absent.
func loadDetail[Value any](s *Store, key measure.Key, name string) (*Value, error) {
	content, err := s.ReadDetail(key, name)
	if len(content) == 0 {
		return nil, err
	}
	value := new(Value)
	return value, json.Unmarshal(content, value)
}
