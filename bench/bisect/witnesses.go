package bisect

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"tracker/analysis/compare"
	"tracker/measure"
)

// mostWitnesses is odd, so that a vote has a majority.
const mostWitnesses = 5

// Witnesses are the few files that show a regression.
type witnesses struct {
	sought compare.Finding
	files  []compare.File
	before map[string]measure.Measurement // of the good end, by input
}

func newWitnesses(c *compare.Comparison, good *measure.Side) (w witnesses, err error) {
	if w.sought, err = worst(c); err != nil {
		return w, err
	}
	i := slices.IndexFunc(c.Pipelines, func(p compare.Pipeline) bool { return p.Name == w.sought.Pipeline })
	p := c.Pipelines[i]
	w.before = good.Set(p.Name).ByInput
	if w.sought.File != "" {
		var files []compare.File
		for _, b := range p.Benchmarks {
			files = append(files, b.Files...)
		}
		w.files = []compare.File{files[slices.IndexFunc(files, func(f compare.File) bool { return f.Path() == w.sought.File })]}
		return w, nil
	}
	var slower []contributor
	for _, b := range p.Benchmarks {
		for _, f := range b.Files {
			if (w.sought.Benchmark == "" || w.sought.Benchmark == b.Name) && f.Percent != nil && *f.Percent > 0 && b.Percent != nil {
				slower = append(slower, contributor{f, float64(*f.To-*f.From) / float64(*b.From)})
			}
		}
	}
	w.files = represent(slower)
	return w, nil
}

// worst returns the regression to look for: a finding, or failing that a real change below the limits.
func worst(c *compare.Comparison) (compare.Finding, error) {
	if len(c.Findings) > 0 && c.Findings[0].Worse {
		return c.Findings[0], nil
	}
	for _, p := range c.Pipelines {
		if p.Significant && *p.GeomeanPercent > 0 {
			return compare.Finding{Subject: compare.OfGeomean, Worse: true, Pipeline: p.Name, Percent: p.GeomeanPercent, Noise: p.GeomeanNoise}, nil
		}
	}
	return compare.Finding{}, fmt.Errorf("there is no regression from %s to %s to look for: the verdict is %s; tracker compare shows the figures", c.From.Name, c.To.Name, c.Verdict)
}

// A contributor is a file with its part in a regression.
type contributor struct {
	compare.File
	part float64
}

// represent picks files that stand for a whole regression. Those that moved most
// would not: a commit that is no part of the trouble may move a few files far.
// So it orders the files by their change, cuts them into groups that contribute
// alike, and takes from each the file that shows most for what it costs.
func represent(files []contributor) (chosen []compare.File) {
	if significant := slices.DeleteFunc(slices.Clone(files), func(f contributor) bool { return !f.Significant }); 2*sum(significant) > sum(files) {
		files = significant
	}
	slices.SortStableFunc(files, func(a, b contributor) int { return cmp.Compare(*a.Percent, *b.Percent) })
	groups := make([][]contributor, mostWitnesses)
	total, before := sum(files), 0.0
	for _, f := range files {
		group := min(int(mostWitnesses*(before+f.part/2)/total), mostWitnesses-1)
		groups[group], before = append(groups[group], f), before+f.part
	}
	shows := func(f contributor) float64 { return *f.Percent / math.Sqrt(float64(*f.From)) }
	for _, group := range groups {
		if len(group) > 0 {
			chosen = append(chosen, slices.MaxFunc(group, func(a, b contributor) int { return cmp.Compare(shows(a), shows(b)) }).File)
		}
	}
	return chosen
}

func sum(files []contributor) (parts float64) {
	for _, f := range files {
		parts += f.part
	}
	return parts
}

func (w witnesses) paths() (paths []string) {
	for _, f := range w.files {
		paths = append(paths, f.Path())
	}
	return paths
}

// judge calls a commit bad if its median witness has gone over half of the way.
func (w witnesses) judge(side *measure.Side, stat measure.Metric) Probe {
	step := Probe{Commit: side.Commit, Name: side.Name, Subject: side.Subject, State: Skipped}
	if side.Problem != nil {
		step.Reason = side.Problem.Error()
		return step
	}
	var ways []float64
	for _, in := range side.Sets[0].Inputs {
		m, f := side.Sets[0].ByInput[in.Hash], w.files[slices.Index(w.paths(), in.Path())]
		switch failure := w.sought.Subject == compare.OfFailure; {
		case w.sought.Subject == compare.OfOutput && m.Status == measure.OK && m.Unchecked == "":
			step.State = Good
			if measure.LostDefinitions(w.before[in.Hash], m) {
				step.State = Bad
			}
		case w.sought.Subject == compare.OfOutput && m.Status == measure.OK:
			step.Reason = fmt.Sprintf("the output of %s is unchecked: %s", in.Path(), m.Unchecked)
			return step
		case failure && m.Status == f.FromStatus:
			step.State = Good
		case failure && failsAsSought(m, f):
			step.State = Bad
		case m.Status != measure.OK || failure:
			step.Reason = fmt.Sprintf("%s: %s: %s", in.Path(), m.Status, m.Message)
			return step
		default:
			ways = append(ways, float64(*stat.Of(m)-*f.From)/float64(*f.To-*f.From))
		}
	}
	if slices.Sort(ways); len(ways) > 0 {
		step.State, step.Present = Good, new(50*(ways[len(ways)/2]+ways[(len(ways)-1)/2]))
		if *step.Present > 50 {
			step.State = Bad
		}
	}
	return step
}

var (
	complaint = regexp.MustCompile(`(LLVM ERROR|Assertion |UNREACHABLE|error:).*`)
	number    = regexp.MustCompile(`\d+`)
)

func failsAsSought(m measure.Measurement, f compare.File) bool {
	return m.Status == f.ToStatus && !m.Transient && (m.Status == measure.Timeout || sameFailure(m.Message, f.ToMessage))
}

// sameFailure compares LLVM's complaints and how the tools ended, but for numbers, which move between commits.
func sameFailure(a, b string) bool {
	signature := func(message string) string {
		ending := message[strings.LastIndexByte(message, '\n')+1:]
		return number.ReplaceAllString(complaint.FindString(message)+"\n"+ending, "")
	}
	return signature(a) == signature(b)
}
