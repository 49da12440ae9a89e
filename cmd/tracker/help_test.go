package main

import (
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"tracker/pipeline/toolchain/llvmtest"
)

func commandsBeneath(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	// Cobra's page for each shell has its instructions in the description.
	if cmd.Name() != "completion" {
		for _, child := range cmd.Commands() {
			all = append(all, commandsBeneath(child)...)
		}
	}
	return all
}

// exampleArgs returns the arguments that a shell would give the tracker for this line.
func exampleArgs(t *testing.T, line string) []string {
	words, err := shellquote.Split(line)
	llvmtest.Must(t, err)
	if end := slices.IndexFunc(words, func(word string) bool { return word == ">" || word == "|" || word == "#" || word == "&" }); end >= 0 {
		words = words[:end]
	}
	return words[1:]
}

// parseFlags returns the command that a line runs, once its flags have been accepted.
func parseFlags(t *testing.T, line string) (*cobra.Command, error) {
	cmd, args, err := newRootCommand(io.Discard, io.Discard).Find(exampleArgs(t, line))
	if err != nil {
		return cmd, err
	}
	cmd.InitDefaultHelpFlag()
	return cmd, cmd.ParseFlags(args)
}

// parseExample also checks the arguments.
func parseExample(t *testing.T, line string) *cobra.Command {
	cmd, err := parseFlags(t, line)
	if err == nil {
		err = cmd.ValidateArgs(cmd.Flags().Args())
	}
	if err != nil {
		t.Errorf("%s: %v", line, err)
	}
	return cmd
}

func TestEveryCommandHasHelpWithAnExampleThatParses(t *testing.T) {
	for _, cmd := range commandsBeneath(newRootCommand(io.Discard, io.Discard)) {
		var help strings.Builder
		if status := execute(t.Context(), append(strings.Fields(cmd.CommandPath())[1:], "--help"), &help, io.Discard); status != 0 || cmd.Short == "" {
			t.Errorf("%s --help: status %d, summary %q", cmd.CommandPath(), status, cmd.Short)
		}
		contains(t, help.String(), "Examples:\n"+cmd.Example)
		shown := false
		for line := range strings.Lines(cmd.Example) {
			line = strings.TrimSpace(line)
			if strings.HasPrefix(line, "tracker ") {
				shown = strings.HasPrefix(parseExample(t, line).CommandPath(), cmd.CommandPath()) || shown
			}
		}
		if !shown {
			t.Errorf("no example runs %s", cmd.CommandPath())
		}
	}
}

func TestAStrayArgumentGetsAnExample(t *testing.T) {
	for command, example := range map[string]string{"run": "tracker run --from ", "bisect": "tracker bisect --from ", "corpus": "tracker corpus add "} {
		var message strings.Builder
		if status := execute(t.Context(), []string{command, "HEAD~1", "HEAD"}, io.Discard, &message); status != couldNotDoTheJob {
			t.Errorf("%s: status %d", command, status)
		}
		contains(t, message.String(), `does not take "HEAD~1"`, example)
	}
}

func TestTheVersionIsTheOneThatWasLinkedIn(t *testing.T) {
	defer func(linked string) { release = linked }(release)
	release = "v1.2.3"
	var out strings.Builder
	execute(t.Context(), []string{"--version"}, &out, io.Discard)
	contains(t, out.String(), "tracker version v1.2.3 (go")
}
