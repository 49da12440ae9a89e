package symbols

import "tracker/measure"

// LinesOf returns each line, once and without its function, that has instructions in some functions of some files.
func LinesOf(paths []string, functions []measure.Symbol) ([]measure.SourceLine, error) {
	files, err := openAll(paths)
	defer closeAll(files)
	if err != nil {
		return nil, err
	}
	wanted := map[uint64]bool{}
	for _, symbol := range functions {
		wanted[symbol.Code] = true
	}
	var lines []measure.SourceLine
	listed := map[measure.SourceLine]bool{}
	for _, content := range files {
		f := ReadWith("", content.Name(), content)
		defer f.Close()
		if f.elf == nil || f.elf.Section(".debug_line") == nil {
			continue
		}
		for _, p := range f.parts {
			if !wanted[f.code(&f.functions[p.function])] {
				continue
			}
			for offset := p.start; offset < p.end; offset++ {
				for _, line := range f.LinesAt(offset) {
					line.Function = ""
					if !listed[line] {
						listed[line] = true
						lines = append(lines, line)
					}
				}
			}
		}
	}
	return lines, nil
}
