package config

import (
	"fmt"
	"math"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"

	"tracker/pipeline/toolchain"
)

// Enough for a build folder of clang and lld, and some dozens of their builds.
const defaultCacheLimit = "20GB"

// Resources keep tools and builds from taking the machine.
type Resources struct {
	MaxMemory    string `toml:"max-memory"`
	BuildTimeout string `toml:"build-timeout"`
	MaxSize      string `toml:"max-size"`

	limits     toolchain.Limits // these two are set by apply
	CacheLimit int64            `toml:"-"`
}

func (s *Resources) bind(flags *pflag.FlagSet) {
	flags.StringVar(&s.MaxMemory, "max-memory", "", "stop the largest tool when all together hold more than `SIZE`, such as 8GB (default 3/4 of the machine's memory)")
	flags.StringVar(&s.BuildTimeout, "build-timeout", "", "wall `TIME` per build, such as 3h (default 24h, or 1h with no output and no CPU use)")
	flags.StringVar(&s.MaxSize, "max-size", defaultCacheLimit, "the `SIZE` that the cache may keep, such as 5GB")
}

func (s *Resources) apply() error {
	var limits toolchain.Limits
	if s.MaxMemory != "" {
		bytes, err := humanize.ParseBytes(s.MaxMemory)
		if err != nil || bytes < 1e6 {
			return fmt.Errorf("--max-memory is %q; give a size with its unit, such as 8GB or 500MiB", s.MaxMemory)
		}
		limits.Memory = int64(min(bytes, math.MaxInt64))
	}
	if s.BuildTimeout != "" {
		var err error
		if limits.BuildTimeout, err = time.ParseDuration(s.BuildTimeout); err != nil || limits.BuildTimeout <= 0 {
			return fmt.Errorf("--build-timeout is %q; give a time above zero with its unit, such as 90m or 3h", s.BuildTimeout)
		}
	}
	size, err := humanize.ParseBytes(s.MaxSize)
	if err != nil {
		return fmt.Errorf("--max-size is %q; give a size such as 5GB or 500MiB, or 0 to empty the cache", s.MaxSize)
	}
	s.limits, s.CacheLimit = limits, int64(min(size, math.MaxInt64))
	toolchain.SetLimits(limits)
	return nil
}
