package trend

import "tracker/measure"

// A FileFailure is a commit at which a file starts to fail, or stops.
// From is empty at the first commit and after a break, where no step is to blame.
type FileFailure struct {
	Event
	File    string         `json:"file"`
	Status  measure.Status `json:"status"` // how it fails, or failed before
	Message string         `json:"message"`
	Fixed   bool           `json:"fixed"`
}

func (a *analyzer) findFileFailures(points []measure.TrackPoint) {
	var before measure.TrackPoint
	for _, p := range points {
		isStep := p.Series == before.Series
		if isStep && p.Failed != before.Failed {
			a.addFileFailures(a.event(before, p), p.Failures, before.Failures, false)
			a.addFileFailures(a.event(before, p), before.Failures, p.Failures, true)
		} else if !isStep {
			e := a.event(p, p)
			e.From, e.FromName = "", ""
			a.addFileFailures(e, p.Failures, before.Failures, false)
		}
		before = p
	}
	a.summary.Failing = before.Failures
}

// addFileFailures adds the failures of files that are not among the others.
func (a *analyzer) addFileFailures(e Event, failures, others []measure.FileFailure, fixed bool) {
	shared := map[string]bool{}
	for _, f := range others {
		shared[f.Path] = true
	}
	for _, f := range failures {
		if !shared[f.Path] {
			a.fileFailures = append(a.fileFailures, &FileFailure{e, f.Path, f.Status, f.Message, fixed})
		}
	}
}
