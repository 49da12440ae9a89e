package store

import (
	"encoding/binary"
	"math/bits"

	"tracker/store/cache"
)

// A delta turns one profile into another. It is a list of varints: the number of rows of the base that differ, and
// then four columns with a number for each, and last the rows that the base lacks, as a profile. The columns are
// the distance from the previous such row, and the changes in calls, in files, and in instructions beyond what the
// calls predict. A row that becomes all zeros is dropped.

// encodeDelta compresses each column on its own, since each has other frequencies.
func encodeDelta(base, rows []profileRow) (compressed []byte) {
	var positions, calls, files, instructions []byte
	var added []profileRow
	changed, previous := 0, 0
	for i, old := range base {
		for len(rows) > 0 && rows[0].symbol < old.symbol {
			added, rows = append(added, rows[0]), rows[1:]
		}
		row := profileRow{symbol: old.symbol}
		if len(rows) > 0 && rows[0].symbol == old.symbol {
			row, rows = rows[0], rows[1:]
		}
		if row == old {
			continue
		}
		positions = binary.AppendUvarint(positions, uint64(i-previous))
		calls = binary.AppendVarint(calls, int64(row.calls-old.calls))
		files = binary.AppendVarint(files, int64(row.files-old.files))
		instructions = binary.AppendVarint(instructions, int64(row.instructions-old.predict(row.calls)))
		changed, previous = changed+1, i
	}
	positions = append(binary.AppendUvarint(nil, uint64(changed)), positions...)
	return cache.CompressParts(positions, calls, files, instructions, encodeProfile(append(added, rows...)))
}

// predict returns the instructions of some calls at the row's cost for each. It is exact on every machine.
func (r profileRow) predict(calls uint64) uint64 {
	high, low := bits.Mul64(r.instructions, calls)
	if high >= r.calls {
		return r.instructions
	}
	predicted, _ := bits.Div64(high, low, r.calls)
	return predicted
}

// applyDelta takes a decompressed delta, and overwrites base.
func applyDelta(base []profileRow, delta []byte) ([]profileRow, error) {
	numbers := varints{content: delta}
	changed := make([]*profileRow, numbers.within(numbers.next(), len(base)))
	position := uint64(0)
	for i := range changed {
		position += numbers.next()
		if position >= uint64(len(base)) {
			return nil, errDamagedProfile
		}
		changed[i] = &base[position]
	}
	for _, row := range changed {
		calls := row.calls + numbers.nextSigned()
		row.instructions, row.calls = row.predict(calls), calls
	}
	for _, row := range changed {
		row.files += numbers.nextSigned()
	}
	for _, row := range changed {
		row.instructions += numbers.nextSigned()
	}
	if numbers.damaged {
		return nil, errDamagedProfile
	}
	kept := base[:0]
	for _, row := range base {
		if row.files != 0 {
			kept = append(kept, row)
		}
	}
	added, err := decodeProfile(nil, numbers.rest())
	return addProfile(kept, added), err
}
