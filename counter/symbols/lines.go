package symbols

import "tracker/measure"

// LinesAt returns the source of the instruction at an offset in the file, the innermost inlined function first. It
// returns nil for code that has no line tables.
func (f *File) LinesAt(offset uint64) []measure.SourceLine { return nil }
