package pipeline

import (
	"path/filepath"
	"strings"

	"tracker/corpus"
)

// Unfrozen returns where a frozen source lies on this machine, and the arguments
// with which p compiles it as a loose file against the corpus's headers.
func (p Pipeline) Unfrozen(c *corpus.Corpus, source *corpus.Source) (path string, args []string, err error) {
	if err := c.CheckTree(); err != nil {
		return "", nil, err
	}
	tree, err := filepath.Abs(c.Tree)
	for _, arg := range p.frozenArgs(source) {
		args = append(args, strings.ReplaceAll(arg, corpus.Root, tree))
	}
	return args[len(args)-1], args[:len(args)-1], err
}
