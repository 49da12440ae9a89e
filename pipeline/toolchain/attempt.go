package toolchain

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"tracker/internal/proc"
)

// An attempt is one try at a build, in a checkout that it has to itself.
type attempt struct {
	build
	script    script
	checkout  checkout
	untrimmed bool // nothing is omitted from the checkout

	// These are set during the attempt.
	tree       string
	files      []string // those of the trimmed tree
	configured bool     // ninja was started
}

func (a *attempt) stateKey() string {
	return shortKey(a.checkout.folder, a.script.configure, a.record.Environment, a.record.SearchPath)
}

// run builds incrementally where that is known to give the same tools, and otherwise from scratch.
func (a *attempt) run(ctx context.Context) error {
	state, err := a.checkout.consumeState()
	if err != nil {
		return err
	}
	obstacle, err := a.checkOutOnTop(ctx, state)
	if err != nil {
		obstacle = "the last build could not be examined: " + err.Error()
	}
	if obstacle == "" {
		obstacle, err = a.runIncremental(ctx, *state)
		if obstacle == "" {
			return err
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return a.runClean(ctx, obstacle)
}

// runIncremental returns an obstacle if it finds, after building, that a clean build is needed.
func (a *attempt) runIncremental(ctx context.Context, state buildState) (obstacle string, err error) {
	if err := appendLine(a.log(), "tracker: an incremental build"); err != nil {
		return "", err
	}
	buildErr := a.runScript(ctx, state)
	if _, failed := errors.AsType[*BuildFailure](buildErr); buildErr != nil && !failed {
		return "", buildErr
	}
	checked, err := a.checkout.consumeState()
	if checked == nil || err != nil {
		return "what the build read is not known", err
	}
	if obstacle, err = a.checkGeneratedFiles(ctx); obstacle != "" || err != nil {
		return obstacle, err
	}
	return "", errors.Join(buildErr, a.checkout.saveState(*checked))
}

func (a *attempt) runClean(ctx context.Context, reason string) error {
	if err := appendLine(a.log(), "tracker: a clean build, because "+reason); err != nil {
		return err
	}
	if err := a.checkout.wipe(); err != nil {
		return err
	}
	err := a.prepare(ctx)
	if err == nil {
		err = a.checkout.Update(ctx, a.tree)
	}
	if err != nil {
		return fmt.Errorf("cannot check out %s: %w; if %s is a partial clone, "+
			"check that commit out there once to fetch its files", a.source.Name, err, a.Repo)
	}
	a.warnOfHiddenVariables(a.checkout.Dir, a.env())
	return a.runScript(ctx, buildState{Key: a.stateKey(), Cleaned: time.Now(), Reads: newReads()})
}

// prepare initializes the checkout's repository, and finds the tree to build.
func (a *attempt) prepare(ctx context.Context) (err error) {
	if err := a.checkout.Init(ctx, a.source.Commit); err != nil {
		return err
	}
	if a.tree, err = a.checkout.Trim(ctx, a.source.treeName(), a.script.omitted); err != nil {
		return err
	}
	if a.files, err = a.checkout.Files(ctx, a.tree); err != nil {
		return err
	}
	if a.untrimmed || len(a.script.omitted) > 0 && a.asksForOmitted(ctx) {
		a.tree = a.source.treeName()
		a.untrimmed = true
	}
	return nil
}

func (a *attempt) env() []string {
	env := append(buildEnvironment(a.variables), cacheSalt(a.files))
	if a.script.relocatable {
		env = append(env, "CCACHE_BASEDIR="+a.checkout.Dir)
	}
	return env
}

func (a *attempt) runInCheckout(ctx context.Context, log string, argv ...string) (status int, err error) {
	return a.runLogged(ctx, &exec.Cmd{Args: argv, Dir: a.checkout.Dir, Env: a.env()}, log)
}

// runScript runs the build command, and saves the state if a later build may start from this one.
func (a *attempt) runScript(ctx context.Context, state buildState) error {
	if a.script.compile != "" && !a.settings.Incremental {
		return a.runRecordingReads(ctx, state)
	}
	err := a.runShell(ctx, a.script.configure+" "+a.script.compile)
	if err != nil || !a.settings.Incremental {
		return err
	}
	return a.checkout.saveState(state)
}

// runRecordingReads adds the files that the build reads to the state.
func (a *attempt) runRecordingReads(ctx context.Context, state buildState) error {
	marker := filepath.Join(a.checkout.folder, "configured")
	if err := os.WriteFile(marker, nil, 0o666); err != nil {
		return err
	}
	command := a.script.configure + " true <" + shellquote.Join(marker) + " && " + a.script.compile
	// Ninja logs each finished step, so once ninja has started, a killed build can be resumed.
	resumable := func(soFar reads) {
		soFar.CompileKnown = false
		_ = a.checkout.saveState(buildState{Key: state.Key, Cleaned: state.Cleaned, Reads: soFar}) // best effort
	}
	files, err := a.checkout.Files(ctx, a.tree)
	if err != nil {
		return err
	}
	watcher, err := watchReads(a.checkout.Dir, marker, files, state.Reads, resumable)
	if err != nil {
		a.warnOnce(fmt.Sprintf("every build is a clean one, because inotify cannot watch what it reads (%v); "+
			"raise the sysctls fs.inotify.max_user_watches and max_user_instances", err))
		return a.runShell(ctx, command)
	}
	buildErr := a.runShell(ctx, command)
	if err := watcher.stop(); err != nil || !watcher.configured {
		return errors.Join(buildErr, err)
	}
	a.configured = true
	state.Reads = watcher.reads
	return errors.Join(buildErr, a.checkout.saveState(state))
}

// lacksCommand matches how make and ninja report a step whose command is not installed.
var lacksCommand = regexp.MustCompile(`(?m)\] Error 127$|sh: .*: (command )?not found$`)

func (a *attempt) runShell(ctx context.Context, command string) error {
	status, err := a.runInCheckout(ctx, a.log(), "/bin/sh", "-c", strings.TrimSuffix(command, " "))
	if status == 0 || err != nil {
		return err
	}
	// From 126 up, the shell could not start the command or a signal ended it.
	tail := LogTail(a.log(), 50)
	transient := status >= 126 || proc.MachineFault.MatchString(tail) || lacksCommand.MatchString(tail)
	return &BuildFailure{Name: a.source.Name, Log: a.log(), Transient: transient}
}

var lacksFile = regexp.MustCompile(`No such file|not found|[Cc]ould not find|missing and no known rule`)

// mayNeedOmittedFiles reports whether a failure could be the fault of the trimmed checkout.
func (a *attempt) mayNeedOmittedFiles() bool {
	if !a.configured {
		return true
	}
	log, err := os.ReadFile(a.log())
	_, compiling, _ := strings.Cut(string(log), "\nFAILED: ")
	return err != nil || compiling == "" || lacksFile.MatchString(compiling)
}
