package toolchain

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"tracker/measure"
)

// BuildSettings are the user's part in how a revision is built.
type BuildSettings struct {
	Build string // a shell command, run at the top of a checkout; empty for the preset
	Bin   string // where Build leaves the tools, relative to the checkout
	LLVM  string // if set, names the tools, and revisions build only plugins
	// BuildEnv names more variables that the build sees.
	BuildEnv []string
	// Incremental trusts the build to notice every change between two commits.
	Incremental bool
}

// SettingsOf returns the settings with which a source is built.
func (p *Provider) SettingsOf(source Source) BuildSettings {
	if own, ok := p.ownSettings[source.id()]; ok {
		return own
	}
	return p.BuildSettings
}

// BuildWith gives one revision settings of its own.
func (p *Provider) BuildWith(source Source, settings BuildSettings) {
	if p.ownSettings == nil {
		p.ownSettings = map[string]BuildSettings{}
	}
	p.ownSettings[source.id()] = settings
}

// A recipe says how revisions are built.
type recipe struct {
	settings BuildSettings
	targets  string // the backends of the preset

	id          string // a hash of the command, the host compilers and where the tools are left
	variables   []string
	environment string // a hash of the variables, the linker, libc and Incremental
}

func (p *Provider) recipe(ctx context.Context, source Source, target string) (recipe, error) {
	s := p.SettingsOf(source)
	r := recipe{settings: s, variables: p.requestedVariables}
	method := s.Build
	variant := filepath.Clean(s.Bin)
	switch {
	case s.Build == "" && s.LLVM == "" && isLLVMProject(ctx, p.Repo, source):
		var err error
		if r.targets, err = presetTargets(s, target); err != nil {
			return recipe{}, err
		}
		method = presetName
		variant = r.targets
	case s.Build == "":
		return recipe{}, fmt.Errorf("%s is a git revision, and not of llvm-project, so say how to build it: "+
			"give --build 'COMMAND', and --bin if the tools are not then in %s", source.Name, s.Bin)
	case !filepath.IsLocal(s.Bin):
		return recipe{}, fmt.Errorf("--bin %s is outside the checkout that is built; "+
			"give a relative path such as build/bin", s.Bin)
	}
	if r.variables == nil {
		r.variables = s.keyedVariables()
	}
	r.id = shortKey(shortKey(slices.Concat([]string{method}, hostCompilers(ctx, s.Build))...), variant)
	trust := []string{strconv.FormatBool(s.Incremental)}
	r.environment = shortKey(slices.Concat(trust, versionsOf(ctx, systemPrograms...), r.variables)...)
	return r, nil
}

func shortKey(parts ...string) string { return measure.Hash(parts...)[:16] }

// A script is the shell command with which a recipe builds some components.
type script struct {
	// The command is configure followed by compile, which only runs ninja. A
	// command that does not end with ninja is all in configure.
	configure, compile string

	folder      string   // names the checkout
	omitted     []string // paths that the build is known not to use
	ignoresHead bool     // the commit's hash is known not to reach the tools
	relocatable bool     // other checkouts may share its entries in the compiler cache
}

// finalNinja matches a last command that runs ninja and nothing else.
var finalNinja = regexp.MustCompile(
	`(?s)^(|.*(?:&&|;|[^\\|\s][ \t]*\n))\s*((?:ninja|cmake --build)(?: +(?:[\w./=+-]|\$\w+|\$\(nproc\))+)*)\s*$`)

func (b build) script(ctx context.Context) (script, error) {
	command := b.settings.Build
	if command == "" {
		return b.presetScript(ctx)
	}
	s := script{configure: command, folder: b.id}
	if parts := finalNinja.FindStringSubmatch(command); parts != nil {
		s.configure, s.compile = parts[1], parts[2]
	}
	return s, nil
}

// Recipe names all that determines a revision's toolchain, other than its code. That
// includes the tools and plugins in n that no revision builds.
func (p *Provider) Recipe(ctx context.Context, source Source, built *Toolchain, n Needs) (string, error) {
	r, err := p.recipe(ctx, source, n.Target)
	if err != nil {
		return "", err
	}
	first, err := p.Data.FirstEnvironment(r.id, r.environment)
	if err != nil {
		return "", err
	}
	name := r.id
	if r.environment != first {
		name += " in " + r.environment
	}
	var given Needs
	for _, plugin := range n.Plugins {
		if filepath.IsAbs(plugin) {
			given.Plugins = append(given.Plugins, plugin)
		}
	}
	if r.settings.LLVM != "" {
		given.Tools = n.Tools
	}
	if len(given.components()) > 0 {
		name += " on " + built.Key(given)
	}
	return name, nil
}
