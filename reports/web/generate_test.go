package web

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/jmoiron/sqlx"

	"tracker/measure"
	"tracker/pipeline/toolchain"
	"tracker/pipeline/toolchain/llvmtest"
	"tracker/store"
)

// A story is a made-up history on main. Besides noise, it has a drift in its
// first half, a failed build at eight tenths and a slower commit at nine.
type story struct {
	commits, pipelines, benchmarks, files, passes, functions int
}

const markup = `</script><img src=x onerror=alert(1)> "&`

func (s story) broken() int { return s.commits * 8 / 10 }
func (s story) slow() int   { return s.commits * 9 / 10 }

func hashOf(commit int) string { return measure.Hash(fmt.Sprint(commit))[:40] }

func keyOf(commit, pipeline int) measure.Key {
	return measure.Key{Toolchain: measure.Hash(hashOf(commit)), Invocation: fmt.Sprint("opt -O", pipeline), Counter: "translate/test"}
}

func must[Value any](value Value, err error) Value {
	if err != nil {
		panic(err)
	}
	return value
}

func (s story) inputs() (inputs []measure.Input) {
	for i := range s.files {
		inputs = append(inputs, measure.Input{Benchmark: fmt.Sprint("program", i*s.benchmarks/s.files), Name: fmt.Sprintf("file%d.c", i), Hash: measure.Hash(fmt.Sprint("file", i))})
	}
	inputs[0].Name = markup
	return inputs
}

// level is what a commit costs, without noise. A long history also has a change point every 150 commits.
func (s story) level(commit int) float64 {
	level := 1 + 0.004*min(1, max(0, float64(commit-s.commits/5)/float64(s.commits*3/10)))
	for i := 1; i <= commit/150; i++ {
		level *= 1 + 0.003*math.Sin(float64(i*i))
	}
	if commit >= s.slow() {
		level *= 1.005
	}
	return level
}

