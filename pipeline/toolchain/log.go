package toolchain

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"tracker/internal/proc"
	"tracker/measure"
	"tracker/store"
	"tracker/store/cache"
)

// logName returns the log for a build of these products, relative to the data folder.
func logName(build store.Build, products string) string {
	return filepath.Join(cache.LogsDir, build.Source+"-"+measure.Hash(build.Recipe, products)[:8]+".log")
}

// attemptStart matches the line with which each attempt at a build begins in its log.
var attemptStart = regexp.MustCompile(`(?s)^.*tracker: (a clean|an incremental) build[^\n]*\n`)

// LogTail returns the last lines of a log's last attempt, or "" if the log is gone.
func LogTail(path string, lines int) string {
	all := strings.Split(lastAttempt(path, 4<<10), "\n")
	return strings.Join(all[max(0, len(all)-lines):], "\n")
}

// FailureLog is LogTail, after the first error if other jobs' output or a long diagnostic has pushed that out.
func FailureLog(path string, lines int) string {
	tail := LogTail(path, lines)
	_, first, _ := measure.CutBuildError(lastAttempt(path, 1<<20))
	if strings.Contains(tail, first) {
		return tail
	}
	return fmt.Sprintf("%.1000s\n...\n%s", first, tail)
}

func lastAttempt(path string, maxBytes int64) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	text, _ := proc.Tail(file, maxBytes)
	return strings.TrimSpace(attemptStart.ReplaceAllString(text, ""))
}

func openLog(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
}

func appendLine(logPath, line string) error {
	log, err := openLog(logPath)
	if err != nil {
		return err
	}
	_, err = log.WriteString(line + "\n")
	return errors.Join(err, log.Close())
}

// startLog creates an empty log, and protects it from eviction.
func (p *Provider) startLog(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	if err := os.WriteFile(path, nil, 0o666); err != nil {
		return err
	}
	_, err := p.Data.Hold(path)
	return err
}
