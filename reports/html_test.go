package reports

import "testing"

func TestThePageOfALargeCorpusIsUnderTwoMegabytes(t *testing.T) {
	for _, pipelines := range [][]string{{"O3"}, {"O1", "O2", "O3", "Os"}} {
		html := renderedPage(t, Navigation{}, withStacks(large(t, pipelines...), "words"))
		if len(html) > 2e6 {
			t.Errorf("with %d pipelines the page has %d bytes", len(pipelines), len(html))
		}
		holds(t, html, "<del>", "more diffs; <code>--format json")
	}
}

func BenchmarkPage(b *testing.B) {
	for _, pipelines := range [][]string{{"O3"}, {"O1", "O2", "O3", "Os"}} {
		c := large(b, pipelines...)
		b.Run(Plural(len(pipelines), "pipeline"), func(b *testing.B) {
			size := 0
			for b.Loop() {
				size = len(renderedPage(b, Navigation{}, c))
			}
			b.ReportMetric(float64(size), "page-bytes")
		})
	}
}
