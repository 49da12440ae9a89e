package main

import (
	"encoding/json"
	"math"
	"path/filepath"
	"testing"

	"github.com/jmoiron/sqlx"

	"tracker/measure"
	"tracker/pipeline/toolchain/llvmtest"
	"tracker/store/cache"
)

func TestTheViewsOfAReleasedFolderAgreeWithItsHistory(t *testing.T) {
	u := newReleasedUser(t)
	var history struct {
		Commits []struct {
			Commit    string
			Pipelines []struct{ Geomean *float64 }
		}
	}
	stdout, _ := u.expect(0, "history", "--pipeline=dse", "--format=json")
	llvmtest.Must(t, json.Unmarshal([]byte(stdout), &history))
	db := sqlx.MustConnect("sqlite3", "file:"+filepath.Join(u.data(), cache.DatabaseName)+"?mode=ro")
	defer db.Close()
	compared := 0
	for _, commit := range history.Commits {
		var sums []float64
		const query = `SELECT instructions FROM benchmark_counts WHERE commit_hash = ? AND pipeline = 'dse'`
		llvmtest.Must(t, db.Select(&sums, query, commit.Commit))
		if len(sums) == 0 {
			continue
		}
		compared++
		if got, want := measure.Geomean(sums), *commit.Pipelines[0].Geomean; math.Abs(got-want) > 1 {
			t.Errorf("at %s the view gives %.0f, and the history %.0f", commit.Commit, got, want)
		}
	}
	if compared != 6 {
		t.Errorf("the view has %d of the 6 commits that were built", compared)
	}
}
