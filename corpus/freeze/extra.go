package freeze

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"tracker/corpus/compiledb"
)

var (
	// The tracker chooses where outputs go, so these flags are of no use in a run either.
	ownOutputFlag = oneOf(`-[cSEovH]`, `-M.*`, `-pipe`, `-emit-.*`, `--?save-temps.*`, `-dump.*`, `-aux-info`,
		`--serialize-diagnostics`, `--driver-mode=.*`)
	levelPipelines = map[string]string{
		"-O0": "clang-O0", "-O": "clang-O1", "-O1": "clang-O1", "-O2": "clang-O2", "-O3": "clang-O3", "-Os": "clang-Os",
	}
)

// describeExtra says which of the user's flags for a folder of sources are not frozen, and what to do instead.
func (r Request) describeExtra(dir string) (notes []string) {
	compile := &compiledb.Compile{Command: compiledb.Command{Dir: dir, Args: r.Extra}}
	var forRun, missing, useless, overridden []option
	for _, o := range readFlags(compile, "", nil).dropped {
		switch {
		case o[0] == "-x" || o[0] == "-w": // the frozen command has its own, to the same effect
		case slices.Contains(folderFlags, o[0]):
			missing = append(missing, o)
		case o.isUnwanted() && !ownOutputFlag.MatchString(o[0]):
			forRun = append(forRun, o)
		default:
			useless = append(useless, o)
		}
	}
	for _, o := range splitOptions(r.Extra) {
		if r.Target != "" && (o[0] == "-target" || o[0] == "--target=") && o.value() != r.triple() {
			overridden = append(overridden, o)
		}
	}
	note := func(options []option, reason string) {
		if len(options) > 0 {
			notes = append(notes, fmt.Sprintf("Dropped %s: %s", spell(options), reason))
		}
	}
	note(forRun, "the pipeline chooses such flags. To measure with them, use "+runFlags(forRun))
	note(missing, "there is no such folder from "+dir)
	note(useless, "each source is compiled on its own, nothing is linked, and the tracker chooses the outputs")
	note(overridden, "--target "+r.Target+" overrides it")
	return notes
}

// runFlags returns the flags of tracker run that give clang these options.
func runFlags(options []option) string {
	pipeline, level := "clang", ""
	var args []string
	for _, o := range options {
		if strings.HasPrefix(o[0], "-O") {
			level = o[0] // the last one wins
			continue
		}
		for _, word := range o {
			args = append(args, "--arg="+word)
		}
	}
	if named, ok := levelPipelines[level]; ok {
		pipeline = named
	} else if level != "" {
		args = slices.Insert(args, 0, "--arg="+level)
	}
	return shellquote.Join(append([]string{"--pipeline", pipeline}, args...)...)
}

func spell(options []option) string {
	var words []string
	for _, o := range options {
		switch {
		case o[0] == "":
			words = append(words, o.value())
		case len(o) == 2 && (strings.HasSuffix(o[0], "=") || slices.Contains([]string{"-I", "-L", "-l"}, o[0])):
			words = append(words, o[0]+o[1])
		default:
			words = append(words, o...)
		}
	}
	return strings.Join(words, " ")
}
