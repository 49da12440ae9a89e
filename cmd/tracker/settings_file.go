package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

func (s *settings) readFile() error {
	file, err := os.Open(settingsFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer file.Close()
	err = toml.NewDecoder(transform.NewReader(file, unicode.BOMOverride(transform.Nop))).DisallowUnknownFields().Decode(s)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return fmt.Errorf("%s:%d: unknown key %q; the keys are the flags of tracker run and gate but for from and to; "+
			"under [pipelines.NAME]: base, passes, arg, link-arg and plugin; and under [[accept]]: reason, up-to, pipeline, benchmark and file", settingsFile, line, strings.Join(unknown.Errors[0].Key(), "."))
	}
	if malformed, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := malformed.Position()
		return fmt.Errorf("%s:%d:%d: %w; text goes in quotes, a number does not, and a repeatable flag is a list, as in pipeline = [\"O2\"]", settingsFile, line, column, err)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", settingsFile, err)
	}
	return nil
}
