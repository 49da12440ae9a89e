package pipeline

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/kballard/go-shellquote"
)

// WriteReproducer fills a new folder with all that a step reads, and a script that
// starts its tool as the runner does. It returns the shell command that runs the step there.
func (r *Runner) WriteReproducer(step Command, dir string) (command string, err error) {
	if err := os.MkdirAll(filepath.Join(dir, "tmp"), 0o777); err != nil {
		return "", err
	}
	if err := r.copyLinks(dir); err != nil {
		return "", err
	}
	argv := r.job.Command(step.tool, step.args...)
	launcher := slices.Concat([]string{"exec", "env", "-i"}, r.job.Env, argv[:len(argv)-len(step.args)])
	script := "run-" + string(step.tool)
	text := "#!/bin/sh\n" + shellquote.Join(launcher...) + ` "$@"` + "\n"
	if err := os.WriteFile(filepath.Join(dir, script), []byte(text), 0o777); err != nil {
		return "", err
	}
	command = "./" + script + " " + shellquote.Join(step.args...)
	if step.IR.File != nil {
		command += " < input.bc"
		err = step.IR.saveAs(filepath.Join(dir, "input.bc"))
	}
	return command + " > output", err
}

// copyLinks copies the job's symbolic links. Objects are deleted after the run, so they get hard links.
func (r *Runner) copyLinks(dir string) error {
	entries, err := os.ReadDir(r.job.Path)
	for _, entry := range entries {
		target, notLink := os.Readlink(filepath.Join(r.job.Path, entry.Name()))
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
