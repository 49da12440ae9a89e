package toolchain

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"tracker/store"
)

// MachineFault matches complaints that say nothing about the code, however often they come.
var MachineFault = regexp.MustCompile(`No space left on device|Disk quota exceeded|File size limit exceeded|Read-only file system|Input/output error|Cannot allocate memory|out of memory|Killed signal|unable to execute command: Killed`)

// logName returns the log of a build that is asked for these products, relative to the data folder.
func logName(build store.Build, products string) string {
	return filepath.Join(store.LogsDir, build.Source+"-"+store.Key(build.Recipe, products)[:8]+".log")
}

// attemptStart matches the line with which each attempt at a build begins in its log.
var attemptStart = regexp.MustCompile(`(?s)^.*tracker: (a clean|an incremental) build[^\n]*\n`)

// LogTail returns the last lines of a log's last attempt, or "" if the log is gone.
func LogTail(path string, lines int) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	text, _ := Tail(file, 4<<10)
	all := strings.Split(strings.TrimSpace(attemptStart.ReplaceAllString(text, "")), "\n")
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
