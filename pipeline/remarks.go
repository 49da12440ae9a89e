package pipeline

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"tracker/pipeline/toolchain"
)

const remarksFile = "tmp/remarks"

var remarkArgs = map[toolchain.Tool]string{
	toolchain.Opt:   "-pass-remarks-output=",
	toolchain.LLC:   "-pass-remarks-output=",
	toolchain.Clang: "-foptimization-record-file=",
	toolchain.LLD:   "--plugin-opt=opt-remarks-filename=",
}

// Rerun runs a step again, uncounted, for its output.
func (r *Runner) Rerun(ctx context.Context, step Step) (Buffer, error) { return r.native(ctx, step) }

// Remarks runs a step once more for the number of optimization remarks by "pass.Name (kind)",
// or nil where the tool gives none. That run's output is of no use: for the sake of
// remarks, clang adds source locations to the IR, and the vectorizer adds metadata.
func (r *Runner) Remarks(ctx context.Context, step Step) (map[string]int64, error) {
	output, err := r.native(ctx, step, remarkArgs[step.tool]+remarksFile)
	output.Close()
	if _, failed := errors.AsType[*Failure](err); failed {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return r.takeRemarks()
}

// takeRemarks counts the job's remarks, and removes them. ThinLTO writes a file for each module.
func (r *Runner) takeRemarks() (remarks map[string]int64, err error) {
	names, err := fs.Glob(os.DirFS(r.job.Dir), remarksFile+"*")
	if len(names) == 0 {
		return nil, err
	}
	remarks = map[string]int64{}
	for _, name := range names {
		file, err := os.Open(filepath.Join(r.job.Dir, name))
		if err != nil {
			return nil, err
		}
		if err := errors.Join(countRemarks(file, remarks), file.Close(), os.Remove(file.Name())); err != nil {
			return nil, err
		}
	}
	return remarks, nil
}

// countRemarks reads LLVM's YAML, in which each remark starts with its kind, pass and name.
func countRemarks(yaml io.Reader, counts map[string]int64) error {
	var kind, pass string
	value := func(line []byte) string { return string(bytes.Trim(line, ` '"`)) }
	lines := bufio.NewScanner(yaml)
	lines.Buffer(nil, 64<<20)
	for lines.Scan() {
		if rest, ok := bytes.CutPrefix(lines.Bytes(), []byte("--- !")); ok {
			kind = strings.ToLower(value(rest))
		} else if rest, ok := bytes.CutPrefix(lines.Bytes(), []byte("Pass:")); ok {
			pass = value(rest)
		} else if rest, ok := bytes.CutPrefix(lines.Bytes(), []byte("Name:")); ok {
			counts[pass+"."+value(rest)+" ("+kind+")"]++
		}
	}
	return lines.Err()
}
