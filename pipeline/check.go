package pipeline

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"tracker/corpus"
	"tracker/measure"
	"tracker/pipeline/driver"
	"tracker/pipeline/toolchain"
)

// A Rejection is the error for passes or arguments that a toolchain does not accept.
type Rejection struct {
	Tool             toolchain.Tool
	Pipeline, Reason string
}

var noObjectFormat = regexp.MustCompile(`does not support generation of this file type|createMC\w+ failed`)

func (r *Rejection) Error() string {
	advice := "fix its arguments"
	if r.Tool.Driver().TakesPasses {
		advice = "fix --passes or --arg (opt -print-passes lists the passes)"
	} else if r.Tool == toolchain.LLC && noObjectFormat.MatchString(r.Reason) {
		advice = "the tracker asks for an object file, so add -filetype=asm for a target that has none"
	}
	return fmt.Sprintf("%s rejects the pipeline %s: %s; %s", r.Tool, r.Pipeline, r.Reason, advice)
}

// Check tries the pipeline on an empty input in each language of the corpus. It returns
// a *Rejection if all are refused: a flag such as -std may suit only some of the files.
func (r *Runner) Check(ctx context.Context) (err error) {
	if reason := r.unsupported(); reason != "" {
		return &Rejection{r.Tool, r.Name, reason}
	}
	if err := r.checkOldPassFlags(ctx); err != nil {
		return err
	}
	if err := r.adaptPasses(ctx); err != nil {
		return err
	}
	commands, err := r.emptyCommands()
	if err != nil {
		return err
	}
	for _, command := range commands {
		if err = r.checkCommand(ctx, command); !errors.As(err, new(*Rejection)) {
			break
		}
	}
	return err
}

var (
	languageFlag  = regexp.MustCompile(`^(-x|--language|-ObjC)`)
	assemblerFlag = regexp.MustCompile(`^-f?(no-)?integrated-as$`)
)

// unsupported says why the tracker cannot do what an argument asks for, or returns "".
func (p Plan) unsupported() (reason string) {
	if !p.CompilesSources() {
		return ""
	}
	for i, arg := range p.Args {
		switch {
		case i > 0 && (p.Args[i-1] == "-mllvm" || forwarder.MatchString(p.Args[i-1])):
		case languageFlag.MatchString(arg) && p.Corpus.Tree != "":
			return arg + " cannot change the language of a frozen source, whose headers and -std were chosen for it " +
				"(give the flag to tracker corpus add, or give --corpus the file itself)"
		case assemblerFlag.MatchString(arg) && strings.Contains(arg, "no-"):
			reason = arg + " needs the machine's assembler, which is no part of the toolchain " +
				"(-S in its place counts what clang does before that)"
		case assemblerFlag.MatchString(arg):
			reason = ""
		}
	}
	if slices.ContainsFunc(p.Args, stopsBeforeAssembler.MatchString) {
		return ""
	}
	return reason
}

var stopsBeforeAssembler = regexp.MustCompile(`^(-[SEM]|-MM|-fsyntax-only|-emit-llvm|-flto.*)$`)

// emptyCommands returns the pipeline's command for an empty file of each language.
func (r *Runner) emptyCommands() (commands []Command, err error) {
	d, tried := r.Tool.Driver(), map[string]bool{}
	if d.Reads == driver.IR {
		args := slices.DeleteFunc(r.countedArgs(r.Tools), func(arg string) bool { return arg == filePlaceholder })
		if triple := r.Target(r.Corpus); triple != "" && !targetFlag.MatchString(strings.Join(args, " ")) {
			args = append(args, d.TargetFlag+triple)
		}
		if !r.takesMIR() {
			return []Command{{tool: r.Tool, args: args}}, nil
		}
		// llc knows MIR by the file's name, and refuses -run-pass for anything else.
		const name, module = "empty.mir", "--- |\n  ; no functions\n...\n"
		err := os.WriteFile(filepath.Join(r.workDir.Path, name), []byte(module), 0o666)
		return []Command{{tool: r.Tool, args: append(args, name)}}, err
	}
	for _, file := range r.Corpus.Files {
		language := strings.Replace(filepath.Ext(nameOf(file)), ".bc", ".ll", 1)
		if file.Source != nil && !r.byName(file) {
			language = file.Source.Language()
		}
		if tried[language] || !r.takes(file) {
			continue
		}
		tried[language] = true
		empty := corpus.File{Base: "empty" + language}
		if !r.byName(file) {
			empty.Source = &corpus.Source{Args: []string{"-x", language, "-"}}
			if r.Corpus.Target != "" {
				empty.Source.Args = append(empty.Source.Args, d.TargetFlag+r.Corpus.Target)
			}
		} else if err := os.WriteFile(filepath.Join(r.workDir.Path, empty.Base), nil, 0o666); err != nil {
			return nil, err
		}
		args := r.argsFor(empty)
		if r.CompilesSources() {
			args = append(args, "-w") // an empty file is itself worth a warning
		}
		commands = append(commands, Command{tool: r.Tool, args: args})
	}
	return commands, nil
}

func (p Plan) takesMIR() bool {
	return p.AsIs && slices.ContainsFunc(p.Corpus.Files, func(file corpus.File) bool {
		return filepath.Ext(file.Base) == ".mir" && p.takes(file)
	})
}

// badArgument tells a refusal of the arguments from that of an empty file, for a tool that may refuse both.
var badArgument = regexp.MustCompile(
	`(?i)unknown (command line )?(argument|option)|unrecognized option|does not refer to a registered pass`)

func (r *Runner) checkCommand(ctx context.Context, command Command) error {
	output, err := r.RunUncounted(ctx, command)
	failure, failed := errors.AsType[*Failure](err)
	switch {
	case failed && failure.Status == measure.Error && failure.OutOfMemory == nil &&
		(r.Tool.Known() || badArgument.MatchString(failure.Message)):
		return &Rejection{r.Tool, r.Name, failure.Message}
	case failed: // a crash, a hang or too much memory is a result, which the corpus's files will show
		return nil
	case err == nil && output.magic() == "" && !r.MayWriteNothing():
		return &Rejection{r.Tool, r.Name,
			"with these arguments it writes nothing to stdout, so there is no output to compare"}
	}
	return err
}

var oldPassFlag = regexp.MustCompile(`^--?(O[0-3sz]|[a-z][\w-]*)$`)

// checkOldPassFlags finds flags such as -licm, which some releases silently
// ignore next to -passes. opt --help lists such flags, indented, under one heading.
func (r *Runner) checkOldPassFlags(ctx context.Context) error {
	var help strings.Builder
	for _, arg := range r.Args {
		flag := oldPassFlag.FindStringSubmatch(arg)
		if flag == nil || r.Passes == "" {
			continue
		}
		if help.Len() == 0 {
			if err := r.runUncounted(ctx, toolchain.Opt, []string{"--help"}, nil, &help); err != nil {
				return err
			}
		}
		listed := regexp.MustCompile(`(?m)^ +Optimizations available.*\n(    .*\n)*?    +--?` + flag[1] + ` `)
		if flag[1][0] == 'O' || listed.MatchString(help.String()) {
			return &Rejection{r.Tool, r.Name, fmt.Sprintf("%s chooses passes, and so does the pipeline; "+
				"to run the arguments alone, add --pipeline %s", arg, argumentsOnly)}
		}
	}
	return nil
}
