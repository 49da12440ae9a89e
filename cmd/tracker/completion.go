package main

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"tracker/bench"
	"tracker/bench/config"
	"tracker/bench/scale"
	"tracker/corpus"
	"tracker/corpus/generator"
	"tracker/corpus/stress"
	"tracker/counter/counters"
	"tracker/internal/git"
	"tracker/measure"
	"tracker/pipeline"
	"tracker/pipeline/toolchain"
	"tracker/reports"
	"tracker/store"
)

var (
	paths   = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	folders = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
)

// addCompletions gives root the completion command, and tells it what every flag and argument takes.
func addCompletions(root *cobra.Command) {
	attachCompletions(root)
	root.InitDefaultCompletionCmd()
	cmd, _, _ := root.Find([]string{"completion"})
	cmd.Short = "Print the script that completes commands, flags and names in a shell"
	cmd.Example = "  source <(tracker completion bash)\n" +
		"  tracker completion fish > ~/.config/fish/completions/tracker.fish"
}

func attachCompletions(cmd *cobra.Command) {
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		// This fails only for a flag that is absent or already has a completion.
		_ = cmd.RegisterFlagCompletionFunc(flag.Name, flagCompletion(flag))
	})
	cmd.ValidArgsFunction = argumentCompletion(cmd.Name())
	for _, child := range cmd.Commands() {
		attachCompletions(child)
	}
}

// flagCompletion goes by a flag's name, or else by what its help calls the value.
func flagCompletion(flag *pflag.Flag) cobra.CompletionFunc {
	switch flag.Name {
	case "from", "to", "llvm":
		return namesOrPaths(toolchainNames)
	case "base", "watch":
		return names(refNames)
	case "corpus":
		return namesOrPaths(corpusNames)
	case "pipeline":
		return names(pipelineNames)
	case "family":
		return names(familyNames)
	case "format":
		return names(formatNames)
	case "stat":
		return oneOf(measure.MetricNames()...)
	case "counter":
		return oneOf(counters.Names...)
	case "explain":
		return oneOf(bench.Depths...)
	case "language":
		return oneOf(generator.IR, generator.C, generator.CXX)
	}
	switch value, _ := pflag.UnquoteUsage(flag); value {
	case "DIR":
		return folders
	case "FILE", "PROGRAM", "CLANG", "COMMAND":
		return paths
	}
	return cobra.NoFileCompletions
}

func argumentCompletion(command string) cobra.CompletionFunc {
	switch command {
	case "compare":
		return positional(namesOrPaths(toolchainNames), namesOrPaths(toolchainNames))
	case "explain", "reduce":
		return positional(namesOrPaths(corpusFileNames))
	case "history":
		return positional(names(refNames))
	case "snapshot":
		return positional(names(snapshotNames), folders)
	case "add":
		return positional(cobra.NoFileCompletions, paths)
	case "remove":
		return positional(names(frozenNames))
	case "count":
		return paths
	}
	return cobra.NoFileCompletions
}

// positional takes one completion for each argument.
func positional(each ...cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) >= len(each) {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return each[len(args)](cmd, args, typed)
	}
}

func names(list lister) cobra.CompletionFunc {
	return matching(list, cobra.ShellCompDirectiveNoFileComp)
}

// namesOrPaths leaves the word to the shell once no name starts with it.
func namesOrPaths(list lister) cobra.CompletionFunc {
	return matching(list, cobra.ShellCompDirectiveDefault)
}

func oneOf[Name ~string](choices ...Name) cobra.CompletionFunc {
	return names(func(*cobra.Command) []string { return toStrings(choices...) })
}

func matching(list lister, otherwise cobra.ShellCompDirective) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		unfit := func(name string) bool { return !strings.HasPrefix(name, typed) || !isPlainWord(name) }
		return slices.DeleteFunc(list(cmd), unfit), otherwise
	}
}

// isPlainWord keeps a name from a cloned repository from being expanded by the
// shell, which some versions of bash do to the words that they are offered.
func isPlainWord(name string) bool {
	return !strings.ContainsFunc(name, func(r rune) bool { return r < ' ' || strings.ContainsRune("$`\\", r) })
}

// A lister gives the names that suit a half-typed command. It creates nothing,
// and what it cannot read it leaves out, since a prompt is no place for errors.
type lister func(*cobra.Command) []string

func settingsSoFar(cmd *cobra.Command) *config.Settings {
	s, _ := config.Load(cmd.Flags())
	if s == nil {
		s = config.Defaults()
	}
	return s
}

// storedNames lists nothing where there is no data folder.
func storedNames(cmd *cobra.Command, list func(*config.Settings, *store.Store) []string) []string {
	s := settingsSoFar(cmd)
	data, err := store.OpenReadOnly(s.Data)
	if err != nil {
		return nil
	}
	defer data.Close()
	return list(s, data)
}

func toolchainNames(cmd *cobra.Command) []string {
	refs := refNames(cmd)
	if len(refs) > 0 {
		refs = append([]string{toolchain.Worktree, "HEAD"}, refs...)
	}
	return slices.Concat(toolchain.InstalledReleases(), snapshotNames(cmd), refs)
}

func refNames(cmd *cobra.Command) []string {
	refs, _ := git.Refs(cmd.Context(), settingsSoFar(cmd).Repo)
	return refs
}

func snapshotNames(cmd *cobra.Command) []string {
	return storedNames(cmd, func(_ *config.Settings, data *store.Store) (names []string) {
		snapshots, _ := (&toolchain.Provider{Data: data}).Snapshots()
		for _, snapshot := range snapshots {
			names = append(names, snapshot.Name)
		}
		return names
	})
}

func corpusNames(cmd *cobra.Command) []string {
	return append([]string{corpus.Starter, corpus.Stress}, frozenNames(cmd)...)
}

func frozenNames(cmd *cobra.Command) []string {
	return storedNames(cmd, func(_ *config.Settings, data *store.Store) []string {
		names, _ := corpus.FrozenNames(data)
		return names
	})
}

// corpusFileNames lists nothing for the default corpus, so that files on disk are offered.
func corpusFileNames(cmd *cobra.Command) []string {
	return storedNames(cmd, func(s *config.Settings, data *store.Store) (names []string) {
		if s.Corpus == corpus.Starter && !cmd.Flags().Changed("corpus") {
			return nil
		}
		c, err := corpus.Load(s.Corpus, data)
		if err != nil {
			return nil
		}
		for _, file := range c.Files {
			names = append(names, file.FullName())
		}
		return names
	})
}

func pipelineNames(cmd *cobra.Command) []string {
	return append(pipeline.Names(), slices.Sorted(maps.Keys(settingsSoFar(cmd).Defined))...)
}

func familyNames(*cobra.Command) []string {
	names := []string{scale.AllFamilies}
	for _, family := range stress.Families() {
		names = append(names, family.Name)
	}
	return names
}

func formatNames(cmd *cobra.Command) []string {
	if slices.Contains([]string{"count", "doctor", "history", "reduce", "scale"}, cmd.Name()) {
		return toStrings(reports.Text, reports.JSON)
	}
	return reports.FormatNames()
}

func toStrings[Name ~string](values ...Name) (names []string) {
	for _, value := range values {
		names = append(names, string(value))
	}
	return names
}
