package main

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"tracker/bench/config"
	"tracker/pipeline/toolchain/llvmtest"
)

// A manualPage is the README or a page of docs.
type manualPage struct{ path, text string }

func readPage(t *testing.T, path string) manualPage {
	text, err := os.ReadFile(path)
	llvmtest.Must(t, err)
	return manualPage{path, string(text)}
}

func manual(t *testing.T) []manualPage {
	paths, err := filepath.Glob("../../docs/*.md")
	llvmtest.Must(t, err)
	pages := []manualPage{readPage(t, "../../README.md")}
	for _, path := range paths {
		pages = append(pages, readPage(t, path))
	}
	return pages
}

// all returns the first group of each match.
func (p manualPage) all(pattern string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(p.text, -1) {
		found = append(found, match[1])
	}
	return found
}

// commands returns the page's displayed command lines, less the optional parts of a synopsis.
func (p manualPage) commands() []string {
	lines := p.all(`(?m)^    (?:ssh \w+ \./)?(tracker .*)`)
	for i, line := range lines {
		lines[i] = optionalPart.ReplaceAllString(line, "")
	}
	return lines
}

var optionalPart = regexp.MustCompile(` \[[^]]*\]`)

func (p manualPage) anchors() (anchors []string) {
	punctuation := regexp.MustCompile(`[^\pL\pN _-]`)
	for _, heading := range p.all(`(?m)^#+ (.*)`) {
		anchors = append(anchors, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading), ""), " ", "-"))
	}
	return anchors
}

func TestTheManualsCommandsParse(t *testing.T) {
	for _, page := range manual(t) {
		for _, line := range page.commands() {
			parseExample(t, line)
		}
		// Within a sentence, a command may lack its arguments.
		for _, mention := range page.all("`(tracker [a-z][^`]*)`") {
			if _, err := parseFlags(t, mention); err != nil {
				t.Errorf("%s: %s: %v", page.path, mention, err)
			}
		}
	}
}

// The manual may leave a flag to --help.
func TestTheManualNamesOnlyFlagsThatExist(t *testing.T) {
	flags := map[string]bool{"help": true, "version": true} // cobra adds these as a command runs
	for _, cmd := range commandsBeneath(newRootCommand(io.Discard, io.Discard)) {
		cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) { flags[flag.Name] = true })
	}
	for _, page := range manual(t) {
		for _, name := range page.all("[`[]--([a-z-]+)") {
			if !flags[name] {
				t.Errorf("%s: no command has --%s", page.path, name)
			}
		}
	}
}

func TestTheManualsSettingsLoad(t *testing.T) {
	pages := manual(t)
	t.Chdir(t.TempDir())
	loaded := 0
	for _, page := range pages {
		for _, block := range page.all("(?s)```toml\n(.*?)```") {
			llvmtest.Write(t, ".", config.File, block)
			if _, err := loadSettings(new(cobra.Command)); err != nil {
				t.Errorf("%s: %v in:\n%s", page.path, err, block)
			}
			loaded++
		}
		if unmarked := page.all(`(?m)^    ([a-z-]+ = .*)`); unmarked != nil {
			t.Errorf("%s: %q belongs in a toml block, where it is checked", page.path, unmarked)
		}
	}
	if loaded == 0 {
		t.Error("found no settings")
	}
}

func TestTheManualsLinksResolve(t *testing.T) {
	pages := manual(t)
	packed := regexp.MustCompile(`^\.\./\.\./(docs/|README|CHANGELOG|LICENSE)`)
	for _, page := range pages {
		for _, link := range page.all(`\]\(([^)]+)\)`) {
			if strings.HasPrefix(link, "https://") {
				continue
			}
			file, anchor, _ := strings.Cut(link, "#")
			path := page.path
			if file != "" {
				path = filepath.Join(filepath.Dir(page.path), file)
			}
			if !packed.MatchString(path) {
				t.Errorf("%s: %s is not in the archive", page.path, link)
			} else if _, err := os.Stat(path); err != nil {
				t.Errorf("%s: %v", page.path, err)
			} else if anchor != "" && !slices.Contains(readPage(t, path).anchors(), anchor) {
				t.Errorf("%s: %s has no such heading", page.path, link)
			}
		}
	}
	for _, page := range pages[1:] {
		contains(t, pages[0].text, "](docs/"+filepath.Base(page.path)+")")
	}
}
