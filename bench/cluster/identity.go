package cluster

import (
	"context"
	"fmt"
	"os"
	"slices"

	"tracker/counter"
	"tracker/measure"
	"tracker/pipeline/toolchain"
	"tracker/store"
)

// An identity is all that determines a machine's results. Each
// identity has queues of its own, so no job reaches a worker that differs.
type identity struct {
	Name       string
	Executable string // its hash
	Counter    string
	Host       []string // see toolchain.DescribeHost
}

func identify(ctx context.Context, data *store.Store, c counter.Counter) (id identity, err error) {
	host, err := os.Hostname()
	if err != nil {
		return id, err
	}
	id = identity{Name: fmt.Sprintf("%s/%d", host, os.Getpid()), Counter: c.Identity(),
		Host: toolchain.DescribeHost(ctx, "")}
	id.Executable, err = data.HashFile("/proc/self/exe")
	return id, err
}

func (id identity) taskQueue() string {
	return "tasks-" + measure.Hash(id.Executable, id.Counter)[:16]
}

func (id identity) buildQueue() string {
	return "builds-" + measure.Hash(slices.Concat([]string{id.taskQueue()}, id.Host)...)[:16]
}

// refusal says why a worker gets none of a coordinator's jobs, or gives "".
func refusal(worker, coordinator identity) string {
	switch {
	case worker.Counter != coordinator.Counter:
		return fmt.Sprintf("the worker counts with %s and the coordinator with %s; "+
			"give both the same --counter and version", worker.Counter, coordinator.Counter)
	case worker.Executable != coordinator.Executable:
		return fmt.Sprintf("the worker's tracker is another build (SHA-256 %.12s) than the coordinator's (%.12s); "+
			"copy one executable to both", worker.Executable, coordinator.Executable)
	}
	return ""
}

// restriction says which jobs a worker does not get and why, or gives "".
func restriction(worker, coordinator identity) string {
	if reason := refusal(worker, coordinator); reason != "" {
		return "is refused: " + reason
	}
	if difference := toolchain.HostDifference(worker.Host, coordinator.Host); difference != "" {
		return "measures, but is refused builds: " + difference
	}
	return ""
}
