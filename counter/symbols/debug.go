package symbols

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"io"
	"math"
	"os"
	"path/filepath"

	"tracker/measure"
)

// SystemDebugFolder is where distributions install debug files.
const SystemDebugFolder = "/usr/lib/debug"

// LinkedDebugFolder is the folder beside a file in which its .gnu_debuglink is also looked for.
const LinkedDebugFolder = ".debug"

// namingVersion changes whenever the same file would give its functions other names.
const namingVersion = 1

// Naming says how ReadWith names the functions of some files. It ignores those that are not ELF.
func Naming(debugFolder string, paths []string) measure.Naming {
	naming := measure.Naming{Version: namingVersion, Stripped: map[string]bool{}}
	for _, path := range paths {
		file, err := elf.Open(path)
		if err != nil {
			continue
		}
		if !hasSymbols(file) {
			debug := findDebugFile(debugFolder, path, file)
			naming.Stripped[shortNameOf(path, file)] = debug != nil && hasSymbols(debug.File)
			debug.close()
		}
		file.Close()
	}
	return naming
}

// LinkedDebugFile returns the path of the debug file that a file has beside it and needs, or "".
func LinkedDebugFile(path string) string {
	file, err := elf.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	debug := findDebugFile("", path, file)
	if debug == nil {
		return ""
	}
	defer debug.close()
	return debug.content.Name()
}

func hasSymbols(file *elf.File) bool { return file.SectionByType(elf.SHT_SYMTAB) != nil }

// A debugFile has the symbols and the DWARF that were stripped from another file.
type debugFile struct {
	*elf.File
	content *os.File
}

// openDebugFile returns nil for anything but a regular ELF file.
func openDebugFile(path string) *debugFile {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	content, err := os.Open(path)
	if err != nil {
		return nil
	}
	file, err := elf.NewFile(content)
	if err != nil {
		content.Close()
		return nil
	}
	return &debugFile{file, content}
}

func (d *debugFile) close() {
	if d != nil {
		d.content.Close()
	}
}

// findDebugFile looks beside a file for what its .gnu_debuglink names, and then in debugFolder, unless that is empty,
// for its build ID. It returns nil if there is no match, or if nothing was stripped.
func findDebugFile(debugFolder, path string, file *elf.File) *debugFile {
	if hasSymbols(file) && file.Section(".debug_line") != nil {
		return nil
	}
	id := buildID(file)
	if name, checksum := debugLink(file); name != "" {
		for _, folder := range []string{".", LinkedDebugFolder} {
			candidate := filepath.Join(filepath.Dir(path), folder, name)
			if candidate == filepath.Clean(path) { // a debug file in .debug often has the file's own name
				continue
			}
			debug := openDebugFile(candidate)
			// An equal build ID spares reading what may be gigabytes.
			if debug != nil && (id != "" && buildID(debug.File) == id || debug.hasChecksum(checksum)) {
				return debug
			}
			debug.close()
		}
	}
	if debugFolder == "" || id == "" {
		return nil
	}
	debug := openDebugFile(filepath.Join(debugFolder, ".build-id", id[:2], id[2:]+".debug"))
	if debug != nil && buildID(debug.File) == id {
		return debug
	}
	debug.close()
	return nil
}

func (d *debugFile) hasChecksum(want uint32) bool {
	sum := crc32.NewIEEE()
	_, err := io.Copy(sum, io.NewSectionReader(d.content, 0, math.MaxInt64))
	return err == nil && sum.Sum32() == want
}

// buildID is in hexadecimal, or empty.
func buildID(file *elf.File) string {
	const header = 16 // three numbers, and "GNU"
	note := dataOf(file.Section(".note.gnu.build-id"))
	if len(note) <= header {
		return ""
	}
	return hex.EncodeToString(note[header:])
}

// debugLink returns an empty name if the file has no link.
func debugLink(file *elf.File) (name string, checksum uint32) {
	link, rest, _ := bytes.Cut(dataOf(file.Section(".gnu_debuglink")), []byte{0})
	if len(rest) < 4 || bytes.ContainsRune(link, '/') {
		return "", 0
	}
	return string(link), binary.LittleEndian.Uint32(rest[len(rest)-4:])
}
