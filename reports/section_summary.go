package reports

import (
	"regexp"
	"slices"

	"tracker/analysis/compare"
	"tracker/measure"
)

// The sections in this file follow the headline in every format.

// isOneFile reports that the geomean, the benchmark and the file are the same figure.
func isOneFile(c *compare.Comparison) bool {
	return len(c.Pipelines) > 0 && !slices.ContainsFunc(c.Pipelines, func(p compare.Pipeline) bool {
		return len(p.Benchmarks) != 1 || len(p.Benchmarks[0].Files) != 1
	})
}

// summarySection has a row for each pipeline.
func summarySection(c *compare.Comparison) section {
	figures := func(title string) column { return column{title: title, numeric: true, key: true} }
	metrics := []string{measure.Instructions.Name, measure.PeakMemory.Name}
	if !slices.Contains(metrics, c.Metric) {
		metrics = slices.Insert(metrics, 0, c.Metric)
	}
	s := section{title: "Pipelines", shown: len(c.Pipelines), unranked: true, columns: []column{{title: "Pipeline"}}}
	for _, metric := range metrics {
		s.columns = append(s.columns, figures(capitalised(metricNoun(metric))))
	}
	s.columns = append(s.columns, figures("Output size"), figures("Outputs changed"), figures("Failed"),
		column{title: "Verdict", detail: true})
	verdict := func(p compare.Pipeline) string { return outcome(p.Verdict, c, p.Geomean()) }
	verdictsDiffer := slices.ContainsFunc(c.Pipelines, func(p compare.Pipeline) bool {
		return verdict(p) != verdict(c.Pipelines[0])
	})
	for _, p := range c.Pipelines {
		cells := row{nameCell(p.Name)}
		for _, metric := range metrics {
			cells = append(cells, geomeanCell(c, p, metric))
		}
		var failed, outcome cell
		if len(p.Failed) > 0 {
			failed = wholeCell(len(p.Failed))
			failed.tone = toneWarn
		}
		if verdictsDiffer {
			outcome.text = prose(verdict(p))
		}
		_, size := totalSize(p)
		s.add(true, append(cells, percentCell(decimalsOf(size.Percent), size), outputsCell(p), failed, outcome)...)
	}
	s.dropEmptyColumns()
	for i := len(s.columns) - 1; i > 1; i-- {
		if !slices.ContainsFunc(s.rows, func(r row) bool { return r[i].text != Absent }) {
			s = s.withoutColumn(i)
		}
	}
	return s
}

// geomeanCell gives the two sides' figures in place of the only file's change, if the headline states that.
func geomeanCell(c *compare.Comparison, p compare.Pipeline, metric string) cell {
	m := mainMetric(c, p)
	if metric != c.Metric {
		i := slices.IndexFunc(p.Metrics, func(m compare.MetricChange) bool { return m.Name == metric })
		if i < 0 {
			return cell{text: Absent}
		}
		m = p.Metrics[i]
	}
	judged := m.Geomean.Judged()
	change := changeCell(decimalsOf(judged.Percent), judged)
	isStated := len(c.Findings) == 0 && metric == c.Metric ||
		slices.ContainsFunc(c.Findings, func(f compare.Finding) bool { return f.Metric == metric })
	if isStated && isOneFile(c) && len(c.Pipelines) == 1 && judged.Percent != nil {
		figure := formatter(m.Unit)
		change.text = prosef("%s → %s", figure(judged.From), figure(judged.To))
	}
	return change
}

func outputsCell(p compare.Pipeline) cell {
	checked := p.FilesCompared - len(p.Unchecked)
	switch {
	case p.FilesCompared == 0:
		return cell{text: Absent}
	case checked == 0:
		return cell{text: "unchecked"}
	}
	changed := cell{text: prosef("%d of %d", len(p.Changed), checked), value: new(float64(len(p.Changed)))}
	if len(p.Unchecked) > 0 {
		changed.text += prosef(", %d unchecked", len(p.Unchecked))
	}
	return changed
}

// benchmarksByPipelineSection is empty unless there are several of each.
func benchmarksByPipelineSection(c *compare.Comparison) section {
	s := section{title: "Benchmarks by pipeline", shown: benchmarksShown, unranked: true,
		columns: []column{{title: "Benchmark"}}}
	rows := map[string]row{}
	for i, p := range c.Pipelines {
		s.columns = append(s.columns, column{name: p.Name, numeric: true, key: true})
		for _, b := range p.Benchmarks {
			if rows[b.Name] == nil {
				rows[b.Name] = append(row{nameCell(b.Name)}, slices.Repeat(row{{text: Absent}}, len(c.Pipelines))...)
				s.add(true, rows[b.Name]...)
			}
			rows[b.Name][1+i] = changeCell(decimalsFor(p.Geomean()), b.Judged())
		}
	}
	if len(c.Pipelines) < 2 || len(s.rows) < 2 {
		return section{}
	}
	return s
}

// legend says what the figures of the summary are.
func legend(c *compare.Comparison) prose {
	if len(c.Pipelines) == 0 {
		return ""
	}
	p := c.Pipelines[0]
	scope := "Geomeans over " + userText(c.Corpus)
	switch {
	case isOneFile(c):
		scope = "Measured on " + userText(p.Benchmarks[0].Files[0].Path())
	case len(p.Benchmarks) == 1:
		scope = "Measured on " + userText(c.Corpus)
	}
	var sizeUnits []string
	for _, p := range c.Pipelines {
		if unit, _ := totalSize(p); !slices.Contains(sizeUnits, unit) {
			sizeUnits = append(sizeUnits, unit)
		}
	}
	scope += prose(CountedWith(c.Counter))
	if hasNetChange(c) {
		scope += "; instructions leave out what moved addresses explain"
	}
	sentences := []prose{scope, prosef("Output size is a total of %s", enumerate(sizeUnits, "or"))}
	if metric, _ := measure.MetricNamed(c.Metric); metric.OfSample != nil {
		sentences = append(sentences, prosef("%s is the median of native runs", capitalised(c.Metric)))
	}
	return joinProse(append(sentences, optAloneSentence(c)), ". ") + "."
}

// optimizationLevel matches the names that a reader takes for all of clang.
var optimizationLevel = regexp.MustCompile(`^O[123sz]$`)

func optAloneSentence(c *compare.Comparison) prose {
	var names []string
	suggestClang := true
	for _, p := range c.Pipelines {
		suggestClang = suggestClang && p.OnlyOpt
		if p.OnlyOpt || p.Tool == "opt" && optimizationLevel.MatchString(p.Name) {
			names = append(names, p.Name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	text := userText(names[0]) + " is"
	if last := len(names) - 1; last > 2 {
		text = listNames(names, 2) + " are"
	} else if last > 0 {
		text = prosef("%s and %s are", listNames(names[:last], last), userText(names[last]))
	}
	text += prosef(" %s alone", userText("opt"))
	if suggestClang {
		text += prosef("; %s is all of clang", userText("clang-O3"))
	}
	return text
}
