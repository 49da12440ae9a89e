package web

import (
	"net/url"
	"strconv"
	"strings"
)

// served gives the server's addresses, which keep the branch, the corpus and the stat of a request.
type served struct{ *request }

var chosen = []string{"branch", "corpus", "stat"}

func (s served) parameters(to place) url.Values {
	values := url.Values{}
	for _, name := range chosen {
		// A sampled stat belongs to one comparison, and has no history.
		if value := s.values.Get(name); value != "" && (name != "stat" || s.stat.Of != nil) {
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

func (s served) of(to place) string {
	return strings.TrimSuffix("./"+string(to.kind)+"?"+s.parameters(to).Encode(), "?")
}

func (s served) comparison(from, to string) string {
	address := string(comparePage) + "?from=" + from + "&to=" + to + "&stat=" + s.stat.Name
	if corpus := s.values.Get("corpus"); corpus != "" {
		address += "&corpus=" + url.QueryEscape(corpus)
	}
	return address
}

func (s served) choices(here place) choices {
	here.number = 0
	kept := s.parameters(here)
	for _, name := range chosen {
		kept.Del(name)
	}
	return choices{s.view.history.Branches, s.view.history.Metrics, s.values.Get("corpus"), kept, true}
}
