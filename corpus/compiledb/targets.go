package compiledb

import (
	"path/filepath"
	"regexp"
	"strings"
)

// How build systems put a target's name in the paths of its objects.
var (
	cmakeObject    = regexp.MustCompile(`.*/CMakeFiles/([^/]+)\.dir/`)
	mesonObject    = regexp.MustCompile(`/([^/]+)\.p/[^/]+$`)
	automakeObject = regexp.MustCompile(`^(\w+?)(?:_l?a)?-$`)
)

// Targets returns the target that each of b.Compiles belongs to, or "" where
// the build does not say.
func (b *Build) Targets() []string {
	consumers := map[string]string{}
	consume := func(object, output string) {
		if known, ok := consumers[object]; !ok || filepath.Base(output) < known {
			consumers[object] = filepath.Base(output)
		}
	}
	for archive, members := range b.Archives {
		for _, member := range members {
			consume(member, archive)
		}
	}
	for _, link := range b.Links {
		for _, arg := range link.Args {
			if filepath.Ext(arg) == ".o" {
				consume(Resolve(link.Dir, arg), link.Output)
			}
		}
	}
	targets := make([]string, len(b.Compiles))
	for i, c := range b.Compiles {
		prefix, endsInSource := strings.CutSuffix(stem(c.Output), stem(c.Source))
		if match := cmakeObject.FindStringSubmatch(c.Output); match != nil {
			targets[i] = match[1]
		} else if match := mesonObject.FindStringSubmatch(c.Output); match != nil {
			targets[i] = match[1]
		} else if consumer, ok := consumers[c.Output]; ok {
			targets[i] = consumer
		} else if match := automakeObject.FindStringSubmatch(prefix); match != nil && endsInSource {
			targets[i] = match[1]
		}
	}
	return targets
}

func stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }
