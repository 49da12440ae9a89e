package measure

import (
	"encoding/binary"
	"errors"
	"math"
)

// Sums hold one stat of each benchmark of a listing, over its inputs that did not fail.
type Sums []int64

// NoSum stands for a benchmark that has no such input.
const NoSum = -1

func (sums Sums) Encode() (encoded []byte) {
	for _, sum := range sums {
		encoded = binary.AppendUvarint(encoded, uint64(sum-NoSum))
	}
	return encoded
}

// Scan implements sql.Scanner.
func (sums *Sums) Scan(column any) error {
	encoded, _ := column.([]byte)
	*sums = make(Sums, 0, len(encoded)/4)
	for len(encoded) > 0 {
		number, size := binary.Uvarint(encoded)
		if size <= 0 {
			return errors.New("the stored sums of a commit are damaged")
		}
		*sums, encoded = append(*sums, int64(number)+NoSum), encoded[size:]
	}
	return nil
}

// Geomean is over the benchmarks whose sums are above zero, or nil if there are none.
func (sums Sums) Geomean() *int64 {
	var positive []float64
	for _, sum := range sums {
		if sum > 0 {
			positive = append(positive, float64(sum))
		}
	}
	if positive == nil {
		return nil
	}
	return new(int64(math.Round(Geomean(positive))))
}

// LogRatios gives the logarithm of each benchmark's ratio and, last, of the
// geomean's. That of a benchmark which is not above zero on both sides is NaN.
func LogRatios(benchmarks int, from, to Sums) []float64 {
	steps := make([]float64, benchmarks, benchmarks+1)
	var sum, count float64
	for i := range steps {
		if steps[i] = math.NaN(); from != nil && from[i] > 0 && to[i] > 0 {
			steps[i] = math.Log(float64(to[i]) / float64(from[i]))
			sum, count = sum+steps[i], count+1
		}
	}
	return append(steps, sum/count)
}
