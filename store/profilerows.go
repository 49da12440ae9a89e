package store

import (
	"encoding/binary"
	"errors"
	"slices"
)

var errDamagedProfile = errors.New("a stored profile is damaged")

// A profileRow is stored as four varints. Rows are sorted by the symbol's id, which is delta-encoded.
type profileRow struct{ symbol, instructions, calls, files uint64 }

func encodeProfile(rows []profileRow) []byte {
	encoded := make([]byte, 0, 8*len(rows))
	previous := uint64(0)
	for _, row := range rows {
		for _, number := range [...]uint64{row.symbol - previous, row.instructions, row.calls, row.files} {
			encoded = binary.AppendUvarint(encoded, number)
		}
		previous = row.symbol
	}
	return encoded
}

// decodeProfile reuses the memory of rows.
func decodeProfile(rows []profileRow, encoded []byte) ([]profileRow, error) {
	rows = slices.Grow(rows[:0], len(encoded)/5)
	numbers := varints{content: encoded}
	for symbol := uint64(0); numbers.at < len(encoded); {
		symbol += numbers.next()
		rows = append(rows, profileRow{symbol, numbers.next(), numbers.next(), numbers.next()})
	}
	if numbers.damaged {
		return nil, errDamagedProfile
	}
	return rows, nil
}

// addProfile merges rows into sum, in place. Both are sorted.
func addProfile(sum, rows []profileRow) []profileRow {
	var added []profileRow
	at := 0
	for _, row := range rows {
		for at < len(sum) && sum[at].symbol < row.symbol {
			at++
		}
		if at == len(sum) || sum[at].symbol != row.symbol {
			added = append(added, row)
			continue
		}
		sum[at].instructions += row.instructions
		sum[at].calls += row.calls
		sum[at].files += row.files
	}
	old := len(sum)
	sum = append(sum, added...)
	for free := len(sum) - 1; len(added) > 0; free-- {
		if last := added[len(added)-1]; old > 0 && sum[old-1].symbol > last.symbol {
			old--
			sum[free] = sum[old]
		} else {
			sum[free], added = last, added[:len(added)-1]
		}
	}
	return sum
}

// dropEqualRows leaves, in place, the rows of each sorted list that the other lacks.
func dropEqualRows(a, b []profileRow) (onlyA, onlyB []profileRow) {
	onlyA, onlyB = a[:0], b[:0]
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0] == b[0]:
			a, b = a[1:], b[1:]
		case a[0].symbol <= b[0].symbol:
			onlyA, a = append(onlyA, a[0]), a[1:]
		default:
			onlyB, b = append(onlyB, b[0]), b[1:]
		}
	}
	return append(onlyA, a...), append(onlyB, b...)
}