// generate fills a data folder. The rows of files and passes go in by bulk SQL.
func (s story) generate(t testing.TB, dir string) {
	data := must(store.Open(dir))
	defer data.Close()
	var commits []measure.Commit
	for i := range s.commits {
		commits = append(commits, measure.Commit{Hash: hashOf(i), Parent: hashOf(i - 1), Date: 1700000000 + 900*int64(i), Author: "test", Subject: fmt.Sprintf("[Area] Change number %d, with a subject of the usual length", i)})
	}
	commits[s.slow()].Subject, commits[s.slow()].Tag = markup, "slow"
	llvmtest.Must(t, data.SaveCommits(commits))
	llvmtest.Must(t, data.SaveBranches([]store.Branch{{Name: "main", Tip: hashOf(s.commits - 1)}}))

	db := sqlx.MustConnect("sqlite3", data.Path("tracker.db")+"?_synchronous=OFF&_cache_size=-100000")
	defer db.Close()
	db.SetMaxOpenConns(1)
	db.MustExec(`CREATE TEMP TABLE files (input INTEGER PRIMARY KEY, benchmark, weight) WITHOUT ROWID`)
	inputs, weights, opcodes := s.inputs(), make([]int64, s.benchmarks), measure.Opcodes{}
	for i := range 22 {
		opcodes[fmt.Sprint("opcode", i)] = int64(10 * i)
	}
	for i, in := range inputs {
		benchmark, weight := i*s.benchmarks/s.files, int64(1+i*7%13)
		weights[benchmark] += weight
		db.MustExec(`INSERT INTO files VALUES (?, ?, ?); INSERT INTO inputs VALUES (?, ?); INSERT INTO opcodes VALUES (?, ?)`, i, benchmark, weight, i, in.Hash, in.Hash, opcodes)
		db.MustExec(`INSERT INTO summaries (id, message, limit_ns, alone, method, substitute, output_size, output_hash, normalizer, unchecked, ir_before, ir_after, problem)
			VALUES (?, '', 60e9, 0, 1, '', ?, ?, 1, '', 900, 800, '')`, i, 5000*weight, in.Hash)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for p := range s.pipelines {
		name := fmt.Sprint("O", p)
		definition := fmt.Sprintf(`{"Pipeline": {"Name": %q, "Tool": %q}, "Counter": "translate"}`, name, toolchain.Opt)
		configuration := must(data.SaveSeries(measure.SeriesKey{Pipeline: name, Counter: "translate/test", Invocation: keyOf(0, p).Invocation, Listing: "all"},
			store.Listing{Corpus: "generated", Content: must(json.Marshal(struct{ Inputs []measure.Input }{inputs}))}, []byte(definition)))
		llvmtest.Must(t, data.SaveFailedCommit(measure.FailedCommit{Commit: int64(s.broken() + 1), Pipeline: name, Reason: "the build failed", Log: "error: " + markup}))
		for i := range s.commits {
			if i == s.broken() {
				continue
			}
			layout, units, sums := 0.00014*random.NormFloat64(), []int64{}, map[string]measure.Sums{}
			for b, weight := range weights {
				units = append(units, int64(1e7*float64(p+1)*s.level(i)*(1+layout+0.0001*random.NormFloat64())))
				sums["instructions"], sums["size-file"] = append(sums["instructions"], units[b]*weight), append(sums["size-file"], 5000*weight)
			}
			setup := keyOf(i, p)
			must(0, data.SavePoint(measure.PointKey{SeriesID: configuration, Commit: int64(i + 1)}, setup, "", []byte(`{"Fingerprint": "`+setup.Toolchain+`", "Version": "LLVM version 22.1.0"}`), sums))
			db.MustExec(`INSERT INTO counts (setup, input, summary, status, wall_ns, instructions)
				SELECT (SELECT max(id) FROM setups), input, input, 'ok', 1e8, weight * (? ->> benchmark) FROM files`, string(must(json.Marshal(units))))
		}
		for pass := range s.passes {
			db.MustExec(`INSERT INTO passes VALUES (NULL, ?1, 'Pass' || ?2)`, configuration, pass)
			db.MustExec(`INSERT INTO pass_sums SELECT (SELECT max(id) FROM passes), commit_id, 1e8 + commit_id * 7919 % 20000 + iif(?2 = 1 AND commit_id > ?3, 2e7, 0)
				FROM points WHERE configuration = ?1`, configuration, pass, s.slow())
		}
		for _, commit := range []int{s.slow() - 1, s.slow()} {
			s.explain(t, data, commit, p)
		}
	}
	db.MustExec(`UPDATE points SET traced = ?`, measure.PassesOnly)
}

// explain gives a commit what a run leaves: a profile of each file and benchmark, and traces of some files.
func (s story) explain(t testing.TB, data *store.Store, commit, p int) {
	setup, extra, byBenchmark := keyOf(commit, p), int64(commit-s.slow()+1), map[string][]string{}
	for i, in := range s.inputs() {
		byBenchmark[in.Benchmark] = append(byBenchmark[in.Benchmark], in.Hash)
		var functions []measure.Function
		for f := range s.functions {
			// Half of the functions run on every file, and the others on some.
			if f%2 == 0 || f%16 == i%8*2+1 {
				symbol := measure.Symbol{Name: fmt.Sprint("llvm::", strings.Repeat("Name", f%24), "::run", f), Code: uint64(f + 1)}
				functions = append(functions, measure.Function{Symbol: symbol, Instructions: uint64(5000 + (f*31+commit)%17), Calls: 10})
			}
		}
		functions[0].Instructions, functions[0].Calls = uint64(5000+400_000*extra), uint64(10+extra)
		llvmtest.Must(t, data.SaveProfile(measure.ProfileKey{Key: setup}, in.Hash, 0, functions))
		if i%25 == 0 {
			passes := slices.Repeat([]measure.PassCost{{Instructions: 300_000, Runs: 10}}, s.passes)
			for n := range passes {
				passes[n].Name = fmt.Sprint("Pass", n)
			}
			passes[1].Instructions += 400_000 * extra
			llvmtest.Must(t, data.SavePassCosts(setup, in.Hash, store.PassCosts{Result: passes}))
		}
	}
	for _, inputs := range byBenchmark {
		llvmtest.Must(t, data.SaveProfileSum(measure.ProfileKey{Key: setup}, inputs))
	}
}
