package reports

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A shortener gives the form in which a name is shown.
type shortener func(name string) string

func shortenTo(width int) shortener {
	return func(name string) string { return shortName(name, width) }
}

// longestPath is the width to which the path of a log is shortened.
const longestPath = 250

// butPaths leaves an absolute path whole, since a part of one leads nowhere.
func (shorten shortener) butPaths() shortener {
	return func(name string) string {
		if strings.HasPrefix(name, "/") {
			return elide(name, longestPath)
		}
		return shorten(name)
	}
}

// shortenerFor is distinctNames for the names in a table's rows.
func shortenerFor(rows []row, width int) shortener {
	var names []string
	for _, cells := range rows {
		for _, cell := range cells {
			for i, piece := range strings.Split(string(cell.text), userTextMark) {
				if i%2 == 1 {
					names = append(names, piece)
				}
			}
		}
	}
	return distinctNames(names, width)
}

// shortener is distinctNames for the names in a sentence.
func (p prose) shortener(width int) shortener { return shortenerFor([]row{{{text: p}}}, width) }

// shortenerOf is distinctNames for the names of some items.
func shortenerOf[Item any](items []Item, width int, nameOf func(Item) string) shortener {
	var names []string
	for _, item := range items {
		names = append(names, nameOf(item))
	}
	return distinctNames(names, width)
}

// distinctNames is like shortName, but shows no two of these names alike.
func distinctNames(names []string, width int) shortener {
	alike := map[string][]string{}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		short := shortName(name, width)
		alike[short] = append(alike[short], name)
	}
	shown, taken := map[string]string{}, map[string]bool{}
	for short, group := range alike {
		if len(group) == 1 || slices.Contains(group, short) {
			taken[short] = true
		}
	}
	for _, short := range slices.Sorted(maps.Keys(alike)) {
		group := alike[short]
		for i, name := range group {
			if len(group) == 1 || name == short {
				shown[name] = short
				continue
			}
			apart := keepingWords(name, partings(group, i), width)
			// A number is the last resort, for names that differ in more words than fit.
			numbered := apart
			for n := 2; taken[numbered]; n++ {
				suffix := fmt.Sprint(" #", n)
				numbered = elide(apart, max(width-len(suffix), 1)) + suffix
			}
			shown[name], taken[numbered] = numbered, true
		}
	}
	return func(name string) string {
		if short, known := shown[name]; known {
			return short
		}
		return shortName(name, width)
	}
}

// partings returns each offset at which group[i] first differs from another name, in ascending order.
func partings(group []string, i int) (offsets []int) {
	for j, other := range group {
		at := 0
		for at < min(len(other), len(group[i])) && other[at] == group[i][at] {
			at++
		}
		if j != i && !slices.Contains(offsets, at) {
			offsets = append(offsets, at)
		}
	}
	slices.Sort(offsets)
	return offsets
}

// keepingWords fits a name into width, with the words at these offsets. They stay
// between the angle brackets if there is room, and otherwise follow the name.
func keepingWords(name string, offsets []int, width int) string {
	var words []string
	end := 0
	for _, at := range offsets {
		if from, to := wordAt(name, at); to > end {
			words, end = append(words, name[from:to]), to
		}
	}
	kept := strings.Join(words, "…")
	outline := withoutArguments(name, 1)
	if before, after, found := strings.Cut(outline, "<…>"); found && !strings.Contains(after, "<…>") {
		inline := before + "<…" + kept + "…>" + after
		inArguments := offsets[0] > len(before) && offsets[len(offsets)-1] < len(name)-len(after)
		if inArguments && utf8.RuneCountInString(inline) <= width {
			return inline
		}
	}
	suffix := " [" + elide(kept, max(width/2, 1)) + "]"
	return shortName(name, max(width-utf8.RuneCountInString(suffix), 1)) + suffix
}

// wordAt returns the bounds of the identifier at an offset or else before it, with any pointer or reference marks.
func wordAt(name string, at int) (from, to int) {
	isBreak := func(r rune) bool { return r < utf8.RuneSelf && r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	inWord := func(i int) bool { return i < len(name) && !isBreak(rune(name[i])) }
	from = at
	for from > 0 && !inWord(from) {
		from--
	}
	for from > 0 && inWord(from-1) {
		from--
	}
	to = from
	for inWord(to) || to < len(name) && (name[to] == '*' || name[to] == '&') {
		to++
	}
	return from, to
}
