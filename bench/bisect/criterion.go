package bisect

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"tracker/analysis/compare"
	"tracker/bench/effects"
	"tracker/measure"
	"tracker/store"
)

// maxFiles is odd, so that a vote has a majority.
const maxFiles = 5

// A criterion tells good commits from bad, by the few files that show a regression.
type criterion struct {
	sought compare.Finding
	files  []compare.File
	good   *measure.ResultSet // of the good end
}

func newCriterion(comparison *compare.Comparison, good *measure.Side) (c criterion, err error) {
	if c.sought, err = worst(comparison); err != nil {
		return c, err
	}
	c.good = good.Set(c.sought.Pipeline)
	i := slices.IndexFunc(comparison.Pipelines, func(p compare.Pipeline) bool { return p.Name == c.sought.Pipeline })
	var slower []contributor
	for _, b := range comparison.Pipelines[i].Benchmarks {
		if c.sought.OfMemory() {
			b = inPeakMemory(b, c.sought)
		}
		included := b.Percent != nil && (c.sought.Benchmark == "" || c.sought.Benchmark == b.Name)
		for _, f := range b.Files {
			if f.Path() == c.sought.File {
				c.files = []compare.File{f}
				return c, nil
			}
			if included && f.Percent != nil && *f.Judged().Percent > 0 {
				slower = append(slower, contributor{f, *f.Judged().Percent * float64(*f.From) / float64(*b.From)})
			}
		}
	}
	c.files = stratifiedSample(slower)
	return c, nil
}

// inPeakMemory returns a benchmark with the figures of its peak memory. Of its files it keeps the one that is sought,
// or else the one that sets its new peak.
func inPeakMemory(b compare.Benchmark, sought compare.Finding) compare.Benchmark {
	files := b.Files
	b.Change, b.Files = b.PeakMemory, nil
	for _, f := range files {
		f.Change = f.PeakMemory
		setsPeak := f.Percent != nil && b.Percent != nil && *f.To == *b.To
		if f.Path() == sought.File || sought.File == "" && setsPeak {
			b.Files = []compare.File{f}
		}
	}
	return b
}

// worst returns the regression to look for: a finding, or failing that a real change below the limits.
func worst(c *compare.Comparison) (compare.Finding, error) {
	if len(c.Findings) > 0 && c.Findings[0].Worse {
		return c.Findings[0], nil
	}
	for _, p := range c.Pipelines {
		if p.Significant && *p.Geomean().Judged().Percent > 0 {
			return compare.Finding{
				Subject: compare.OfGeomean, Metric: c.Metric, Worse: true, Pipeline: p.Name,
				Percent: p.GeomeanPercent, Noise: p.GeomeanNoise, Net: p.GeomeanNet,
			}, nil
		}
	}
	return compare.Finding{}, fmt.Errorf("there is no regression from %s to %s to look for: "+
		"the verdict is %s; tracker compare shows the figures", c.From.Name, c.To.Name, c.Verdict)
}

// A contributor is a file with its share of a regression.
type contributor struct {
	compare.File
	share float64
}

// stratifiedSample picks files that represent a whole regression. Those that moved most
// would not: an unrelated commit may move a few files far. It orders the files by their
// change, splits them into strata with equal shares of the regression, and takes from
// each stratum the file with the largest change for its cost.
func stratifiedSample(files []contributor) (chosen []compare.File) {
	significant := slices.DeleteFunc(slices.Clone(files), func(f contributor) bool { return !f.Significant })
	if 2*sum(significant) > sum(files) {
		files = significant
	}
	slices.SortStableFunc(files, func(a, b contributor) int {
		return cmp.Compare(*a.Judged().Percent, *b.Judged().Percent)
	})
	var strata [maxFiles][]contributor
	total, before := sum(files), 0.0
	for _, f := range files {
		i := min(int(maxFiles*(before+f.share/2)/total), maxFiles-1)
		strata[i] = append(strata[i], f)
		before += f.share
	}
	score := func(f contributor) float64 { return *f.Judged().Percent / math.Sqrt(float64(*f.From)) }
	byScore := func(a, b contributor) int { return cmp.Compare(score(a), score(b)) }
	for _, stratum := range strata {
		if len(stratum) > 0 {
			chosen = append(chosen, slices.MaxFunc(stratum, byScore).File)
		}
	}
	return chosen
}

