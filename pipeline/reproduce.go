package pipeline

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/kballard/go-shellquote"
)

// WriteReproducer fills a new folder with all that a command reads, and a script that
// starts its tool as the runner does. It returns the shell line that runs the command there.
func (r *Runner) WriteReproducer(command Command, dir string) (line string, err error) {
	if err := os.MkdirAll(filepath.Join(dir, "tmp"), 0o777); err != nil {
		return "", err
	}
	if err := r.copyLinks(dir); err != nil {
		return "", err
	}
	argv := r.workDir.Command(command.tool, command.args...)
	launcher := slices.Concat([]string{"exec", "env", "-i"}, r.workDir.Env, argv[:len(argv)-len(command.args)])
	script := "run-" + string(command.tool)
	text := "#!/bin/sh\n" + shellquote.Join(launcher...) + ` "$@"` + "\n"
	if err := os.WriteFile(filepath.Join(dir, script), []byte(text), 0o777); err != nil {
		return "", err
	}
	line = "./" + script + " " + shellquote.Join(command.args...)
	if command.file != "" {
		if err := r.workDir.CopyMirror(dir); err != nil {
			return "", err
		}
		// A link, since the file is still to be traced.
		if err := os.Link(filepath.Join(r.workDir.Path, command.file), filepath.Join(dir, command.file)); err != nil {
			return "", err
		}
	}
	if command.IR.File != nil {
		line += " < input.bc"
		err = command.IR.saveAs(filepath.Join(dir, "input.bc"))
	}
	return line + " > output", err
}

// copyLinks copies the work directory's symbolic links.
// Objects are deleted after the run, so they get hard links.
func (r *Runner) copyLinks(dir string) error {
	entries, err := os.ReadDir(r.workDir.Path)
	for _, entry := range entries {
		target, notLink := os.Readlink(filepath.Join(r.workDir.Path, entry.Name()))
		switch name := filepath.Join(dir, entry.Name()); {
		case notLink != nil:
		case filepath.Dir(target) == r.Objects:
			err = errors.Join(err, os.Link(target, name))
		default:
			err = errors.Join(err, os.Symlink(target, name))
		}
	}
	return err
}
