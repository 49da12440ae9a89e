package ir

import (
	"crypto/sha256"
	"debug/elf"
	"encoding/hex"
	"fmt"
	"io"
	"regexp"
	"slices"
)

// An Object is the summary of an ELF file. Its sizes are those that size(1) prints.
type Object struct {
	Text, Data, BSS int64
	Hash            string // ignores the compiler's version
	Linked          bool
	Definitions     int64 // global symbols only, since passes may drop a weak one
}

var producer = regexp.MustCompile(`[^\x00]*clang version [^\x00]*`)

// ReadObject summarizes an object file, a shared library or a program.
func ReadObject(content io.ReaderAt) (o Object, err error) {
	file, err := elf.NewFile(content)
	if err != nil {
		return o, fmt.Errorf("it is no valid ELF file: %w", err)
	}
	// These sections hold the tools' versions, or hashes that cover the versions.
	ignored := []string{".comment", ".note.gnu.build-id"}
	if file.Type != elf.ET_REL {
		ignored = append(ignored, ".symtab", ".strtab")
	}
	digest := sha256.New()
	for _, section := range file.Sections {
		o.add(section.SectionHeader)
		if slices.Contains(ignored, section.Name) {
			continue
		}
		fmt.Fprintln(digest, section.Name, section.Type, section.Flags)
		switch {
		case section.Type == elf.SHT_NOBITS:
			fmt.Fprintln(digest, section.Size)
		case section.Name == ".debug_str":
			var strings []byte
			strings, err = section.Data()
			digest.Write(producer.ReplaceAll(strings, nil))
		default:
			_, err = io.Copy(digest, section.Open())
		}
		if err != nil {
			return o, fmt.Errorf("its section %s is damaged: %w", section.Name, err)
		}
	}
	o.Hash = hex.EncodeToString(digest.Sum(nil))
	o.Linked = file.Type != elf.ET_REL
	o.Definitions = globalDefinitions(file)
	return o, nil
}

func globalDefinitions(file *elf.File) (count int64) {
	symbols, _ := file.Symbols() // an empty object may have no table
	for _, symbol := range symbols {
		if elf.ST_BIND(symbol.Info) == elf.STB_GLOBAL && symbol.Section != elf.SHN_UNDEF &&
			!isInstrumentation(symbol.Name) {
			count++
		}
	}
	return count
}

func (o *Object) add(section elf.SectionHeader) {
	switch size := int64(section.Size); {
	case section.Flags&elf.SHF_ALLOC == 0:
	case section.Flags&elf.SHF_EXECINSTR != 0 || section.Flags&elf.SHF_WRITE == 0:
		o.Text += size
	case section.Type == elf.SHT_NOBITS:
		o.BSS += size
	default:
		o.Data += size
	}
}
