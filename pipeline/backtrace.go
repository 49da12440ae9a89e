package pipeline

import (
	"debug/elf"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"tracker/counter/symbols"
	"tracker/internal/proc"
)

// Without a symbolizer, glibc prints only the file and address for a function that is not exported.
var bareFrame = regexp.MustCompile(`(?m)^` + proc.Cwd + `/(\S+)\(\+0x([0-9a-f]+)\)\[0x[0-9a-f]+\]$`)

// symbolize adds the function's name to each bare frame of a crash report, if the tool has its symbol.
func (r *Runner) symbolize(stderr string) string {
	names := map[string]func(uint64) string{}
	var open []io.Closer
	defer func() {
		for _, file := range open {
			file.Close()
		}
	}()
	return bareFrame.ReplaceAllStringFunc(stderr, func(frame string) string {
		match := bareFrame.FindStringSubmatch(frame)
		path := filepath.Join(r.workDir.Path, match[1])
		if names[path] == nil {
			file, err := os.Open(path)
			if err != nil {
				return frame
			}
			// A stored message must not depend on which debug packages are installed.
			real, _ := filepath.EvalSymlinks(path)
			table := symbols.ReadWith("", real, file)
			open = append(open, file, table)
			names[path] = functionsOf(file, table)
		}
		address, _ := strconv.ParseUint(match[2], 16, 64)
		// A return address may be the first byte of the next function.
		return strings.TrimSpace(frame + " " + names[path](address-1))
	})
}

// functionsOf returns a lookup from an address to its function's name, or to "".
func functionsOf(file *os.File, table *symbols.File) func(uint64) string {
	program, err := elf.NewFile(file)
	if err != nil {
		return func(uint64) string { return "" }
	}
	return func(address uint64) string {
		for _, segment := range program.Progs {
			if segment.Type == elf.PT_LOAD && address-segment.Vaddr < segment.Filesz {
				return table.NameAt(address - segment.Vaddr + segment.Off)
			}
		}
		return ""
	}
}

// crashSite returns the function below libc's signal-handling frames, or "".
func crashSite(summary string) string {
	lines := strings.Split(summary, "\n")
	for i := 1; i < len(lines); i++ {
		if strings.HasPrefix(lines[i-1], "libc.so") && !strings.HasPrefix(lines[i], "libc.so") {
			_, name, _ := strings.Cut(lines[i], "] ")
			return name
		}
	}
	return ""
}
