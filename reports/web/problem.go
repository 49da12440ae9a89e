package web

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"

	"tracker/bench/history"
	"tracker/store"
)

// A badRequest is an error with HTTP status 400.
type badRequest struct{ error }

func statusOf(err error) int {
	switch {
	case errors.As(err, new(history.NotStored)):
		return http.StatusNotFound
	case errors.As(err, new(badRequest)), errors.As(err, new(*store.AmbiguousError)):
		return http.StatusBadRequest
	}
	return http.StatusInternalServerError
}

// writeProblem says why a request has no answer. Writing to a buffer cannot fail.
func (r *request) writeProblem(w io.Writer, err error) {
	if r.isAPI {
		_ = json.NewEncoder(w).Encode(map[string]string{"error": err.Error()})
		return
	}
	problem := struct {
		Title, Reason string
		Form          *compareForm
		PartsURL      string // of the graph that offers the parts of a range between its breaks
	}{Title: "This page cannot be shown", Reason: err.Error()}
	// On another page the branch, the corpus or the metric may be the mistake, so its links keep none.
	router := serverRouter{new(request)}
	if kind(r.path) == comparePage {
		router = serverRouter{r}
		problem.Title, problem.Form = "These commits cannot be compared", new(router.compareForm())
		problem.Form.From, problem.Form.To = r.values.Get("from"), r.values.Get("to")
	}
	if across, ok := errors.AsType[*history.BreakError](err); ok {
		older, newer := across.From, across.To
		if older.Date > newer.Date {
			older, newer = newer, older
		}
		problem.PartsURL = withParameter(router.url(pageID{kind: benchmarksPage}), "branch", newer.Name()) +
			"#first=" + older.Hash[:12]
	}
	_ = writePage(w, problem.Title, links(router, comparePage), "problem.html", problem)
}
