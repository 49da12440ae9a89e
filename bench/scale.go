package bench

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"tracker/corpus"
	"tracker/corpus/generator"
	"tracker/measure"
	"tracker/pipeline"
	"tracker/pipeline/toolchain"
)

// A Subject is one kind of input under one pipeline, at rising sizes.
type Subject struct {
	Name, Shape string
	ControlOf   string // the subject that it is a control for, if any
	Pipeline    pipeline.Pipeline
	Sizes       []int
	Generator   generator.Generator
}

// Scaling holds the measurements of some subjects. Pairs are old, then new,
// and a side that was not named is nil.
type Scaling struct {
	Counter  string
	Subjects []ScaledSubject
}

// A ScaledSubject is a subject with its measurements.
type ScaledSubject struct {
	Subject
	Curves [2]*Curve
}

// A Curve is a subject's measurements on one side. It ends with its first failure.
type Curve struct {
	Side   *Side
	Idle   Point // of an input with nothing to do
	Points []Point
}

// A Point is the measurement of one size.
type Point struct {
	Size int
	measure.Measurement
	// These are nil unless they were measured, and are still stored.
	Profile measure.Profile
	Passes  []measure.PassCost // of the two largest sizes that finished

	series *Series
}

// Finished returns the points that have a count.
func (c *Curve) Finished() []Point {
	if last := len(c.Points) - 1; c.Points[last].Status != measure.OK {
		return c.Points[:last]
	}
	return c.Points
}

// Scale measures what is missing of some subjects. It takes the sides, their
// arguments and Explain from the request, in which one side may be empty.
func (b *Bench) Scale(ctx context.Context, request Request, subjects []Subject) (*Scaling, error) {
	var sources [2]*toolchain.Source
	for i, name := range []string{request.From, request.To} {
		if name == "" {
			continue
		}
		source, err := b.Toolchains.Resolve(ctx, name)
		if err != nil {
			return nil, err
		}
		sources[i] = &source
	}
	scaling := &Scaling{Counter: b.Counter.Name()}
	for _, subject := range subjects {
		scaling.Subjects = append(scaling.Subjects, ScaledSubject{Subject: subject})
	}
	// A side does all its work at once, while the counter is warm for it.
	for i, source := range sources {
		if source == nil {
			continue
		}
		for j := range scaling.Subjects {
			subject := &scaling.Subjects[j]
			s := scaler{Subject: subject.Subject, old: subject.Curves[0], side: &Side{Source: *source, Args: request.ArgsOf(i)}}
			var err error
			if subject.Curves[i], err = s.curve(ctx, b, request); err != nil {
				return nil, err
			}
		}
	}
	return scaling, nil
}

// A scaler measures one curve.
type scaler struct {
	Subject
	run  *run
	side *Side
	old  *Curve // the other side's, if that is done
}

func (s *scaler) curve(ctx context.Context, b *Bench, request Request) (*Curve, error) {
	idle, err := s.Generator.Idle(ctx, s.Sizes[0])
	if err != nil {
		return nil, err
	}
	request.Corpus, request.Pipelines, request.Samples = idle, []pipeline.Pipeline{s.Pipeline}, 0
	b.executor() // or each copy of b would make its own, and start cold
	progress := &curveProgress{Progress: b.Progress, label: s.Name + " under " + s.Pipeline.Name + " on " + s.side.Source.Name, sizes: len(s.Sizes)}
	defer progress.end()
	quiet := *b
	quiet.Progress = progress
	s.run = quiet.newRun(request)

	curve := &Curve{Side: s.side}
	if curve.Idle, err = s.measure(ctx, idle, DefaultTimeout); err != nil {
		return nil, err
	}
	for i, size := range s.Sizes {
		input, err := s.Generator.At(ctx, size)
		if err != nil {
			return nil, err
		}
		point, err := s.measure(ctx, input, s.limit(curve, i))
		if err != nil {
			return nil, err
		}
		point.Size = size
		if curve.Points = append(curve.Points, point); point.Status != measure.OK {
			break
		}
		progress.finished()
	}
	return curve, s.trace(ctx, curve.Finished())
}

// limit is short, because a hang is a likely result. It follows the size
// before, within the usual limit, and the same size on the other side.
func (s *scaler) limit(curve *Curve, i int) time.Duration {
	limit := QuickTimeout
	if i > 0 {
		limit = max(limit, min(DefaultTimeout, limitFactor**curve.Points[i-1].Time))
	}
	if s.old != nil && i < len(s.old.Finished()) {
		limit = max(limit, limitFactor**s.old.Points[i].Time)
	}
	return limit
}

// measure counts the one file of a corpus. Nothing runs beside it, so a timeout needs no second try.
func (s *scaler) measure(ctx context.Context, input *corpus.Corpus, limit time.Duration) (point Point, err error) {
	r := s.run
	r.request.Corpus, r.request.BaseTimeout, s.side.Series = input, limit, nil
	if s.side.runnable {
		err = r.loadSeries(r.request, s.side)
	} else {
		err = r.prepare(ctx, s.side)
	}
	if err == nil {
		err = r.measureSide(ctx, s.side)
	}
	if err != nil {
		return point, err
	}
	point.series = s.side.Series[0]
	in := point.series.Inputs[0]
	if point.Measurement = point.series.ByInput[in.Hash]; point.Transient {
		return point, fmt.Errorf("%s failed on %s for a reason outside the compiler; run the command again: %s", in.Path(), s.side.Source.Name, point.Message)
	}
	point.Profile, err = r.Data.Profile(point.series.Key, []string{in.Hash}, 0)
	return point, err
}

// trace gives the last two points the cost of their passes.
func (s *scaler) trace(ctx context.Context, points []Point) error {
	if s.run.request.Explain == ExplainNone {
		return nil
	}
	for i := max(0, len(points)-2); i < len(points); i++ {
		series := points[i].series
		if s.side.runnable { // the point may have been looked up before it was
			series.Tools = s.side.Toolchain
		}
		s.side.Series = []*Series{series}
		if err := s.run.trace(ctx, s.side, series, series.Inputs); err != nil {
			return err
		}
		trace, err := loadTrace(s.run.Data, series, series.Inputs[0])
		if err != nil {
			return err
		}
		points[i].Passes = cmp.Or(trace, new(Extra[[]measure.PassCost])).Result
	}
	return nil
}

// curveProgress shows a curve as one task, which starts with its first work.
type curveProgress struct {
	Progress
	label       string
	sizes, done int
	stop        func()
}

func (p *curveProgress) Measuring(string, int, int64) (done func()) {
	if p.stop == nil {
		p.stop = p.Progress.Measuring(p.label, p.sizes-p.done, 0)
	}
	return func() {}
}

func (p *curveProgress) Measured(int64) {}

func (p *curveProgress) finished() {
	if p.done++; p.stop != nil {
		p.Progress.Measured(0)
	}
}

func (p *curveProgress) end() {
	if p.stop != nil {
		p.stop()
	}
}
