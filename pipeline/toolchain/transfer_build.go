package toolchain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"tracker/store"
)

// An Order is a build that Provider.Elsewhere has another machine do: it sends
// what Pack gives, and returns what Accept makes of the answer.
type Order struct {
	build build
}

// A PackedOrder is all that a machine without the repository needs for a build.
type PackedOrder struct {
	Revision    PackedRevision
	Settings    BuildSettings
	Variables   []string // the keyed ones, as NAME=VALUE
	Needs       Needs
	RetryFailed bool
	Rebuild     bool
	Host        []string
}

// A Delivery is what came of a PackedOrder.
type Delivery struct {
	Products []Parcel
	Log      string // its hash; empty if it is gone

	Failed, Transient bool
	Reason            string
}

// Name is that of the revision.
func (o *Order) Name() string { return o.build.source.Name }

// Pack puts the revision in a depot.
func (o *Order) Pack(ctx context.Context, depot store.Depot) (PackedOrder, error) {
	b := o.build
	revision, err := b.packRevision(ctx, depot, b.source)
	if err != nil {
		return PackedOrder{}, fmt.Errorf("cannot send %s: %w", b.source.Name, err)
	}
	needs := Needs{Target: b.needs.Target}
	for _, c := range b.wanted {
		needs.include(c)
	}
	settings := b.settings
	settings.LLVM = "" // the worker builds only what needs lists
	return PackedOrder{
		Revision: revision, Settings: settings, Variables: b.variables, Needs: needs,
		RetryFailed: b.RetryFailed, Rebuild: !b.RebuildSince.IsZero(), Host: DescribeHost(ctx, settings.Build),
	}, nil
}

func (n *Needs) include(c component) {
	if c.tool != "" {
		n.Tools = append(n.Tools, c.tool)
	} else {
		n.Plugins = append(n.Plugins, c.plugin)
	}
}

// Accept takes in the products and the log. It gives a *BuildFailure as a build here would.
func (o *Order) Accept(ctx context.Context, depot store.Depot, delivery Delivery) error {
	b := o.build
	if err := o.writeLog(func(path string) error {
		if delivery.Log == "" {
			return appendLine(path, "tracker: the machine that built this no longer has the log")
		}
		return depot.Get(ctx, delivery.Log, path)
	}); err != nil {
		return err
	}
	if delivery.Failed {
		return &BuildFailure{Name: b.source.Name, Log: b.log(), Reason: delivery.Reason, Transient: delivery.Transient}
	}
	if !slices.EqualFunc(delivery.Products, b.wanted, func(p Parcel, c component) bool { return p.component() == c }) {
		return fmt.Errorf("the build of %s gave something other than %s", b.source.Name, b.products)
	}
	for _, product := range delivery.Products {
		if err := b.toolchain.unpack(ctx, depot, product); err != nil {
			return err
		}
		record := store.Product{Build: b.record, Name: product.component().String(), Fingerprint: product.Fingerprint}
		if err := b.Data.SaveProduct(record); err != nil {
			return err
		}
	}
	return nil
}

// Fail gives the *BuildFailure, which is not recorded, for a build that no machine finished.
func (o *Order) Fail(reason string) error {
	err := o.writeLog(func(path string) error { return appendLine(path, "tracker: the build "+reason) })
	return cmp.Or(err, error(&BuildFailure{Name: o.Name(), Log: o.build.log(), Reason: reason, Transient: true}))
}

func (o *Order) writeLog(write func(path string) error) error {
	scratch, err := o.build.Data.TempDir()
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	draft := filepath.Join(scratch, "log")
	if err := write(draft); err != nil {
		return err
	}
	if err := errors.Join(os.Chmod(draft, 0o644), os.MkdirAll(filepath.Dir(o.build.log()), 0o777)); err != nil {
		return err
	}
	return os.Rename(draft, o.build.log())
}

// Fulfil builds an order here, unless data has its products, and puts them in the depot.
func (order PackedOrder) Fulfil(ctx context.Context, data *store.Store, depot store.Depot, building func(name, log string) (done func())) (d Delivery, err error) {
	p := &Provider{
		Data: data, BuildSettings: order.Settings, RetryFailed: order.RetryFailed, Building: building,
		requestedVariables: append([]string{}, order.Variables...),
	}
	if order.Rebuild {
		p.RebuildSince = time.Now()
	}
	ForgetHost()
	if difference := HostDifference(DescribeHost(ctx, p.Build), order.Host); difference != "" {
		return d, errors.New("it would build differently: " + difference)
	}
	if p.Repo, err = data.TempDir(); err != nil {
		return d, err
	}
	defer os.RemoveAll(p.Repo)
	source, err := p.unpackRevision(ctx, depot, order.Revision)
	if err != nil {
		return d, err
	}
	r, err := p.recipe(ctx, source, order.Needs.Target)
	if err != nil {
		return d, err
	}
	// Whether the tools suit the corpus is for the sender to say.
	t, err := lookup{Provider: p, needs: order.Needs, needFiles: true, mayBuild: true}.collect(ctx, source)
	if failure, failed := errors.AsType[*BuildFailure](err); failed {
		d, err = Delivery{Failed: true, Transient: failure.Transient, Reason: failure.Reason}, nil
	} else if err == nil {
		d.Products, err = t.Pack(ctx, depot, order.Needs)
	}
	log := data.Path(logName(store.Build{Recipe: r.id, Source: source.id()}, fmt.Sprint(order.Needs.components())))
	if err == nil && isFile(log) {
		d.Log, err = data.Offer(ctx, depot, log)
	}
	return d, err
}
