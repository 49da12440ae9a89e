package history

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"tracker/measure"
	"tracker/pipeline"
	"tracker/store"
)

// Which external files a tool reads depends on the commit, so they cannot name a series. What they hold does
// not, and an edit must not be blamed on a commit. So a point joins a series whose files are all as they were.

func (r Recorder) seriesKey(ctx context.Context, m Measured) (measure.SeriesKey, error) {
	needs := pipeline.Needs(m.Plan.Pipeline)
	needs.Target = m.Target
	recipe, err := r.Toolchains.Recipe(ctx, m.Source, m.Plan.Tools, needs)
	key := measure.SeriesKey{
		Pipeline: m.Pipeline.Name, Counter: m.Key.Counter, Invocation: m.Key.Invocation,
		Recipe: recipe, Listing: measure.Listing(m.Inputs),
	}
	if err != nil || m.Key == m.Key.WithoutFiles() && !m.Plan.SeesMachine() {
		return key, err
	}
	return r.currentSeries(key, m.Files)
}

// currentSeries returns the newest series that differs from own only in which files were read, or else own.
// hashes are those of the files that the new point has read.
func (r Recorder) currentSeries(own measure.SeriesKey,
	hashes map[store.ExternalFile]string) (measure.SeriesKey, error) {
	points, err := r.Data.Points(measure.Instructions.Name)
	if err != nil {
		return own, err
	}
	bySeries := map[int64][]measure.Point{}
	for _, p := range points {
		bySeries[p.SeriesID] = append(bySeries[p.SeriesID], p)
	}
	withoutFiles := func(key measure.SeriesKey) measure.SeriesKey {
		key.Invocation = measure.Key{Invocation: key.Invocation}.WithoutFiles().Invocation
		return key
	}
	for _, id := range slices.Backward(slices.Sorted(maps.Keys(bySeries))) {
		series, err := r.Data.Series(id)
		if err != nil {
			return own, err
		}
		if withoutFiles(series.SeriesKey) != withoutFiles(own) {
			continue
		}
		if current, err := r.readSameFiles(bySeries[id], hashes); current || err != nil {
			return series.SeriesKey, err
		}
	}
	return own, nil
}

// readSameFiles reports whether every file that some points have read still holds what it did then.
func (r Recorder) readSameFiles(points []measure.Point, hashes map[store.ExternalFile]string) (bool, error) {
	checked := map[string]bool{} // by invocation, which most commits share
	for _, p := range points {
		records, err := r.Data.PointRecords(p.Commit)
		if err != nil {
			return false, err
		}
		for _, record := range records {
			if record.SeriesID != p.SeriesID || checked[record.Invocation] {
				continue
			}
			checked[record.Invocation] = true
			if now, err := r.keyNow(record.Key.WithoutFiles(), hashes); now != record.Key || err != nil {
				return false, err
			}
		}
	}
	return true, nil
}

func (r Recorder) keyNow(base measure.Key, hashes map[store.ExternalFile]string) (measure.Key, error) {
	files, err := r.Data.ExternalFiles(base)
	var contents []string
	for _, file := range files {
		hash := hashes[file]
		if hash == "" {
			hash, _ = r.Data.HashExternal(file) // what can no longer be hashed has changed
		}
		contents = append(contents, file.Path, cmp.Or(hash, "unreadable"))
	}
	return base.WithFiles(contents), err
}
