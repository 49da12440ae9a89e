package corpus

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
)

// FullName is what reports call the file.
func (f File) FullName() string { return f.Benchmark + "/" + f.Name }

// FullNameOf returns the full name of the file or link that a user names.
// The user may leave out the benchmark if the rest is unique.
func (c *Corpus) FullNameOf(name string) (string, error) {
	var all, matches []string
	add := func(benchmark, own string) {
		all = append(all, benchmark+"/"+own)
		if own == name {
			matches = append(matches, benchmark+"/"+own)
		}
	}
	for _, file := range c.Files {
		add(file.Benchmark, file.Name)
	}
	for _, link := range c.Links {
		add(link.Benchmark, link.Name)
	}
	some := func(names []string) string { return strings.Join(names[:min(len(names), 5)], ", ") }
	switch {
	case slices.Contains(all, name):
		return name, nil
	case len(matches) == 1:
		return matches[0], nil
	case len(matches) > 1:
		return "", fmt.Errorf("the corpus %s has %d files named %s; give the benchmark too, as in %s",
			c.Name, len(matches), name, some(matches))
	}
	if info, err := os.Stat(name); err == nil && !info.IsDir() && !IsIR(name) && !Matches(SourcePatterns, name) {
		return "", noFiles(name, nil)
	}
	if _, err := os.Stat(name); err == nil {
		return "", fmt.Errorf("%s is not in the corpus %s; leave out --corpus to measure that file itself", name, c.Name)
	}
	near := slices.DeleteFunc(slices.Clone(all), func(other string) bool { return !strings.Contains(other, name) })
	return "", fmt.Errorf("%s is neither a file on disk nor in the corpus %s; "+
		"name the corpus with --corpus, and the file as reports do, such as %s",
		name, c.Name, cmp.Or(some(near), some(all)))
}
