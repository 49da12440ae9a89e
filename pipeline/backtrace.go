package pipeline

import (
	"debug/elf"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"tracker/counter/symbols"
	"tracker/internal/proc"
)

// Without a symbolizer, glibc prints a frame of a function that is not exported as its file and address.
var bareFrame = regexp.MustCompile(`(?m)^` + proc.Cwd + `/(\S+)\(\+0x([0-9a-f]+)\)\[0x[0-9a-f]+\]$`)

// nameFrames adds the function to each bare frame of a crash report, where the tool has its symbol.
func (r *Runner) nameFrames(stderr string) string {
	names := map[string]func(uint64) string{}
	var open []*os.File
	defer func() {
		for _, file := range open {
			file.Close()
		}
	}()
	return bareFrame.ReplaceAllStringFunc(stderr, func(frame string) string {
		match := bareFrame.FindStringSubmatch(frame)
		if _, known := names[match[1]]; !known {
			names[match[1]] = func(uint64) string { return "" }
			if file, err := os.Open(filepath.Join(r.job.Dir, match[1])); err == nil {
				open, names[match[1]] = append(open, file), functionsOf(file)
			}
		}
		address, _ := strconv.ParseUint(match[2], 16, 64)
		// A return address may be the first byte of the next function.
		return strings.TrimSpace(frame + " " + names[match[1]](address-1))
	})
}

// functionsOf gives the name of the function at an address, or "".
func functionsOf(file *os.File) func(uint64) string {
	program, err := elf.NewFile(file)
	if err != nil {
		return func(uint64) string { return "" }
	}
	table := symbols.Read(file.Name(), file)
	return func(address uint64) string {
		for _, segment := range program.Progs {
			if segment.Type == elf.PT_LOAD && address-segment.Vaddr < segment.Filesz {
				if found := table.At(address - segment.Vaddr + segment.Off); found.Code != 0 {
					return found.Name
				}
			}
		}
		return ""
	}
}

// crashSite returns the function below the C library's frames, which are the signal's, or "".
func crashSite(complaint string) string {
	lines := strings.Split(complaint, "\n")
	for i := 1; i < len(lines); i++ {
		if strings.HasPrefix(lines[i-1], "libc.so") && !strings.HasPrefix(lines[i], "libc.so") {
			_, name, _ := strings.Cut(lines[i], "] ")
			return name
		}
	}
	return ""
}
