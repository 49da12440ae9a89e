// Package generator makes a one-file corpus of any size, from a stress family
// or from a user's command.
package generator

import (
	"context"

	"tracker/corpus"
	"tracker/corpus/stress"
)

// A Generator gives the same corpus each time it is asked for a size.
type Generator interface {
	// At returns the input of size n.
	At(ctx context.Context, n int) (*corpus.Corpus, error)
	// Empty returns an input like that of size n, but with nothing to do, to measure start-up.
	Empty(ctx context.Context, n int) (*corpus.Corpus, error)
	// Bare is like Empty, but defines no function. It is the start-up of inputs that have no code.
	Bare(ctx context.Context, n int) (*corpus.Corpus, error)
}

// Family is the Generator of a stress family.
type Family stress.Family

func (f Family) At(_ context.Context, n int) (*corpus.Corpus, error) {
	return forStressTarget(corpus.OfFamily(stress.Family(f), n)), nil
}

func (f Family) Empty(context.Context, int) (*corpus.Corpus, error) {
	return forStressTarget(corpus.EmptyModule(stress.Family(f).IR(1))), nil
}

func (f Family) Bare(context.Context, int) (*corpus.Corpus, error) {
	return forStressTarget(corpus.BareModule(stress.Family(f).IR(1))), nil
}

func forStressTarget(file corpus.File) *corpus.Corpus {
	c := corpus.Of(file)
	c.Target = stress.Target
	return c
}
