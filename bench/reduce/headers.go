package reduce

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"tracker/pipeline"
	"tracker/pipeline/toolchain"
)

// checkHeaders refuses a first form that would be another program than the input. A compiler looks
// for headers beside the result first, and -iquote also applies to what other headers include.
func (r *reduction) checkHeaders(ctx context.Context, first *form, text string) error {
	includes := includeLine.MatchString(text) || slices.ContainsFunc(first.args, includeFlag.MatchString)
	if !first.isCompiled() || !includes && first.file(text).IncludeDir == "" {
		return nil
	}
	name, output := r.Corpus.Files[0].Name, cmp.Or(r.Output, first.path)
	for side := range r.sides.sources {
		if side > 0 && slices.Equal(r.sides.ownArgs[0], r.sides.ownArgs[1]) {
			break
		}
		want, err := r.sides.expand(ctx, side, first.input, text)
		if err != nil {
			return err
		}
		if want.includes(output) {
			return fmt.Errorf("the result would replace %s, which %s includes; name another file with --output",
				output, name)
		}
		got, err := r.sides.expand(ctx, side, first, text)
		if err != nil {
			return err
		}
		if got.failed != want.failed || got.code != want.code {
			return fmt.Errorf("as %s, %s would include other files than it does where it is, "+
				"and so be another program; give --output a new name beside the input", first.path, name)
		}
	}
	return nil
}

// An expansion is what the preprocessor makes of a source.
type expansion struct {
	failed   bool     // the measurement says why
	code     string   // without spaces and line markers
	included []string // paths
}

func (e expansion) includes(path string) bool {
	wanted, err := os.Stat(path)
	return err == nil && slices.ContainsFunc(e.included, func(included string) bool {
		info, _ := os.Stat(included)
		return os.SameFile(wanted, info)
	})
}

// In a line marker, flag 1 says that an included file starts.
var lineMarker = regexp.MustCompile(`(?m)^# \d+ (".*")( 1)?[ \d]*$`)

// expand preprocesses a text on one side, such that its own name and the time leave no trace in the code.
func (s *sides) expand(ctx context.Context, side int, f *form, text string) (e expansion, err error) {
	mode := []string{"-E"}
	for _, macro := range []string{"FILE", "FILE_NAME", "BASE_FILE", "DATE", "TIME", "TIMESTAMP"} {
		mode = append(mode, "-D__"+macro+`__=""`)
	}
	file := f.file(text)
	plan := pipeline.Plan{Pipeline: s.pipelineOf(side, f), Tools: s.tools[side]}
	output, _, err := runOnce(ctx, inMode(plan, mode), file, s.uncountedTimeout())
	if errors.As(asLost(err), new(*lostError)) {
		return expansion{failed: true}, nil
	}
	for _, marker := range lineMarker.FindAllStringSubmatch(output, -1) {
		path, err := strconv.Unquote(marker[1])
		if err != nil || marker[2] == "" {
			continue
		}
		// The compiler sees the source's folder under another name.
		if _, rest, found := strings.Cut(path, toolchain.SourceDir+"/"); found && file.IncludeDir != "" {
			e.included = append(e.included, file.IncludeDir+"/"+rest)
		}
		e.included = append(e.included, path)
	}
	e.code = withoutSpaces(lineMarker.ReplaceAllString(output, ""))
	return e, err
}
