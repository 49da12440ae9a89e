package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"tracker/bench"
	"tracker/counter"
	"tracker/pipeline/toolchain"
	"tracker/pipeline/toolchain/llvmtest"
)

func TestTwoCoordinatorsShareWorkersAndLeaveNothingQueued(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.worker(2, sleeper{}.itself)
	s.worker(3, sleeper{}.itself)
	var runs sync.WaitGroup
	for _, first := range []int{0, 1000} {
		c, batch := s.coordinator(), s.batch(first, 600)
		runs.Go(func() { s.execute(c, batch, 0) })
	}
	runs.Wait()
	c := s.coordinator()
	for _, name := range []string{jobStream, resultStream} {
		llvmtest.Await(t, name+" to empty", func() bool {
			stream, err := c.js.Stream(t.Context(), name)
			return err == nil && stream.CachedInfo().State.Msgs == 0
		})
	}
}

func TestALongJobOvertakesAnEarlierBatch(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	c, short, long := s.coordinator(), s.batch(0, 100), s.batch(100, 1)
	long.Tasks[0].Cost = 1e9
	var results, place atomic.Int64
	var batches sync.WaitGroup
	for i, batch := range []bench.Batch{short, long} {
		batches.Go(func() {
			err := c.Execute(t.Context(), batch, func(task bench.Task, _ bench.Outcome) error {
				n := results.Add(1)
				if task.Cost > 0 {
					place.Store(n)
				}
				return nil
			})
			if err != nil {
				t.Error(err)
			}
		})
		llvmtest.Await(t, "the batch to be ready", func() bool {
			stream, err := c.js.Stream(t.Context(), resultStream)
			return err == nil && stream.CachedInfo().State.Consumers > i
		})
	}
	s.worker(1, sleeper{}.itself)
	batches.Wait()
	if place.Load() > 50 {
		t.Errorf("the long job was number %d of %d", place.Load(), results.Load())
	}
}

func TestAResultThatComesTwiceIsTakenOnce(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	c := s.coordinator()
	_, err := c.conn.Subscribe(resultPrefix+"*", func(msg *nats.Msg) {
		if isFirst := msg.Reply != ""; isFirst {
			_ = c.conn.Publish(msg.Subject, msg.Data)
		}
	})
	llvmtest.Must(t, err)
	s.worker(1, sleeper{}.itself)
	s.execute(c, s.batch(0, 50), 0)
	if stream, err := c.js.Stream(t.Context(), resultStream); err != nil || stream.CachedInfo().State.LastSeq <= 50 {
		t.Errorf("no result was repeated (%v)", err)
	}
}

func TestAServerWithoutJetStreamIsExplained(t *testing.T) {
	t.Parallel()
	access := Access{URL: startServer(t, false), Token: Token{new(siteSecret)}}
	if _, err := dial(t.Context(), access); !strings.Contains(fmt.Sprint(err), "start that server with -js") {
		t.Errorf("got %v", err)
	}
}

func TestAResultLargerThanAMessageArrives(t *testing.T) {
	t.Parallel()
	s, functions := newSite(t), 40_000
	s.worker(1, sleeper{functions: functions}.itself)
	s.execute(s.coordinator(), s.batch(0, 1), functions)
}

func TestAWorkerKeepsOneCounterForAToolchain(t *testing.T) {
	t.Parallel()
	s, made := newSite(t), make(chan bool, 100)
	s.worker(2, func() (counter.Counter, error) {
		made <- true
		return sleeper{}, nil
	})
	c := s.coordinator()
	s.execute(c, s.batch(0, 10), 0)
	s.execute(c, s.batch(0, 10, "-other"), 0)
	if len(made) != 2 {
		t.Errorf("it made %d counters, want one for its identity and one for the work", len(made))
	}
}

func TestAnObjectWithTheWrongDigestIsRefusedAndSentAgain(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	c := s.coordinator()
	files, err := s.tools.Files(toolchain.Needs{Tools: []toolchain.Tool{toolchain.Opt}})
	llvmtest.Must(t, err)
	hash, err := s.data.HashFile(files[0])
	llvmtest.Must(t, err)

	target := t.TempDir() + "/opt"
	llvmtest.Must(t, c.blobs.put(t.Context(), hash, strings.NewReader("other content")))
	if err := c.blobs.Get(t.Context(), hash, target); !strings.Contains(fmt.Sprint(err), "wrong digest") {
		t.Errorf("Get gave %v", err)
	}
	if _, err := os.Stat(target); err == nil {
		t.Error("the refused file was left")
	}
	if _, err := c.blobs.detach(t.Context(), result{Hash: hash, Body: []byte{0}}); !strings.Contains(fmt.Sprint(err), "wrong digest") {
		t.Errorf("a result with another body gave %v", err)
	}

	llvmtest.Must(t, c.blobs.put(t.Context(), hash, strings.NewReader("other content")))
	w := s.worker(1, sleeper{}.itself)
	s.execute(c, s.batch(0, 3), 0)
	if !s.hasSaid("wrong digest") || exec.Command("cmp", files[0], w.Dir+"/files/"+hash).Run() != nil {
		t.Error("the worker did not refuse the object, and then get the true one")
	}
}

type brokenCounter struct{ sleeper }

func (brokenCounter) Count(context.Context, counter.Command) (counter.Result, error) {
	return counter.Result{}, errors.New("no space left")
}

func TestAFaultyWorkerEndsARunOnlyIfNoOtherDoesTheJob(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	c := s.coordinator()
	s.worker(4, func() (counter.Counter, error) { return brokenCounter{}, nil })
	if err := c.Execute(t.Context(), s.batch(0, 1), nil); !strings.Contains(fmt.Sprint(err), ": no space left") {
		t.Errorf("got %v", err)
	}
	s.worker(1, sleeper{nap: 50 * time.Millisecond}.itself)
	s.execute(c, s.batch(0, 80), 0)
}

func TestAFileThatArgumentsNameMustBeTheSameOnTheWorker(t *testing.T) {
	t.Parallel()
	s, dir := newSite(t), t.TempDir()
	c, batch := s.coordinator(), s.batch(0, 1, "-profile="+llvmtest.Write(t, dir, "profile", "the coordinator's"))
	ended := make(chan error)
	go func() { ended <- c.Execute(t.Context(), batch, nil) }()
	llvmtest.Await(t, "the job to be queued", func() bool {
		stream, err := c.js.Stream(t.Context(), jobStream)
		return err == nil && stream.CachedInfo().State.Msgs > 0
	})
	llvmtest.Write(t, dir, "profile", "the worker's")
	s.worker(1, sleeper{}.itself)
	if err := <-ended; !strings.Contains(fmt.Sprint(err), "copy it to that path") {
		t.Errorf("got %v", err)
	}
}
