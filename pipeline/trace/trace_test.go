package trace

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"tracker/measure"

	"pgregory.net/rapid"
)

// A timed is a span with its children, from which the tests write both of LLVM's formats.
type timed struct {
	name     string
	self     int64
	children []timed
}

func (n timed) duration() int64 {
	duration := n.self
	for _, child := range n.children {
		duration += child.duration()
	}
	return duration
}

func (n timed) events(start int64, to *strings.Builder) {
	next := start + 1
	for _, child := range n.children {
		child.events(next, to)
		next += child.duration()
	}
	name, _ := json.Marshal(n.name)
	detail := "_ZN4llvm8Function4sizeEv"
	if n.name == "APass" {
		detail = `a name with "pid":1,"dur":1 in it`
	}
	fmt.Fprintf(to, `{"pid":7,"tid":7,"ts":%d,"ph":"X","dur":%d,"name":%s,"args":{"detail":%q}},`, start, n.duration(), name, detail)
}

func (n timed) timeTrace() string {
	var text strings.Builder
	n.events(0, &text)
	return `{"traceEvents":[` + text.String() + `{"pid":7,"tid":8,"ph":"X","ts":0,"dur":9,"name":"Total APass"},{"cat":"","pid":7,"tid":7,"ts":0,"ph":"M","name":"thread_name"}]}`
}

func (n timed) rows() (rows []string) {
	for _, child := range n.children {
		rows = append(rows, child.rows()...)
	}
	return append([]string{fmt.Sprintf("  %7.4f (  1.0%%)  %7.4f (100.0%%)  %s #1\n", float64(2*len(rows)+1)/1e4, float64(n.duration())/1e6, n.name)}, rows...)
}

func (n timed) timers() string {
	return "   --System Time--   ---Wall Time---  --- Name ---\n" + strings.Join(n.rows(), "") + "   1.0000 (100.0%)   1.0000 (100.0%)  Total\n"
}

func passesOf(t interface{ Fatal(...any) }, timeTrace string) []measure.PassCost {
	traced, err := ReadTimeTrace(strings.NewReader(timeTrace))
	if err != nil {
		t.Fatal(err)
	}
	return traced.Passes()
}

func TestBothFormatsGiveBackTheCostsThatWentIn(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := map[string]measure.PassCost{}
		var draw func(names []string, requester string, depth int) timed
		draw = func(names []string, requester string, depth int) timed {
			n := timed{name: rapid.SampledFrom(names).Draw(t, "name"), self: 100 * rapid.Int64Range(1, 1e6).Draw(t, "self")}
			own := want[n.name]
			want[n.name] = measure.PassCost{Name: n.name, Analysis: requester != "", Instructions: own.Instructions + n.self, Runs: own.Runs + 1, Requested: own.Requested}
			if asker, ok := want[requester]; ok {
				asker.Requested += n.self
				want[requester] = asker
			} else {
				requester = n.name
			}
			for range rapid.IntRange(0, depth).Draw(t, "children") {
				n.children = append(n.children, draw([]string{"LoopAnalysis", "BasicAA"}, requester, depth-1))
			}
			return n
		}
		root := timed{name: "ModuleInlinerWrapperPass", self: 500}
		for range rapid.IntRange(1, 6).Draw(t, "passes") {
			root.children = append(root.children, draw([]string{"APass", "InjectTLIMappings"}, "", 3))
		}
		spans, err := ReadTimers(strings.NewReader(root.timers()), nil)
		if err != nil {
			t.Fatal(err)
		}
		for _, costs := range [][]measure.PassCost{passesOf(t, root.timeTrace()), (&measure.Trace{Spans: spans}).Passes()} {
			differs := func(c measure.PassCost) bool { return !reflect.DeepEqual(c, want[c.Name]) }
			if len(costs) != len(want) || slices.ContainsFunc(costs, differs) {
				t.Fatalf("got %v, want %v", costs, want)
			}
		}
	})
}

