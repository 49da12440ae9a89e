package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"tracker/bench"
	"tracker/corpus/generator"
	"tracker/counter/counters"
	"tracker/measure"
)

// addCompletions gives root the completion command, and tells it what every flag and argument takes.
func addCompletions(root *cobra.Command) {
	attachCompletions(root)
	root.InitDefaultCompletionCmd()
	cmd, _, _ := root.Find([]string{"completion"})
	cmd.Short = "Print the script that completes commands, flags and names in a shell"
	cmd.Example = "  source <(tracker completion bash)\n  tracker completion fish > ~/.config/fish/completions/tracker.fish"
}

func attachCompletions(cmd *cobra.Command) {
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		// This fails only for a flag that is absent or already has one.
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
		return inTurn(namesOrPaths(toolchainNames), namesOrPaths(toolchainNames))
	case "explain", "reduce":
		return inTurn(namesOrPaths(corpusFileNames))
	case "history":
		return inTurn(names(refNames))
	case "snapshot":
		return inTurn(names(snapshotNames), folders)
	case "add":
		return inTurn(cobra.NoFileCompletions, paths)
	case "remove":
		return inTurn(names(frozenNames))
	case "count":
		return paths
	}
	return cobra.NoFileCompletions
}

// inTurn takes one completion for each argument.
func inTurn(each ...cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) >= len(each) {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return each[len(args)](cmd, args, typed)
	}
}

func paths(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return nil, cobra.ShellCompDirectiveDefault
}

func folders(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return nil, cobra.ShellCompDirectiveFilterDirs
}

func names(list lister) cobra.CompletionFunc {
	return matching(list, cobra.ShellCompDirectiveNoFileComp)
}

// namesOrPaths leaves the word to the shell once no name starts with it.
func namesOrPaths(list lister) cobra.CompletionFunc {
	return matching(list, cobra.ShellCompDirectiveDefault)
}

func oneOf[Name ~string](choices ...Name) cobra.CompletionFunc {
	return names(func(*cobra.Command) []string { return spelled(choices...) })
}

func matching(list lister, otherwise cobra.ShellCompDirective) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		return slices.DeleteFunc(list(cmd), func(name string) bool { return !strings.HasPrefix(name, typed) || !isPlainWord(name) }), otherwise
	}
}

// isPlainWord keeps a name from a cloned repository from being expanded by the
// shell, which some versions of bash do to the words that they are offered.
func isPlainWord(name string) bool {
	return !strings.ContainsFunc(name, func(r rune) bool { return r < ' ' || strings.ContainsRune("$`\\", r) })
}
