package store

import (
	"encoding/json"
	"strconv"
	"strings"

	"tracker/measure"
)

// Line returns up to limit such commits, from tip backwards. A negative limit is none.
func (s *Store) Line(tip string, limit int) (commits []measure.LineCommit, err error) {
	err = s.db.Select(&commits, `WITH RECURSIVE line AS (
			SELECT *, 0 AS depth FROM commits WHERE hash = ?
			UNION ALL SELECT commits.*, depth + 1 FROM line JOIN commits ON commits.hash = line.parent)
		SELECT * FROM line WHERE EXISTS (SELECT 1 FROM points WHERE commit_id = line.id)
			OR EXISTS (SELECT 1 FROM failed_commits WHERE commit_id = line.id) LIMIT ?`, tip, limit)
	return commits, err
}

// LatestCommit returns the commit with the latest date, or nil.
func (s *Store) LatestCommit() (*measure.Commit, error) {
	return findRow[measure.Commit](s, `SELECT * FROM commits ORDER BY date_s DESC, id DESC LIMIT 1`)
}

// FailedCommits returns them all.
func (s *Store) FailedCommits() (failed []measure.FailedCommit, err error) {
	err = s.db.Select(&failed, `SELECT * FROM failed_commits`)
	return failed, err
}

// A StoredSeries comes with its listing.
type StoredSeries struct {
	ID int64 `db:"id"`
	measure.SeriesKey
	Definition []byte `db:"definition"`
	Corpus     string `db:"corpus"`
	Content    []byte `db:"content"` // of the listing
}

// Series returns the one with this number.
func (s *Store) Series(id int64) (c StoredSeries, err error) {
	err = s.db.Get(&c, `SELECT configurations.*, corpus, content FROM configurations JOIN listings ON hash = listing WHERE id = ?`, id)
	return c, err
}

// Points returns all that have sums of a stat.
func (s *Store) Points(stat string) (points []measure.Point, err error) {
	rows, err := s.db.Query(`SELECT configuration, commit_id, setup, failed, traced, sums
		FROM benchmark_sums CROSS JOIN points USING (configuration, commit_id) WHERE stat = ?`, stat)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for p := new(measure.Point); rows.Next(); points = append(points, *p) {
		if err := rows.Scan(&p.SeriesID, &p.Commit, &p.KeyID, (*string)(&p.Failed), (*int)(&p.PassDetail), &p.Sums); err != nil {
			return nil, err
		}
	}
	return points, rows.Err()
}

// HasSums reports whether some point has sums of a stat.
func (s *Store) HasSums(stat string) (has bool, err error) {
	err = s.db.Get(&has, `SELECT EXISTS (SELECT 1 FROM benchmark_sums WHERE stat = ?)`, stat)
	return has, err
}

// A PointRecord says how a commit was measured in one configuration.
type PointRecord struct {
	SeriesID int64 `db:"configuration"`
	measure.Key
	Description []byte `db:"description"` // of the toolchain
}

// PointRecords returns those of a commit, first for the configurations with the most points.
func (s *Store) PointRecords(commit int64) (setups []PointRecord, err error) {
	err = s.db.Select(&setups, `SELECT configuration, setups.toolchain, invocation, counter, own.toolchain AS description
		FROM points own JOIN setups ON setups.id = setup WHERE commit_id = ?
		ORDER BY (SELECT count(*) FROM benchmark_sums WHERE stat = 'instructions' AND configuration = own.configuration) DESC, configuration DESC`, commit)
	return setups, err
}

// SomeMeasurements is Measurements for some inputs, without statistics and opcodes.
func (s *Store) SomeMeasurements(setup int64, inputs []string) (map[string]measure.Measurement, error) {
	list, err := json.Marshal(inputs)
	if err != nil {
		return nil, err
	}
	var rows []measure.Measurement
	err = s.db.Select(&rows, `SELECT `+measurementColumns+` FROM measurements WHERE setup = ? AND input IN (SELECT value FROM json_each(?))`, setup, string(list))
	byInput := make(map[string]measure.Measurement, len(rows))
	for _, m := range rows {
		byInput[m.Input] = m
	}
	return byInput, err
}

// A LayoutCountPair is a trial beside the count that it repeated.
type LayoutCountPair struct {
	LayoutCount
	Usual int64 `db:"usual"`
}

// LayoutCountPairs returns the trials that succeeded, of one point of a configuration, by layout.
func (s *Store) LayoutCountPairs(configuration int64) (counts []LayoutCountPair, err error) {
	err = s.db.Select(&counts, `SELECT input, layout, trials.instructions, measurements.instructions AS usual FROM trials JOIN measurements USING (setup, input)
		WHERE setup = (SELECT setup FROM points WHERE configuration = ? AND setup IN (SELECT setup FROM trials) LIMIT 1)
		AND trials.instructions IS NOT NULL AND usual IS NOT NULL ORDER BY layout`, configuration)
	return counts, err
}

// PassSums returns the instructions of each pass at a point.
func (s *Store) PassSums(key measure.PointKey) (map[string]int64, error) {
	var rows []struct {
		Name         string `db:"name"`
		Instructions int64  `db:"instructions"`
	}
	err := s.db.Select(&rows, `SELECT name, instructions FROM passes CROSS JOIN pass_sums ON pass = id AND commit_id = ? WHERE configuration = ?`, key.Commit, key.SeriesID)
	sums := make(map[string]int64, len(rows))
	for _, row := range rows {
		sums[row.Name] = row.Instructions
	}
	return sums, err
}

// PassSeries returns the instructions of a pass in a configuration, by commit.
func (s *Store) PassSeries(configuration int64, pass string) (map[int64]int64, error) {
	// One string crosses from SQLite many times faster than a row for each commit.
	var pairs string
	err := s.db.Get(&pairs, `SELECT coalesce(group_concat(commit_id || ' ' || instructions, ' '), '') FROM pass_sums
		WHERE pass = (SELECT id FROM passes WHERE configuration = ? AND name = ?)`, configuration, pass)
	words := strings.Fields(pairs)
	series := make(map[int64]int64, len(words)/2)
	for i := 0; i < len(words) && err == nil; i += 2 {
		var commit int64
		if commit, err = strconv.ParseInt(words[i], 10, 64); err == nil {
			series[commit], err = strconv.ParseInt(words[i+1], 10, 64)
		}
	}
	return series, err
}
