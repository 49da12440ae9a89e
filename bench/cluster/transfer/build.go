package transfer

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"tracker/pipeline/toolchain"
)

// A Build is all that a machine without the repository needs to build a revision.
// The coordinator calls PutBuild, a worker RunBuild, and the coordinator AcceptBuild.
type Build struct {
	Request  toolchain.BuildRequest
	Revision Revision
	Host     []string // the coordinator's toolchain.DescribeHost
}

// A BuildResult is a worker's answer to a Build.
type BuildResult struct {
	Products []toolchain.Manifest
	Failure  *toolchain.BuildFailure // if set, there are no products
	Log      string                  // a hash; empty if the log is gone
}

// PutBuild uploads the revision of a build.
func (e Endpoint) PutBuild(ctx context.Context, b *toolchain.RemoteBuild) (Build, error) {
	revision, err := e.putRevision(ctx, b.Repo, b.Request.Source)
	if err != nil {
		return Build{}, fmt.Errorf("cannot send %s: %w", b.Request.Source.Name, err)
	}
	return Build{b.Request, revision, toolchain.DescribeHost(ctx, b.Request.Settings.Build)}, nil
}

// RunBuild builds here, and uploads the products and the log. Code that does not build gives a result, not an error.
func (e Endpoint) RunBuild(ctx context.Context, b Build,
	building func(name, log string) (done func())) (result BuildResult, err error) {
	toolchain.ForgetHost()
	host := toolchain.DescribeHost(ctx, b.Request.Settings.Build)
	if difference := toolchain.HostDifference(host, b.Host); difference != "" {
		return result, errors.New("it would build differently: " + difference)
	}
	repo, err := e.Data.TempDir()
	if err != nil {
		return result, err
	}
	defer os.RemoveAll(repo)
	if err := e.getRevision(ctx, b.Revision, b.Request.Source, repo); err != nil {
		return result, err
	}
	tools, log, err := b.Request.Run(ctx, e.Data, repo, building)
	if failure, failed := errors.AsType[*toolchain.BuildFailure](err); failed {
		result.Failure = failure
	} else if err != nil {
		return result, err
	} else if result.Products, err = e.PutToolchain(ctx, tools, b.Request.Needs); err != nil {
		return result, err
	}
	if _, err := os.Stat(log); err != nil {
		return result, nil
	}
	result.Log, err = e.putFile(ctx, log)
	return result, err
}

// AcceptBuild downloads the log and the products. It returns a *toolchain.BuildFailure as a local build would.
func (e Endpoint) AcceptBuild(ctx context.Context, b *toolchain.RemoteBuild, result BuildResult) error {
	if err := e.replaceLog(ctx, b.Log, result.Log, "the machine that built this no longer has the log"); err != nil {
		return err
	}
	if f := result.Failure; f != nil {
		return &toolchain.BuildFailure{Name: b.Request.Source.Name, Log: b.Log, Reason: f.Reason,
			Transient: f.Transient}
	}
	return b.Accept(ctx, result.Products, e.Blobs.Get)
}

// AbandonBuild returns the transient *toolchain.BuildFailure for a build that no worker finished.
func (e Endpoint) AbandonBuild(ctx context.Context, b *toolchain.RemoteBuild, reason string) error {
	if err := e.replaceLog(ctx, b.Log, "", "the build "+reason); err != nil {
		return err
	}
	return &toolchain.BuildFailure{Name: b.Request.Source.Name, Log: b.Log, Reason: reason, Transient: true}
}

// replaceLog atomically replaces a log by a blob or, if hash is empty, by a note.
func (e Endpoint) replaceLog(ctx context.Context, log, hash, note string) error {
	scratch, err := e.Data.TempDir()
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	draft := filepath.Join(scratch, "log")
	if hash == "" {
		err = os.WriteFile(draft, []byte("tracker: "+note+"\n"), 0o666)
	} else {
		err = e.Blobs.Get(ctx, hash, draft)
	}
	if err != nil {
		return err
	}
	if err := os.Chmod(draft, 0o644); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(log), 0o777); err != nil {
		return err
	}
	return os.Rename(draft, log)
}