func sum(files []contributor) (shares float64) {
	for _, f := range files {
		shares += f.share
	}
	return shares
}

func (c criterion) paths() (paths []string) {
	for _, f := range c.files {
		paths = append(paths, f.Path())
	}
	return paths
}

// judge calls a commit bad if its median file has more than half of the regression.
// The files are those of the side's comparison with the good end.
func (c criterion) judge(side *measure.Side, files map[string]compare.File) Probe {
	probe := Probe{Commit: side.Commit, Name: side.Name, Subject: side.Subject, State: Skipped}
	if side.Problem != nil {
		probe.Reason = side.Problem.Error()
		return probe
	}
	failure := c.sought.Subject == compare.OfFailure
	var fractions []float64
	for _, in := range side.Sets[0].Inputs {
		m, f := side.Sets[0].ByInput[in.Hash], c.files[slices.Index(c.paths(), in.Path())]
		switch {
		case c.sought.Subject == compare.OfOutput && m.Status == measure.OK && m.Unchecked == "":
			probe.State = Good
			if measure.LostDefinitions(c.good.ByInput[in.Hash], m) {
				probe.State = Bad
			}
		case c.sought.Subject == compare.OfOutput && m.Status == measure.OK:
			probe.Reason = fmt.Sprintf("the output of %s is unchecked: %s", in.Path(), m.Unchecked)
			return probe
		case failure && m.Status == f.FromStatus:
			probe.State = Good
		case failure && failsAsSought(m, f):
			probe.State = Bad
		case m.Status != measure.OK || failure:
			probe.Reason = fmt.Sprintf("%s: %s: %s", in.Path(), m.Status, measure.WithoutStopSite(m.Message))
			return probe
		case files[in.Path()].To == nil:
			probe.Reason = fmt.Sprintf("%s has no %s", in.Path(), c.sought.Metric)
			return probe
		default:
			fractions = append(fractions, fraction(files[in.Path()].Change, f.Change))
		}
	}
	if n := len(fractions); n > 0 {
		slices.Sort(fractions)
		probe.Present = new(50 * (fractions[n/2] + fractions[(n-1)/2]))
		probe.State = Good
		if *probe.Present > 50 {
			probe.State = Bad
		}
	}
	return probe
}

// fraction is how much of a whole change a part is. Both are taken without
// what an unusual layout might explain, unless that is much of the whole.
func fraction(part, whole compare.Change) float64 {
	if part.Net == nil || !whole.IsNet() {
		return float64(*part.To-*part.From) / float64(*whole.To-*whole.From)
	}
	if math.Abs(whole.Net.Doubt) > math.Abs(whole.Net.Percent)/2 {
		return part.Net.Percent / whole.Net.Percent
	}
	return (part.Net.Percent - part.Net.Doubt) / (whole.Net.Percent - whole.Net.Doubt)
}

// filesSinceGood compares a side's files with the good end's, by path.
func (c criterion) filesSinceGood(data *store.Store, side *measure.Side,
	metric measure.Metric) (map[string]compare.File, error) {
	if side.Problem != nil {
		return nil, nil
	}
	if c.sought.OfMemory() {
		metric = measure.PeakMemory
	}
	good := *c.good
	good.Inputs = side.Sets[0].Inputs
	pair := measure.Pair{From: &good, To: side.Sets[0]}
	if err := effects.Load(data, &pair); err != nil {
		return nil, err
	}
	return compare.Files(pair, metric), nil
}

var (
	errorLine = regexp.MustCompile(`(LLVM ERROR|Assertion |UNREACHABLE|error:).*`)
	number    = regexp.MustCompile(`\d+`)
)

func failsAsSought(m measure.Measurement, f compare.File) bool {
	return m.Status == f.ToStatus && !m.Transient && (m.Status == measure.Timeout || sameFailure(m.Message, f.ToMessage))
}

// sameFailure compares LLVM's error messages and how the tools ended, but for numbers, which move between commits.
func sameFailure(a, b string) bool {
	signature := func(message string) string {
		message = measure.WithoutStopSite(message)
		ending := message[strings.LastIndexByte(message, '\n')+1:]
		return number.ReplaceAllString(errorLine.FindString(message)+"\n"+ending, "")
	}
	return signature(a) == signature(b)
}
