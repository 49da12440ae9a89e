package toolchain

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"tracker/store"
)

// MachineFault matches complaints that say nothing about the code at hand.
var MachineFault = regexp.MustCompile(`No space left on device|Disk quota exceeded|Cannot allocate memory|out of memory|Killed signal|unable to execute command: Killed`)

// logName returns the log of a build that is asked for these products, relative to the data folder.
func logName(build store.Build, products string) string {
	return filepath.Join(store.LogsDir, build.Source+"-"+store.Key(build.Recipe, products)[:8]+".log")
}

// runLogged runs a build or an installation in dir, and returns its status.
func (p *Provider) runLogged(ctx context.Context, argv []string, dir, logPath string) (status int, err error) {
	if err := os.MkdirAll(filepath.Dir(logPath), 0o777); err != nil {
		return 0, err
	}
	log, err := os.Create(logPath)
	if err != nil {
		return 0, err
	}
	defer log.Close()
	if _, err := p.Data.Hold(logPath); err != nil {
		return 0, err
	}
	return RunWatched(ctx, &exec.Cmd{Args: argv, Dir: dir, Env: environmentOutsideGit(), Stdout: log, Stderr: log})
}

// LogTail returns the last lines of a log, or "" if it is gone.
func LogTail(path string, lines int) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	text, _ := Tail(file, 4<<10)
	all := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(all[max(0, len(all)-lines):], "\n")
}

// Tail returns up to limit bytes from the end of a file.
func Tail(file *os.File, limit int64) (string, error) {
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	tail := make([]byte, min(limit, info.Size()))
	n, err := file.ReadAt(tail, info.Size()-int64(len(tail)))
	return string(tail[:n]), err
}

func appendLine(logPath, line string) error {
	log, err := os.OpenFile(logPath, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	_, err = log.WriteString(line + "\n")
	return errors.Join(err, log.Close())
}
