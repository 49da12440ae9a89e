// Package doctor finds out which counters and tools work on this machine.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"tracker/counter/counters"
	"tracker/counter/translate"
	"tracker/pipeline/toolchain"
)

// A Finding says whether one thing works, and if not, how to fix it.
type Finding struct {
	Name   string `json:"name"`
	Works  bool   `json:"works"`
	Detail string `json:"detail"`
}

type Report struct {
	Counters []Finding `json:"counters"`
	LLVM     []Finding `json:"llvm"`
	Programs []Finding `json:"programs"`

	miscounts bool
}

// Err says why no count from this machine could be trusted, if that is so.
func (r *Report) Err() error {
	if r.miscounts {
		return errors.New("the translate counter miscounts on this machine; " +
			"use --counter perf or valgrind, and report this with the kernel and CPU")
	}
	if !slices.ContainsFunc(r.Counters, func(f Finding) bool { return f.Works }) {
		return errors.New("no counter works on this machine; fix one of them as shown")
	}
	return nil
}

// Examine runs each counter and tool once.
func Examine(ctx context.Context) (*Report, error) {
	limited, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	r := new(Report)
	var byDefault string
	if c, err := counters.New(""); err == nil { // otherwise the findings say why
		byDefault = c.Name()
		c.Flush()
	}
	for _, name := range counters.Names {
		detail, err := r.tryCounter(limited, name)
		if err != nil {
			detail = err.Error()
		} else if name == byDefault {
			detail = "the default; " + detail
		}
		r.Counters = append(r.Counters, Finding{name, err == nil, detail})
	}
	r.LLVM = examineReleases(limited)
	for _, p := range programs {
		finding := p.find()
		if finding.Name == "cmake" && finding.Works {
			finding.Detail += fmt.Sprintf("; this is version %s, and a revision that needs a newer one says so",
				toolchain.CMakeVersion(limited))
		}
		r.Programs = append(r.Programs, finding)
	}
	return r, ctx.Err()
}

func (r *Report) tryCounter(ctx context.Context, name string) (string, error) {
	c, err := counters.New(name)
	if err != nil {
		return "", err
	}
	defer c.Flush()
	counted, err := counters.CountTrue(ctx, c)
	detail := fmt.Sprintf("true takes %d instructions", counted)
	translating, ok := c.(*translate.Counter)
	if err != nil || !ok {
		return detail, err
	}
	stepped, err := counters.CountTrue(ctx, translating.Stepper())
	if err != nil {
		return fmt.Sprintf("%s; single-stepping could not check that: %v", detail, err), nil
	}
	if stepped != counted {
		r.miscounts = true
		return "", fmt.Errorf("%s, but %d when single-stepped", detail, stepped)
	}
	return detail + ", and the same when single-stepped", nil
}

// examineReleases reports on each installed release that has at least one tool.
func examineReleases(ctx context.Context) (findings []Finding) {
	for _, release := range toolchain.InstalledMajors() {
		var working, problems []string
		for _, tool := range toolchain.AllTools {
			err := exec.CommandContext(ctx, fmt.Sprint(tool, "-", release), "--version").Run()
			fix := fmt.Sprintf("apt-get install %s-%d", tool.Project(), release)
			switch {
			case errors.Is(err, exec.ErrNotFound):
				problems = append(problems, fmt.Sprintf("no %s (%s)", tool, fix))
			case err != nil:
				problems = append(problems, fmt.Sprintf("%s fails with %v (%s --reinstall)", tool, err, fix))
			default:
				working = append(working, string(tool))
			}
		}
		if len(working) > 0 {
			problems = slices.Insert(problems, 0, strings.Join(working, ", "))
		}
		findings = append(findings, Finding{fmt.Sprint("llvm-", release), len(working) > 0, strings.Join(problems, "; ")})
	}
	if findings == nil {
		return []Finding{{"llvm", false, "no release is installed: " +
			"apt-get install llvm-19, or name a build folder or conda:VERSION"}}
	}
	return findings
}

type program struct {
	names   []string // any one will do
	purpose string
	fix     string
}

var programs = []program{
	{[]string{"git"}, "to build revisions", "apt-get install git"},
	{[]string{"cmake"}, "to build llvm-project, and to import a CMake project", "apt-get install cmake"},
	{[]string{"ninja"}, "to build llvm-project", "apt-get install ninja-build"},
	{[]string{"ccache"}, "to rebuild llvm-project quickly", "apt-get install ccache"},
	{[]string{"cvise"}, "to reduce source files", "apt-get install cvise"},
	{[]string{"micromamba", "mamba", "conda"}, "for conda:VERSION", "install micromamba, mamba or conda"},
}

func (p program) find() Finding {
	for _, name := range p.names {
		if _, err := exec.LookPath(name); err == nil {
			return Finding{name, true, p.purpose}
		}
	}
	return Finding{p.names[0], false, "needed " + p.purpose + ": " + p.fix}
}
