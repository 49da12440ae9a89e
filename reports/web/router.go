package web

import (
	"net/url"
	"strconv"
	"strings"
)

// serverRouter makes the server's URLs, which keep the branch, the corpus and the metric of a request.
type serverRouter struct{ *request }

var selectors = []string{"branch", "corpus", "stat"}

func (s serverRouter) parameters(to pageID) url.Values {
	values := url.Values{}
	for _, name := range selectors {
		// A sampled metric has no history, so it is not passed on.
		if value := s.values.Get(name); value != "" && (name != "stat" || s.metric.Of != nil) {
			values.Set(name, value)
		}
	}
	if to.interesting {
		values.Set("interesting", "1")
	}
	if to.number > 0 {
		values.Set("page", strconv.Itoa(to.number+1))
	}
	if to.pipeline > 0 {
		values.Set("pipeline", s.view.Pipelines[to.pipeline].Name)
	}
	return values
}

func (s serverRouter) url(to pageID) string {
	return strings.TrimSuffix("./"+string(to.kind)+"?"+s.parameters(to).Encode(), "?")
}

func (s serverRouter) comparisonURL(from, to string) string {
	return string(comparePage) + "?from=" + from + "&to=" + to + "&" + s.compareForm().Kept.Encode()
}

func (s serverRouter) compareForm() compareForm {
	kept := s.parameters(pageID{})
	if s.metric.Name != "" {
		kept.Set("stat", s.metric.Name)
	}
	return compareForm{Action: string(comparePage), Kept: kept}
}

func (s serverRouter) choices(here pageID) choices {
	here.number = 0
	kept := s.parameters(here)
	for _, name := range selectors {
		kept.Del(name)
	}
	return choices{s.view.history.Branches, s.view.history.Metrics, s.values.Get("corpus"), kept, true}
}