func TestNestingDecidesWhoPays(t *testing.T) {
	got := passesOf(t, timed{"ExecuteCompiler", 1, []timed{
		{"Frontend", 2, []timed{{"Source", 4, []timed{{"ParseClass", 8, nil}}}}},
		{"MyRunnerPass", 1000, []timed{{"PassManager<llvm::Function>", 1000, []timed{
			{"llvm::GVN", 16, []timed{{"a step of its own", 32, nil}, {"InnerAnalysisManagerProxy<A, B>", 1000, nil}}},
		}}}},
	}}.timeTrace())
	want := []measure.PassCost{
		{Name: "GVNPass", Instructions: 48, Runs: 1},
		{Name: "Frontend: ParseClass", Instructions: 8, Runs: 1, Phase: true, Within: map[string]int64{"Frontend": 8}},
		{Name: "Frontend", Instructions: 6, Runs: 1, Phase: true, Within: map[string]int64{"ExecuteCompiler": 6}},
		{Name: "ExecuteCompiler", Instructions: 1, Runs: 1, Phase: true},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestNoPassPaysForTheGrowthOfTheTrace(t *testing.T) {
	// Each pass asks for the analysis that is the next entry not to fit, and then
	// waits while the entries are copied. The last has much real work after that.
	root, entries := timed{name: "PassManager<Function>", self: 10}, int64(0)
	for _, pause := range []struct{ capacity, cost int64 }{{128, 128 * 330}, {257, 257 * 300}, {515, 515*300 + 1e6}} {
		analyses := slices.Repeat([]timed{{"LoopAnalysis", 10, nil}}, int(pause.capacity+1-entries))
		root.children, entries = append(root.children, timed{"APass", 1 + pause.cost, analyses}), pause.capacity+2
	}
	if got := passesOf(t, root.timeTrace())[0]; got.Name != "APass" || got.Instructions != 1e6+3 {
		t.Errorf("got %+v, want APass at 1000003", got)
	}
}

func TestWhatCannotBeReadIsNoTrace(t *testing.T) {
	pass := timed{"APass", 100, nil}
	_, cutShort := ReadTimeTrace(strings.NewReader(pass.timeTrace()[:90]))
	_, realClock := ReadTimers(strings.NewReader(strings.Replace(pass.timers(), "0.0001", "0.0000", 1)), nil)
	if !errors.Is(cutShort, measure.ErrNoTrace) || !errors.Is(realClock, measure.ErrNoTrace) {
		t.Errorf("got %v and %v", cutShort, realClock)
	}
}

func TestAnalysesAreFoldedOnlyAgainstASideWithout(t *testing.T) {
	apart := []measure.PassCost{{Name: "APass", Analysis: false, Instructions: 10, Runs: 1, Requested: 5}, {Name: "LoopAnalysis", Analysis: true, Instructions: 7, Runs: 2, Requested: 0}}
	together := []measure.PassCost{{Name: "APass", Analysis: false, Instructions: 15, Runs: 1, Requested: 0}}
	if from, to, folded := measure.Comparable(apart, together); !folded || !reflect.DeepEqual(from, together) || !reflect.DeepEqual(to, together) {
		t.Errorf("got %v and %v", from, to)
	}
	if from, _, folded := measure.Comparable(apart, apart); folded || !reflect.DeepEqual(from, apart) {
		t.Errorf("got %v", from)
	}
}

func FuzzTraceReaders(f *testing.F) {
	sample := timed{"ModuleToPostOrderCGSCCPassAdaptor", 100, []timed{{"APass", 200, []timed{{"LoopAnalysis", 300, nil}}}}}
	f.Add([]byte(sample.timeTrace()), []byte(sample.timers()))
	f.Fuzz(func(t *testing.T, timeTrace, timers []byte) {
		var traced []measure.Span
		if read, err := ReadTimeTrace(bytes.NewReader(timeTrace)); err == nil {
			traced = read.Spans
		}
		timed, _ := ReadTimers(bytes.NewReader(timers), traced)
		for _, spans := range [][]measure.Span{traced, timed} {
			for i, span := range spans {
				if span.Parent >= i {
					t.Fatalf("span %d comes before its parent", i)
				}
			}
			(&measure.Trace{Spans: spans}).PassesByFunction()
		}
	})
}

func BenchmarkReadTimeTrace(b *testing.B) {
	pass := timed{"InstCombinePass", 5000, []timed{{"DominatorTreeAnalysis", 3000, nil}}}
	text := timed{"PassManager<Function>", 100, slices.Repeat([]timed{pass}, 50_000)}.timeTrace()
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		passesOf(b, text)
	}
}
