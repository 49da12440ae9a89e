package toolchain

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"tracker/store"
)

// A recipe says how revisions are built.
type recipe struct {
	folder string // names the checkout, which recipes share if they can build on each other
	id     string // names all that decides what a commit is built into
	bin    string
	// command returns what builds some components in a checkout.
	command func(checkout string, wanted []component) ([]string, error)
}

func (p *Provider) recipe(ctx context.Context, source Source) (recipe, error) {
	if p.Build == "" {
		if p.LLVM == "" && isLLVMProject(ctx, repository{p.Repo}, source) {
			return p.preset(ctx)
		}
		return recipe{}, fmt.Errorf("%s is a git revision, and not of llvm-project, so say how to build it: give --build 'COMMAND', and --bin if the tools are not then in %s", source.Name, p.Bin)
	}
	if !filepath.IsLocal(p.Bin) {
		return recipe{}, fmt.Errorf("--bin %s is outside the checkout that is built; give a relative path such as build/bin", p.Bin)
	}
	r := p.newRecipe(ctx, p.Build, filepath.Clean(p.Bin))
	r.bin = p.Bin
	r.command = func(string, []component) ([]string, error) { return []string{"/bin/sh", "-c", p.Build}, nil }
	return r, nil
}

// newRecipe names a recipe. Those that differ only in variant share a checkout.
func (p *Provider) newRecipe(ctx context.Context, method, variant string) recipe {
	folder := store.Key(slices.Concat([]string{method}, p.hostCompilers(ctx))...)[:16]
	return recipe{folder: folder, id: store.Key(folder, variant)[:16]}
}

var compilerName = regexp.MustCompile(`[\w./+-]*\b(?:clang\+\+|g\+\+|clang|gcc)(?:-\d+)?`)

var compilerVariables = []string{"CC", "CXX", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS"}

// ForgetCompilers has the next look-up ask the machine's compilers for their versions again.
func (p *Provider) ForgetCompilers() { p.compilers = nil }

// hostCompilers describes the compilers that a build may call, and their flags.
func (p *Provider) hostCompilers(ctx context.Context) []string {
	if p.compilers != nil {
		return p.compilers
	}
	for _, name := range compilerVariables {
		p.compilers = append(p.compilers, os.Getenv(name))
	}
	commands := append([]string{"cc", "c++", "gcc", "g++", os.Getenv("CC"), os.Getenv("CXX")}, compilerName.FindAllString(p.Build, -1)...)
	for _, command := range commands {
		if words := strings.Fields(command); len(words) > 0 {
			// Ask, since the file may be ccache. An absent compiler has an empty version.
			cmd := exec.CommandContext(ctx, words[0], append(words[1:], "--version")...)
			cmd.Env = append(os.Environ(), "LC_ALL=C")
			version, _ := output(cmd)
			p.compilers = append(p.compilers, version)
		}
	}
	return p.compilers
}

// Recipe names all that decides what a revision becomes, besides its code. That
// includes the tools and plugins in n that no revision builds.
func (p *Provider) Recipe(ctx context.Context, source Source, built *Toolchain, n Needs) (string, error) {
	given := Needs{Plugins: slices.DeleteFunc(slices.Clone(n.Plugins), func(plugin string) bool { return !filepath.IsAbs(plugin) })}
	if p.LLVM != "" {
		given.Tools = n.Tools
	}
	r, err := p.recipe(ctx, source)
	if len(given.components()) > 0 {
		return r.id + " on " + built.Key(given), err
	}
	return r.id, err
}
