package toolchain

import (
	"bufio"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"tracker/internal/proc"
)

// A ninjaFolder is a build folder that CMake made for ninja.
type ninjaFolder string

// findNinjaFolder returns the ninjaFolder above a product's path within a checkout, or "".
func findNinjaFolder(checkout, product string) ninjaFolder {
	for dir := filepath.Dir(product); ; dir = filepath.Dir(dir) {
		folder := filepath.Join(checkout, dir)
		if isFile(filepath.Join(folder, "build.ninja")) && isFile(filepath.Join(folder, "CMakeCache.txt")) {
			return ninjaFolder(folder)
		}
		if dir == "." {
			return ""
		}
	}
}

func (n ninjaFolder) absolute(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(string(n), path)
}

// A customCommand is a step other than a compile or a link. One with a depfile,
// such as TableGen, reports what it reads. Any other may read more than it declares.
type customCommand struct {
	outputs []string
	depfile string
}

var (
	customEdge  = regexp.MustCompile(`^build ((?:\$.|[^$|:])+)(?:\|(?:\$.|[^$:])*)?: CUSTOM_COMMAND\b`)
	ninjaWord   = regexp.MustCompile(`(?:\$.|[^$ ])+`)
	ninjaEscape = regexp.MustCompile(`\$(.)`)
	depfileWord = regexp.MustCompile(`(?:\\ |\S)+`)
)

func (n ninjaFolder) customCommands() (commands []customCommand, err error) {
	manifest, err := os.ReadFile(n.absolute("build.ninja"))
	if err != nil {
		return nil, err
	}
	inCommand := false
	for line := range strings.Lines(string(manifest)) {
		depfile, hasDepfile := strings.CutPrefix(line, "  depfile = ")
		switch {
		case hasDepfile && inCommand:
			commands[len(commands)-1].depfile = ninjaEscape.ReplaceAllString(strings.TrimSpace(depfile), "$1")
		case strings.HasPrefix(line, "build "):
			inCommand = strings.Contains(line, ": CUSTOM_COMMAND")
			if inCommand {
				commands = append(commands, customCommand{outputs: outputsOf(line)})
			}
		}
	}
	return commands, nil
}

func outputsOf(edge string) (outputs []string) {
	match := customEdge.FindStringSubmatch(edge)
	if match == nil {
		return nil
	}
	for _, word := range ninjaWord.FindAllString(match[1], -1) {
		outputs = append(outputs, ninjaEscape.ReplaceAllString(word, "$1"))
	}
	return outputs
}

// reportedInputs returns, by absolute path, the files that compilers and TableGen have told ninja they read.
func (n ninjaFolder) reportedInputs(ctx context.Context) (map[string]bool, error) {
	spelled, err := n.depsLog(ctx)
	if err != nil {
		return nil, err
	}
	commands, err := n.customCommands()
	if err != nil {
		return nil, err
	}
	for _, command := range commands {
		if command.depfile == "" {
			continue
		}
		// The depfile is absent if the command has not run, or if ninja has moved it into the deps log.
		rule, _ := os.ReadFile(n.absolute(command.depfile))
		for _, word := range depfileWord.FindAllString(string(rule), -1) {
			spelled[strings.ReplaceAll(word, `\ `, " ")] = true
		}
	}
	inputs := map[string]bool{}
	for path := range spelled {
		inputs[n.absolute(path)] = true
	}
	return inputs, nil
}

// depsLog returns the inputs in the deps log. It streams the text, which is some 100 MB for LLVM.
func (n ninjaFolder) depsLog(ctx context.Context) (map[string]bool, error) {
	cmd := exec.CommandContext(ctx, "ninja", "-C", string(n), "-t", "deps")
	listing, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	paths := map[string]bool{}
	lines := bufio.NewScanner(listing)
	for lines.Scan() {
		if path, isInput := strings.CutPrefix(lines.Text(), "    "); isInput {
			paths[path] = true
		}
	}
	listing.Close() // ends ninja if the scan has stopped early
	err = cmd.Wait()
	return paths, errors.Join(lines.Err(), err)
}

// unreportedOutputs returns the existing files of the custom commands that have no depfile.
func (n ninjaFolder) unreportedOutputs() (outputs []string, err error) {
	commands, err := n.customCommands()
	for _, command := range commands {
		for _, output := range command.outputs {
			if command.depfile == "" && isFile(n.absolute(output)) {
				outputs = append(outputs, output)
			}
		}
	}
	return outputs, err
}

// newerLinkInput returns a library or an object that was rebuilt after it was
// linked into tool, or "". It can tell only for a tool in a ninjaFolder.
func newerLinkInput(ctx context.Context, tool string) string {
	real, err := filepath.EvalSymlinks(tool)
	if err != nil {
		return ""
	}
	folder := filepath.Dir(filepath.Dir(real))
	target, _ := filepath.Rel(folder, real)
	linked, err := os.Stat(real)
	ninja := findNinjaFolder(folder, target)
	if err != nil || ninja == "" {
		return ""
	}
	query, _ := proc.Output(exec.CommandContext(ctx, "ninja", "-C", string(ninja), "-t", "query", target))
	inputs, _, _ := strings.Cut(query, "\n  outputs:")
	for line := range strings.Lines(inputs) {
		input := strings.TrimPrefix(strings.TrimSpace(line), "| ")
		if extension := filepath.Ext(input); extension != ".a" && extension != ".o" {
			continue
		}
		built, err := os.Stat(ninja.absolute(input))
		if err == nil && !filepath.IsAbs(input) && built.ModTime().After(linked.ModTime()) {
			return input
		}
	}
	return ""
}
