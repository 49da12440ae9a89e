package config

import (
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/pflag"

	"tracker/analysis/growth"
	"tracker/bench"
	"tracker/bench/scale"
	"tracker/corpus"
	"tracker/measure"
	"tracker/pipeline"
)

// The help of flags that commands without settings have too.
const (
	CounterUsage = "the `NAME` of what counts instructions: translate, translate-v3, perf or valgrind " +
		"(default the first that works here)"
	FormatUsage = "print the result as `FORMAT`: text or json"
)

const (
	defaultTokenFile  = "cluster.token"
	defaultWorkerWait = "10m"
	defaultCacheLimit = "20GB" // holds a build folder of clang and lld, and some dozens of their builds
)

var (
	// SideFlags decide how each side is built and run.
	SideFlags = []string{
		"repo", "build", "bin", "llvm", "build-env", "incremental",
		"pipeline", "passes", "arg", "from-arg", "to-arg", "counter", "timeout",
	}
	// RunFlags decide what is measured and how it is judged.
	RunFlags = slices.Concat([]string{
		"repo", "build", "bin", "llvm", "build-env", "incremental",
		"corpus", "pipeline", "passes", "arg", "from-arg", "to-arg", "counter", "stat", "samples",
		"explain", "calibrate",
	}, LimitFlags, []string{"timeout"})
	// WorkFlags say how the work is done and shown.
	WorkFlags = []string{"format", "html", "jobs", "retry-failed", "rebuild", "max-memory", "build-timeout", "data"}
	// ComparisonFlags are those of each command that prints a comparison.
	ComparisonFlags = slices.Concat(RunFlags, []string{"verbose"}, WorkFlags)
	// BuildFlags are those that the gate takes from each side's own tracker.toml.
	BuildFlags = []string{"build", "bin", "llvm", "build-env"}
	LimitFlags = []string{
		"limit-geomean", "limit-benchmark", "limit-file", "limit-file-instructions",
		"limit-memory-geomean", "limit-memory-file", "limit-memory-file-bytes",
	}
	ScaleFlags   = []string{"family", "limit-exponent"}
	ClusterFlags = []string{"cluster", "listen", "token-file", "worker-wait"}
)

