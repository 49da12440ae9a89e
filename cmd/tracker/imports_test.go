package main

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"tracker/pipeline/toolchain/llvmtest"
)

// mayImport gives the top-level folders that each one may import, besides itself. docs/architecture.md draws it.
var mayImport = map[string][]string{
	"measure":  {},
	"internal": {},
	"counter":  {"measure", "internal"},
	"store":    {"measure"},
	"analysis": {"measure"},
	"corpus":   {"measure", "internal", "store"},
	"pipeline": {"measure", "internal", "store", "counter", "corpus"},
	"bench":    {"measure", "internal", "store", "counter", "corpus", "pipeline", "analysis"},
	"reports":  {"measure", "analysis"},
}

// mayImportAnything are the packages that join the others. Only cmd/tracker imports them.
var mayImportAnything = []string{"cmd/tracker", "reports/web", "reports/console"}

type goPackage struct {
	ImportPath    string
	Imports, Deps []string
}

func projectPackages(t *testing.T) (packages []goPackage) {
	listing, err := exec.Command("go", "list", "-json=ImportPath,Imports,Deps", "tracker/...").Output()
	llvmtest.Must(t, err)
	for decoder := json.NewDecoder(bytes.NewReader(listing)); decoder.More(); {
		var p goPackage
		llvmtest.Must(t, decoder.Decode(&p))
		packages = append(packages, p)
	}
	return packages
}

// folderOf returns "" for a package from outside the project.
func folderOf(importPath string) string {
	rest, own := strings.CutPrefix(importPath, "tracker/")
	if !own {
		return ""
	}
	folder, _, _ := strings.Cut(rest, "/")
	return folder
}

func TestImportsRunOneWay(t *testing.T) {
	for _, p := range projectPackages(t) {
		from := folderOf(p.ImportPath)
		if slices.Contains(mayImportAnything, strings.TrimPrefix(p.ImportPath, "tracker/")) {
			continue
		}
		for _, imported := range p.Imports {
			to := folderOf(imported)
			if to != "" && to != from && !slices.Contains(mayImport[from], to) {
				t.Errorf("%s imports %s", p.ImportPath, imported)
			}
			if slices.Contains(mayImportAnything, strings.TrimPrefix(imported, "tracker/")) {
				t.Errorf("%s imports %s", p.ImportPath, imported)
			}
			thirdParty := to == "" && strings.Contains(strings.Split(imported, "/")[0], ".")
			if thirdParty && (from == "measure" || from == "analysis" && !strings.HasPrefix(imported, "golang.org/x/perf/")) {
				t.Errorf("%s imports %s", p.ImportPath, imported)
			}
		}
		for _, linked := range p.Deps {
			if from == "reports" && (strings.Contains(linked, "nats-io") || strings.Contains(linked, "sqlite")) {
				t.Errorf("%s links %s", p.ImportPath, linked)
			}
		}
	}
}
