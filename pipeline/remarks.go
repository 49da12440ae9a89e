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

// Remarks runs a command again and counts its optimization remarks by "pass.Name (kind)".
// They are nil if the tool gives none. The output may differ from that of a plain run, since with remarks on the
// vectorizer can add metadata. It has no file where it is sure to differ: clang adds source locations to the IR.
func (r *Runner) Remarks(ctx context.Context, command Command) (remarks map[string]int64, output Buffer, err error) {
	if !r.Tool.Known() {
		return nil, Buffer{}, nil
	}
	output, err = r.RunUncounted(ctx, command, command.tool.Driver().RemarksFlag+remarksFile)
	if err != nil || command.tool == toolchain.Clang && r.makesBitcode() {
		output.Close()
		output = Buffer{}
	}
	if _, failed := errors.AsType[*Failure](err); failed {
		return nil, output, nil
	}
	if err == nil {
		remarks, err = r.takeRemarks()
	}
	return remarks, output, err
}

// takeRemarks counts the remarks in the work directory, and removes them.
// ThinLTO writes a file for each module.
func (r *Runner) takeRemarks() (remarks map[string]int64, err error) {
	names, err := fs.Glob(os.DirFS(r.workDir.Path), remarksFile+"*")
	if len(names) == 0 {
		return nil, err
	}
	remarks = map[string]int64{}
	for _, name := range names {
		file, err := os.Open(filepath.Join(r.workDir.Path, name))
		if err != nil {
			return nil, err
		}
		err = countRemarks(file, remarks)
		if err := errors.Join(err, file.Close(), os.Remove(file.Name())); err != nil {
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