// Defaults returns the settings that hold with no file and no flag.
func Defaults() *Settings {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SortFlags = false
	s := &Settings{flags: flags, given: flags}
	flags.BoolVar(&s.Each, "each", false, "also every first-parent commit between the two")
	flags.StringVar(&s.Repo, "repo", ".", "the git repository, `DIR`, that revisions belong to")
	flags.StringVar(&s.Base, "base", "", "the `BRANCH` whose merge base is the old side "+
		"(default the pull request's target, or else the default branch)")
	flags.StringVar(&s.Build, "build", "",
		"the shell `COMMAND` that builds a revision, run at the top of a private checkout "+
			"(default a preset, in llvm-project)")
	flags.StringVar(&s.Bin, "bin", "build/bin", "the `DIR` of that checkout in which the tools then are")
	flags.StringVar(&s.LLVM, "llvm", "", "the `TOOLCHAIN` that runs the plugins, when revisions build nothing else")
	flags.StringArrayVar(&s.BuildEnv, "build-env", nil, "let builds see the variable of this `NAME` too; repeatable")
	flags.BoolVar(&s.Incremental, "incremental", false,
		"trust the build command to notice every change between two commits")
	flags.BoolVar(&s.Rebuild, "rebuild", false,
		"forget the builds of these revisions, and build them again from nothing")
	flags.StringVar(&s.Corpus, "corpus", corpus.Starter,
		"the `NAME` of a corpus: starter, stress or one that was added; "+
			"or a folder of files, or one file of IR or source")
	flags.StringArrayVar(&s.Pipelines, "pipeline", nil,
		fmt.Sprintf("a pipeline's `NAME`: %s, or one from "+File+"; repeatable (default %s, which is opt alone)",
			strings.Join(pipeline.Names(), ", "), pipeline.Default))
	flags.StringArrayVar(&s.Passes, "passes", nil, "any `PIPELINE` that opt -passes takes; repeatable")
	flags.StringArrayVar(&s.Args, "arg", nil, "one more `ARG` for the tool; repeatable")
	flags.StringArrayVar(&s.FromArgs, "from-arg", nil, "one more `ARG` for the old side only; repeatable")
	flags.StringArrayVar(&s.ToArgs, "to-arg", nil, "one more `ARG` for the new side only; repeatable")
	flags.StringVar(&s.Format, "format", "text",
		FormatUsage+", and for a comparison also markdown, csv, benchfmt or lit")
	flags.BoolVar(&s.Verbose, "verbose", false, "print all of the text report, and not only what fits a screen")
	flags.StringVar(&s.HTML, "html", "", "also write the comparison as a page, to `FILE`")
	flags.StringVar(&s.Counter, "counter", "", CounterUsage)
	flags.StringVar(&s.Metric, "stat", measure.Metrics[0].Name,
		"the `NAME` of the metric to compare: "+strings.Join(measure.MetricNames(), ", "))
	flags.IntVar(&s.Samples, "samples", 0,
		fmt.Sprintf("also time `N` native runs of each side, interleaved (default for a metric that needs them %d, "+
			"or as many as a test of each file takes)",
			bench.DefaultSamples))
	flags.StringVar(&s.Explain, "explain", string(bench.ExplainMoved),
		"the `FILES` whose passes and outputs are analyzed: "+
			"moved (those that moved most, or all of a small corpus), all or none")
	flags.IntVar(&s.Calibrate, "calibrate", 0,
		"learn the noise by counting every file in `N` more memory layouts (default a sample)")
	flags.Var(limitFlag[float64]{&s.Geomean, func() float64 { return s.corpusLimits().Geomean }}, "limit-geomean",
		"a significant change of the geomean matters from this `PERCENT`")
	flags.Var(limitFlag[float64]{&s.Benchmark, func() float64 { return s.corpusLimits().Benchmark }},
		"limit-benchmark", "a benchmark's change matters from this `PERCENT`")
	flags.Var(limitFlag[float64]{&s.File, func() float64 { return s.corpusLimits().File }}, "limit-file",
		"a file's change matters from this `PERCENT`,")
	flags.Var(limitFlag[int64]{&s.FileInstructions, func() int64 { return s.corpusLimits().FileInstructions }},
		"limit-file-instructions", "if it is also this `NUMBER` of instructions")
	flags.Var(limitFlag[float64]{&s.MemoryGeomean, func() float64 { return s.corpusLimits().MemoryGeomean }},
		"limit-memory-geomean", "a significant change of peak memory's geomean matters from this `PERCENT`")
	flags.Var(limitFlag[float64]{&s.MemoryFile, func() float64 { return s.corpusLimits().MemoryFile }},
		"limit-memory-file", "a change of a file's peak memory matters from this `PERCENT`,")
	flags.Var(limitFlag[int64]{&s.MemoryFileBytes, func() int64 { return s.corpusLimits().MemoryFileBytes }},
		"limit-memory-file-bytes", "if it is also this `NUMBER` of bytes")
	flags.StringVar(&s.Timeout, "timeout", "", "the `TIME` that a tool may use on one file, such as 90s "+
		"(default 60s, or 20 times the other side's if that is more)")
	flags.IntVar(&s.Jobs, "jobs", runtime.GOMAXPROCS(0), "measure `N` files at once")
	flags.BoolVar(&s.RetryFailed, "retry-failed", false, "repeat the builds and files that failed before")
	flags.StringVar(&s.Data, "data", ".tracker", "the `DIR` for the database and caches; also "+DataVariable)
	flags.StringVar(&s.MaxMemory, "max-memory", "", "stop the largest tool when all together hold more than `SIZE`, "+
		"such as 8GB (default 3/4 of the machine's memory)")
	flags.StringVar(&s.BuildTimeout, "build-timeout", "",
		"wall `TIME` per build, such as 3h (default 24h, or 1h with no output and no CPU use)")
	flags.StringVar(&s.MaxSize, "max-size", defaultCacheLimit, "the `SIZE` that the cache may keep, such as 5GB")
	flags.StringVar(&s.Cluster, "cluster", "",
		"the `URL` of the NATS server through which workers get the builds and files")
	flags.StringVar(&s.Listen, "listen", "",
		"be that server, at `HOST:PORT`: on loopback if there is no HOST, and elsewhere with TLS")
	flags.StringVar(&s.TokenFile, "token-file", "",
		"the `FILE` that holds the cluster's credential; --listen makes it if need be "+
			"(default then "+defaultTokenFile+" in --data)")
	flags.StringVar(&s.WorkerWait, "worker-wait", "",
		"give up when jobs have had no worker for this `TIME`; 0 never does "+
			"(default "+defaultWorkerWait+", or 0 for an endless --watch)")
	flags.StringArrayVar(&s.Families, "family", nil,
		"measure the growth of the stress family of this `NAME`, or of "+scale.AllFamilies+"; repeatable")
	flags.Float64Var(&s.ExponentLimit, "limit-exponent", growth.DefaultExponentLimit,
		"a growth exponent matters once it has moved by more than this `NUMBER`")
	return s
}

func (s *Settings) Flag(name string) *pflag.Flag { return s.flags.Lookup(name) }

func (s *Settings) corpusLimits() measure.Limits { return corpus.DefaultLimits(s.Corpus) }

// A limitFlag is a limit whose default is the corpus's.
type limitFlag[Number int64 | float64] struct {
	value    **Number
	fallback func() Number
}

func (f limitFlag[Number]) Type() string { return "number" }

func (f limitFlag[Number]) String() string {
	if *f.value == nil {
		return f.defaultText()
	}
	return fmt.Sprint(**f.value)
}

func (f limitFlag[Number]) defaultText() string { return fmt.Sprint(f.fallback()) }

func (f limitFlag[Number]) Set(text string) (err error) {
	*f.value = new(Number)
	switch number := any(*f.value).(type) {
	case *int64:
		*number, err = strconv.ParseInt(text, 0, 64)
	case *float64:
		*number, err = strconv.ParseFloat(text, 64)
	}
	return err
}

// Command returns the command line that repeats a comparison of two sides.
func (s *Settings) Command(name, from, to string) string {
	return s.CommandWith(name, from, to, append([]string{"each"}, RunFlags...))
}

// CommandWith is Command with a choice of flags. It leaves out those that were not given and are at their default.
func (s *Settings) CommandWith(name, from, to string, flags []string) string {
	words := []string{"tracker", name, "--from", from, "--to", to}
	for _, name := range flags {
		flag := s.Flag(name)
		list, isList := flag.Value.(pflag.SliceValue)
		switch {
		case isList:
			for _, value := range list.GetSlice() {
				words = append(words, "--"+name, value)
			}
		case flag.Value.String() == defaultOf(flag) && !flag.Changed:
		case flag.NoOptDefVal != "":
			words = append(words, "--"+name+"="+flag.Value.String())
		default:
			words = append(words, "--"+name, flag.Value.String())
		}
	}
	return shellquote.Join(words...)
}

func defaultOf(flag *pflag.Flag) string {
	if limit, ok := flag.Value.(interface{ defaultText() string }); ok {
		return limit.defaultText()
	}
	return flag.DefValue
}
