package main

import (
	"fmt"
	"syscall"

	"github.com/spf13/cobra"

	"tracker/bench"
	"tracker/bench/config"
	"tracker/counter"
	"tracker/counter/counters"
	"tracker/pipeline/toolchain"
	"tracker/reports"
	"tracker/reports/console"
	"tracker/store"
	"tracker/store/cache"
)

// shareFlags gives a command the flags of some settings, for loadSettings to read.
func shareFlags(cmd *cobra.Command, names ...string) {
	defaults := config.Defaults()
	cmd.Flags().SortFlags = false
	cmd.PersistentFlags().SortFlags = false
	for _, name := range names {
		cmd.PersistentFlags().AddFlag(defaults.Flag(name))
	}
}

func addSideFlags(cmd *cobra.Command, from, to *string) {
	cmd.Flags().StringVar(from, "from", "", "the old toolchain, `A`")
	cmd.Flags().StringVar(to, "to", "", "the new toolchain, `B`")
}

// loadSettings also checks, before any work, that the report can be written.
func loadSettings(cmd *cobra.Command) (*config.Settings, error) {
	s, err := config.Load(cmd.Flags())
	if err != nil {
		return nil, err
	}
	if err := reports.Format(s.Format).Check(); err != nil {
		return nil, err
	}
	return s, checkDestination("--html", s.HTML)
}

// withData reads a command's settings, and does its work on the data folder that they name.
func withData(cmd *cobra.Command, open func(dir string) (*store.Store, error),
	work func(*config.Settings, *store.Store) error) error {
	s, err := loadSettings(cmd)
	if err != nil {
		return err
	}
	data, err := open(s.Data)
	if err != nil {
		return err
	}
	defer data.Close()
	return work(s, data)
}

// A session is a command at work on a data folder, with all that its settings name.
type session struct {
	*config.Settings
	cmd      *cobra.Command
	readOnly bool // the command measures nothing

	// These are set by open.
	bench   *bench.Bench
	request bench.Request // but for its two sides
}

// inSession reads a command's settings, and does its work.
func inSession(cmd *cobra.Command, work func(*session) error) error {
	settings, err := loadSettings(cmd)
	if err != nil {
		return err
	}
	return (&session{Settings: settings, cmd: cmd}).open(work)
}

// inSessionOn is inSession for a command with a FILE, whose full name in the corpus it passes to work.
func inSessionOn(cmd *cobra.Command, name string, work func(s *session, path string) error) error {
	settings, err := loadSettings(cmd)
	if err != nil {
		return err
	}
	settings.NamedFile = name
	return (&session{Settings: settings, cmd: cmd}).open(func(s *session) error {
		path, err := s.FileIn(s.request.Corpus)
		if err != nil {
			return err
		}
		return work(s, path)
	})
}

// open does work with the counter, the data folder and any cluster that the settings name.
func (s *session) open(work func(*session) error) error {
	timeout, err := s.ToolTimeout()
	if err != nil {
		return err
	}
	counter, err := s.newCounter()
	if err != nil {
		return err
	}
	defer counter.Flush()
	openData := store.Open
	if s.readOnly {
		openData = store.OpenExisting
	}
	data, err := openData(s.Data)
	if err != nil {
		return err
	}
	defer data.Close()
	s.bench = s.NewBench(s.newProvider(data), counter, timeout)
	progress := console.NewProgress(s.cmd.ErrOrStderr())
	s.bench.Progress, s.bench.Toolchains.Building = progress, progress.Building
	if s.request, err = s.NewRequest(data); err != nil {
		return err
	}
	err = s.withCluster(work)
	// Git, for one, does not say why it could not write.
	if err != nil && !data.ReadOnly() && data.DiskFull() && !cache.SaysDiskFull(err.Error()) {
		return fmt.Errorf("%w\n%s: %w", err, s.Data, syscall.ENOSPC)
	}
	return err
}

func (s *session) newProvider(data *store.Store) *toolchain.Provider {
	p := s.NewProvider(data)
	p.Warn, p.IsReport = s.warn, reports.IsReport
	return p
}

func (s *session) newCounter() (counter.Counter, error) {
	c, warning, err := counters.Choose(s.Counter)
	if warning != "" {
		s.warn(warning)
	}
	// Stored counts can be shown where nothing can be counted.
	if err != nil && s.Counter == "" && s.readOnly {
		return counters.New(counters.Names[0])
	}
	return c, err
}

func (s *session) warn(message string) { warner(s.cmd)(message) }

func warner(cmd *cobra.Command) func(message string) {
	return func(message string) { cmd.PrintErrln("Warning:", reports.Sanitize(message)) }
}

// takeToolArgs gives each word after -- to --arg, and returns those before it.
func takeToolArgs(cmd *cobra.Command, args []string) ([]string, error) {
	dash := cmd.ArgsLenAtDash()
	if dash < 0 {
		return args, nil
	}
	for _, arg := range args[dash:] {
		if err := cmd.Flags().Set("arg", arg); err != nil {
			return nil, err
		}
	}
	return args[:dash], nil
}

// onlyToolArgs is noArguments for a command that takes the tool's arguments after --.
func onlyToolArgs(cmd *cobra.Command, args []string) error {
	args, err := takeToolArgs(cmd, args)
	if err != nil {
		return err
	}
	return noArguments(cmd, args)
}

// withToolArgs is a RunE for a command that has arguments of its own before --.
func withToolArgs(run func(*cobra.Command, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		// With nothing before it, -- only protects a name that starts with a dash.
		if cmd.ArgsLenAtDash() != 0 {
			var err error
			if args, err = takeToolArgs(cmd, args); err != nil {
				return err
			}
		}
		return run(cmd, args)
	}
}
