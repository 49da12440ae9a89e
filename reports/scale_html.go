package reports

import (
	_ "embed"
	"html/template"
	"io"
	"strings"

	"tracker/analysis/compare"
	"tracker/analysis/growth"
	"tracker/reports/page"
)

var (
	//go:embed scale.html
	scaleSource string
	//go:embed scale.css
	scaleStyle string
)

// WriteScalingHTML renders the result of tracker scale as one page that needs no other file.
func WriteScalingHTML(w io.Writer, s *growth.Scaling) error {
	layout, err := template.New("scale").Funcs(template.FuncMap{
		"headlines": scalingHeadlines, "subject": scalingSubject, "sides": sidesOf, "identity": identity, "plain": Plain,
		"overview": growthOverview, "points": pointRows, "plot": newGrowthPlot, "outcome": curveOutcome, "tone": growthTone,
		"millions": millions, "cost": func(n int64) string { return millions(&n) }, "power": power, "short": shortName,
		"firstFunctions": firstOf[compare.Function], "firstParts": firstOf[growth.Part],
	}).Parse(scaleSource)
	if err != nil {
		return err
	}
	var body strings.Builder
	if err := layout.Execute(&body, s); err != nil {
		return err
	}
	var names []string
	for _, c := range s.Curves() {
		names = append(names, oneLine(c.Name))
	}
	return page.Page{Title: strings.Join(names, " → ") + " · growth", Body: template.HTML(body.String()), Style: template.CSS(scaleStyle)}.Write(w)
}

// growthTone is the class that colours a curve's outcome.
func growthTone(c *growth.Curve) string {
	switch {
	case c.Failure() != nil:
		return "up"
	case c.Superlinear:
		return "warn"
	}
	return "flat"
}
