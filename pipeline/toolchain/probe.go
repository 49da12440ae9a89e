package toolchain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"tracker/internal/proc"
	"tracker/pipeline/driver"
	"tracker/store"
)

// ProbeTimeout is the time that a tool gets for each probe.
const ProbeTimeout = time.Minute

// A prober puts questions to one tool.
type prober struct {
	workDir *WorkDir
	tool    Tool
}

// headWriter keeps the first MiB that is written to it.
type headWriter struct{ text []byte }

func (h *headWriter) Write(p []byte) (int, error) {
	h.text = append(h.text, p[:min(len(p), 1<<20-len(h.text))]...)
	return len(p), nil
}

// ask returns what the tool prints.
func (p prober) ask(ctx context.Context, input string, args ...string) (string, error) {
	var printed headWriter
	_, err := p.workDir.WithLimits(ctx, ProbeTimeout, func(ctx context.Context) error {
		return p.workDir.Run(ctx, p.tool, args, strings.NewReader(input), &printed, &printed)
	})
	return string(printed.text), err
}

// try returns what the driver's probe prints under some of LLVM's options. A tool that fails
// here is still worth measuring. One failure may be the machine's fault, so try retries once.
func (p prober) try(ctx context.Context, options ...string) string {
	d := p.tool.Driver()
	args := slices.Concat(d.ProbeArgs, d.LLVMOptions(options...))
	printed, err := p.ask(ctx, d.ProbeInput, args...)
	if _, exited := errors.AsType[*exec.ExitError](err); exited {
		printed, _ = p.ask(ctx, d.ProbeInput, args...)
	}
	return printed
}

var versionLine = regexp.MustCompile(
	`(?m)^ *(.*?) *` + driver.Pattern(func(d driver.Driver) string { return d.VersionLabel }) + ` (\d\S*)`)

// probe asks the copy of a tool in folder what it is and what it can do.
func probe(ctx context.Context, data *store.Store, o *original, folder string) (record store.Tool, err error) {
	workDir, err := newWorkDir(data)
	if err != nil {
		return record, err
	}
	defer workDir.Close()
	if err := workDir.link(o.component, folder); err != nil {
		return record, err
	}
	p := prober{workDir, o.tool}
	banner, err := p.ask(ctx, "", "--version")
	if _, exhausted := errors.AsType[*proc.OutOfMemory](err); exhausted {
		return record, fmt.Errorf("%s --version was %w", o.path, err)
	}
	// Not every program knows --version, but 126 and up is the loader's or the shell's refusal.
	exit, exited := errors.AsType[*exec.ExitError](err)
	if !o.tool.Known() && (err == nil || exited && exit.Exited() && exit.ExitCode() < 126) {
		return describeOther(o.fingerprint, banner), nil
	}
	if err != nil {
		return record, unusablef("%s does not work as LLVM's %s: %w: %s; "+
			"name a working one, or its build or install folder", o.path, o.tool, err, StripWorkDirPaths(banner))
	}
	version := versionLine.FindStringSubmatch(banner)
	if version == nil {
		return record, unusablef("%s does not work as LLVM's %s: its --version names no LLVM version; "+
			"name a working one, or its build or install folder", o.path, o.tool)
	}
	record = store.Tool{Fingerprint: o.fingerprint, Vendor: version[1],
		Version: strings.TrimSpace(version[1] + " LLVM version " + version[2])}
	if _, err := os.Stat(filepath.Join(o.path, "..", "..", "conda-meta")); err == nil && record.Vendor == "" {
		record.Vendor = condaChannel
	}
	record.Arguments = strings.Join(p.accepted(ctx, o.tool.Driver().IsolationArgs), " ")
	workDir.tools = map[Tool]store.Tool{o.tool: record}
	// Where LLVM's options are not the tool's own, neither is its banner.
	if !slices.Equal(o.tool.Driver().LLVMOptions("--version"), []string{"--version"}) {
		banner = p.try(ctx, "--version")
	}
	record.Assertions = strings.Contains(banner, "with assertions")
	// The banner cannot tell: statistics can be forced on without assertions.
	record.HasStatistics = strings.Contains(p.try(ctx, "-stats", "-stats-json"), "{\n\t\"")
	// A probe that failed to write would be stored as a missing feature.
	if data.DiskFull() {
		return record, fmt.Errorf("trying out %s: %w", o.path, syscall.ENOSPC)
	}
	return record, ctx.Err()
}

var otherVersionLine = regexp.MustCompile(`(?m)^ *(.*?) *\S+ version (\d\S*)`)

// describeOther describes a tool that has no driver of its own, from its --version alone.
func describeOther(fingerprint, banner string) store.Tool {
	record := store.Tool{Fingerprint: fingerprint, Version: "version unknown"}
	if version := otherVersionLine.FindStringSubmatch(banner); version != nil {
		record.Vendor, record.Version = version[1], strings.TrimSpace(version[1]+" LLVM version "+version[2])
	}
	record.Assertions = strings.Contains(banner, "with assertions")
	return record
}

// accepted filters by the driver's error messages, since old drivers exit with 0 under -###.
func (p prober) accepted(ctx context.Context, candidates []string) []string {
	return slices.DeleteFunc(slices.Clone(candidates), func(arg string) bool {
		printed, _ := p.ask(ctx, "", arg, "-###", "-fsyntax-only", "-x", "c", "-")
		return strings.Contains(printed, "error:")
	})
}

// hasTarget is not sure if the tool crashed.
func (p prober) hasTarget(ctx context.Context, triple string) (has, sure bool) {
	d := p.tool.Driver()
	printed, err := p.ask(ctx, "", append([]string{d.TargetFlag + triple}, d.TargetProbeArgs...)...)
	if d.RejectsUnknownTarget && err == nil || strings.Contains(printed, "not a recognized processor") {
		return true, true
	}
	exit, failed := errors.AsType[*exec.ExitError](err)
	return false, !failed || exit.Exited() && !DriverCrash.MatchString(printed)
}

// DriverCrash matches what clang prints when it has crashed and yet exits by itself.
var DriverCrash = regexp.MustCompile(`command failed (with exit code 1[3-9]\d|due to signal)`)

// ToolLackingTarget returns a tool that cannot compile for triple, or "". A tool that
// crashes passes, so that the files show the crash.
func (t *Toolchain) ToolLackingTarget(ctx context.Context, triple string) (Tool, error) {
	for _, tool := range AllTools {
		record, needed := t.Tools[tool]
		if !needed || tool.Driver().TargetFlag == "" {
			continue
		}
		known, err := t.data.KnowsTarget(record.Fingerprint, triple)
		if err != nil {
			return "", err
		}
		if known {
			continue
		}
		workDir, err := t.NewWorkDir()
		if err != nil {
			return "", err
		}
		has, sure := prober{workDir, tool}.hasTarget(ctx, triple)
		if err := workDir.Close(); err != nil {
			return tool, err
		}
		if ctx.Err() != nil || sure && !has {
			return tool, ctx.Err()
		}
		if has {
			if err := t.data.SaveTarget(record.Fingerprint, triple); err != nil {
				return "", err
			}
		}
	}
	return "", nil
}

func (t *Toolchain) checkTarget(ctx context.Context, name, triple string) error {
	tool, err := t.ToolLackingTarget(ctx, triple)
	if err != nil || tool == "" {
		return err
	}
	return fmt.Errorf("the %s of %s cannot compile for %s, the corpus's target; "+
		"build it with %s in LLVM_TARGETS_TO_BUILD, or use a corpus for another target",
		tool, name, triple, cmp.Or(backendOf(triple), "that target"))
}
