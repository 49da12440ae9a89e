package store

import (
	"database/sql"
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"tracker/measure"
	"tracker/pipeline/toolchain/llvmtest"
)

// threeCommits has a rise at the second commit, and a crash of one file at the third.
func threeCommits(t *testing.T) *Store {
	s := open(t, t.TempDir())
	inputs := []measure.Input{
		{Benchmark: "json", Name: "read.c", Hash: "a"},
		{Benchmark: "json", Name: "write.c", Hash: "b"},
		{Benchmark: "regex", Name: "copy of read.c", Hash: "a"},
	}
	content, err := json.Marshal(struct{ Inputs []measure.Input }{inputs})
	llvmtest.Must(t, err)
	series, err := s.SaveSeries(measure.SeriesKey{Pipeline: "O3"}, Listing{Corpus: "tiny", Content: content}, nil)
	llvmtest.Must(t, err)
	parent := ""
	for i, hash := range []string{"1e5b", "2f6c", "3a7d"} {
		scale, key := int64(i+1), measure.Key{Toolchain: hash}
		llvmtest.Must(t, s.SaveCommits([]measure.Commit{{Hash: hash, Parent: parent, Subject: "Commit " + hash,
			Date: time.Date(2026, 1, i+1, 12, 0, 0, 0, time.UTC).Unix()}}))
		a := measure.Measurement{Input: "a", Status: measure.OK, Instructions: new(100 * scale), PeakMemory: new(7 * scale),
			Allocations: new(scale), OutputSize: new(int64(40)), Statistics: map[string]int64{"dse.NumFastStores": scale}}
		b := measure.Measurement{Input: "b", Status: measure.OK, Instructions: new(int64(50)), PeakMemory: new(int64(9))}
		var failed measure.Positions
		if hash == "3a7d" {
			b, failed = measure.Measurement{Input: "b", Status: measure.Crash}, failed.With(1)
		}
		llvmtest.Must(t, s.SaveMeasurement(key, "json", "read.c", a))
		llvmtest.Must(t, s.SaveMeasurement(key, "json", "write.c", b))
		point := measure.PointKey{SeriesID: series, Commit: scale}
		llvmtest.Must(t, s.SavePoint(point, key, failed, nil, nil))
		llvmtest.Must(t, s.SavePassSums(point, measure.PassesOnly, map[string]int64{"DSEPass": 10 * scale, "GVNPass": 5}))
		parent = hash
	}
	return s
}

// queryLines gives each row as the sqlite3 shell prints it.
func queryLines(t *testing.T, s *Store, query string) (lines []string) {
	t.Helper()
	rows, err := s.db.Query(query)
	llvmtest.Must(t, err)
	defer rows.Close()
	columns, err := rows.Columns()
	llvmtest.Must(t, err)
	for rows.Next() {
		values, targets, cells := make([]sql.NullString, len(columns)), []any{}, []string{}
		for i := range values {
			targets = append(targets, &values[i])
		}
		llvmtest.Must(t, rows.Scan(targets...))
		for _, value := range values {
			cells = append(cells, value.String)
		}
		lines = append(lines, strings.Join(cells, "|"))
	}
	llvmtest.Must(t, rows.Err())
	return lines
}

func databasePage(t *testing.T) string {
	page, err := os.ReadFile("../docs/database.md")
	llvmtest.Must(t, err)
	return string(page)
}

func TestTheManualsQueriesGiveTheirAnswers(t *testing.T) {
	const first, second, third = "2026-01-01 12:00:00|1|", "2026-01-02 12:00:00|1|", "2026-01-03 12:00:00|1|"
	answers := [][]string{
		{"Commit 2f6c|json|read.c|100", "Commit 2f6c|json|write.c|0", "Commit 2f6c|regex|copy of read.c|100"},
		{first + "150|9", second + "250|14", third + "|"},
		{first + "10", second + "20", third},
		{first + "copy of read.c|1", first + "read.c|1", second + "copy of read.c|2", second + "read.c|2",
			third + "copy of read.c|3", third + "read.c|3"},
	}
	s, queries := threeCommits(t), regexp.MustCompile("(?s)```sql\n(.*?)\n```").FindAllStringSubmatch(databasePage(t), -1)
	if len(queries) != len(answers) {
		t.Fatalf("the manual has %d queries, and this test %d answers", len(queries), len(answers))
	}
	for i, query := range queries {
		if got := slices.Sorted(slices.Values(queryLines(t, s, query[1]))); !slices.Equal(got, answers[i]) {
			t.Errorf("%s\n got %q\nwant %q", query[1], got, answers[i])
		}
	}
}

func TestTheViewsHaveTheDocumentedColumns(t *testing.T) {
	s, page, quoted := open(t, t.TempDir()), databasePage(t), regexp.MustCompile("`(\\w+)`")
	names := func(text string) (found []string) {
		for _, match := range quoted.FindAllStringSubmatch(text, -1) {
			found = append(found, match[1])
		}
		return found
	}
	common := names(regexp.MustCompile(`Every view also has [^.]*`).FindString(page))
	views := regexp.MustCompile("(?m)^\\| `(\\w+)` \\|.*\\|(.*)\\|$").FindAllStringSubmatch(page, -1)
	if len(views) != 4 {
		t.Fatalf("the manual has %d views", len(views))
	}
	for _, view := range views {
		got := queryLines(t, s, "SELECT name FROM pragma_table_info('"+view[1]+"')")
		if want := slices.Concat(common, names(view[2])); !slices.Equal(got, want) {
			t.Errorf("%s has %q, and the manual says %q", view[1], got, want)
		}
	}
}

func TestAViewGivesNoNumberForWhatIsMissing(t *testing.T) {
	s := threeCommits(t)
	for query, want := range map[string]string{
		`SELECT status, instructions, peak_memory FROM file_counts WHERE commit_hash = '3a7d' AND file = 'write.c'`: "crash||",
		`SELECT files, failed_files, instructions, allocations FROM benchmark_counts WHERE commit_hash = '3a7d'
			ORDER BY benchmark`: "2|1||, 1|0|300|3",
		`SELECT parent_hash IS NULL, tag IS NULL, corpus, allocations FROM benchmark_counts WHERE commit_hash = '1e5b'
			ORDER BY benchmark`: "1|1|tiny|, 1|1|tiny|1",
	} {
		if got := strings.Join(queryLines(t, s, query), ", "); got != want {
			t.Errorf("%s\n got %q\nwant %q", query, got, want)
		}
	}
}
