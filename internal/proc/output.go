package proc

import (
	"os"
	"regexp"
)

// MachineFault matches error messages that blame the machine and not the code, even if they recur.
var MachineFault = regexp.MustCompile(`No space left on device|Disk quota exceeded|File size limit exceeded|` +
	`Read-only file system|Input/output error|Cannot allocate memory|out of memory|` +
	`Killed signal|unable to execute command: Killed`)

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
