package speed

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"tracker/measure"
	"tracker/pipeline/toolchain/llvmtest"
	"tracker/store"
	"tracker/store/cache"
)

// BenchmarkDisk gives the database's growth for each commit of a made-up history the size of CTMark. Its profiles and
// its noise are shaped like those of opt -O3. How often a commit changes more than layout is assumed.
func BenchmarkDisk(b *testing.B) {
	for _, history := range []struct {
		name  string
		every int // commits, one changes the optimizer
	}{{"layout-only", math.MaxInt}, {"one-in-20-changes-outputs", 20}} {
		b.Run(history.name, func(b *testing.B) {
			const commits = 64 // one whole chain of deltas
			dir, c := b.TempDir(), newCompiler()
			c.record(b, dir, 0, 1, history.every)
			before := databaseSize(b, dir)
			c.record(b, dir, 1, commits+1, history.every)
			growth := (databaseSize(b, dir) - before) / commits
			b.ReportMetric(growth, "B/commit")
			b.ReportMetric(growth*40_000/1e9, "GB/40k-commits")
			b.ReportMetric(0, "ns/op")
		})
	}
}

func databaseSize(b *testing.B, dir string) float64 {
	info, err := os.Stat(dir + "/" + cache.DatabaseName)
	llvmtest.Must(b, err)
	return float64(info.Size())
}

// A compiler is the state of the made-up history.
type compiler struct {
	*rand.Rand
	files    []measure.Measurement
	profiles [10][]measure.Function // of each benchmark
}

func newCompiler() *compiler {
	const files, functions, statistics = 632, 11_750, 180
	c := &compiler{Rand: rand.New(rand.NewPCG(1, 2))}
	for i := range files {
		m := measure.Measurement{
			Input: measure.Hash(fmt.Sprint(i)), Status: measure.OK, Timeout: time.Minute, OutputHash: new(""),
			OutputSize: new(c.upTo(1e6)), IRBefore: new(c.upTo(1e5)), IRAfter: new(c.upTo(1e5)),
			Opcodes: measure.Opcodes{}, Statistics: map[string]int64{},
		}
		for n := range statistics {
			m.Statistics[fmt.Sprint("pass.Num", n*3+c.IntN(3))] = c.upTo(1e4)
		}
		for name := range strings.FieldsSeq("add alloca and ashr br call fadd fmul getelementptr icmp load lshr mul " +
			"or phi ret sdiv select sext shl store sub switch trunc xor zext") {
			m.Opcodes[name] = c.upTo(1e4)
		}
		c.changeOutput(&m)
		c.files = append(c.files, m)
	}
	for n := range functions {
		symbol := measure.Symbol{Name: fmt.Sprint(strings.Repeat("llvm::", n%36), n), Code: c.Uint64()}
		for i := range c.profiles {
			calls := uint64(c.upTo(1e6))
			f := measure.Function{Symbol: symbol, Calls: calls, Instructions: calls*uint64(c.upTo(300)) + c.Uint64N(calls)}
			c.profiles[i] = append(c.profiles[i], f)
		}
	}
	return c
}

// upTo is uniform in its logarithm.
func (c *compiler) upTo(most float64) int64 { return int64(math.Pow(most, c.Float64())) }

func (c *compiler) changeOutput(m *measure.Measurement) {
	m.OutputHash, m.Statistics = new(measure.Hash(fmt.Sprint(c.Uint64()))), maps.Clone(m.Statistics)
	for n := range 540 {
		if name := fmt.Sprint("pass.Num", n); m.Statistics[name] > 0 && c.IntN(8) == 0 {
			m.Statistics[name] += c.upTo(20)
		}
	}
}

// change gives some functions new code. A change to the optimizer also alters a third of the outputs and calls.
func (c *compiler) change(optimizer bool) {
	const changedFunctions = 40
	for range changedFunctions {
		n, code := c.IntN(len(c.profiles[0])), c.Uint64()
		for _, profile := range c.profiles {
			profile[n].Code = code
		}
	}
	if !optimizer {
		return
	}
	for i := range c.files {
		if c.IntN(3) == 0 {
			c.changeOutput(&c.files[i])
		}
	}
	for _, profile := range c.profiles {
		for n, f := range profile {
			if calls := uint64(c.upTo(300)); c.IntN(3) == 0 {
				profile[n].Calls += calls
				profile[n].Instructions += calls*f.Instructions/f.Calls + uint64(c.upTo(1e3))
			}
		}
	}
}

// withNoise moves the instructions of every ninth function, and the calls of some of those.
func (c *compiler) withNoise(profile []measure.Function) []measure.Function {
	moved := append([]measure.Function(nil), profile...)
	for n := 0; n < len(moved); n += 9 {
		moved[n].Instructions += uint64(c.upTo(1e5))
		if n%4 == 0 {
			moved[n].Calls += uint64(c.upTo(300))
		}
	}
	return moved
}

// record stores what a run stores of each of a range of commits.
func (c *compiler) record(b *testing.B, dir string, first, end, every int) {
	data, err := store.Open(dir)
	llvmtest.Must(b, err)
	defer data.Close()
	series, err := data.SaveSeries(measure.SeriesKey{Pipeline: "O3"}, store.Listing{}, nil)
	llvmtest.Must(b, err)
	for number := first; number < end; number++ {
		c.change(number%every == every-1)
		hash := measure.Hash(fmt.Sprint(number))
		key := measure.Key{Toolchain: hash, Invocation: "opt -passes=default<O3>", Counter: "translate/x86-64-v2/1"}
		for _, m := range c.files {
			m.Instructions, m.Time = new(1e8+c.Int64N(2e9)), new(time.Duration(1e7+c.Int64N(1e9)))
			m.Memory, m.PeakMemory, m.Allocations = new(1e7+c.Int64N(3e7)), new(4e6+c.Int64N(2e7)), new(c.Int64N(1e6))
			llvmtest.Must(b, data.SaveMeasurement(key, "benchmark", "file", m))
		}
		for i, profile := range c.profiles {
			named, input := measure.ProfileKey{Key: key}, c.files[i].Input
			llvmtest.Must(b, data.SaveProfile(named, input, 0, c.withNoise(profile)))
			llvmtest.Must(b, data.SaveProfileSum(named, []string{input}))
		}
		commit := measure.Commit{Hash: hash[:40], Parent: hash[:40], Subject: hash}
		llvmtest.Must(b, data.SaveCommits([]measure.Commit{commit}))
		sums := map[string]measure.Sums{}
		for _, metric := range measure.Metrics[:8] {
			for range c.profiles {
				sums[metric.Name] = append(sums[metric.Name], c.Int64N(1e11))
			}
		}
		point := measure.PointKey{SeriesID: series, Commit: int64(number + 1)}
		llvmtest.Must(b, data.SavePoint(point, key, "", make([]byte, 180), sums))
	}
}
