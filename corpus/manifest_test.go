package corpus

import (
	"strings"
	"testing"
)

func FuzzManifest(f *testing.F) {
	f.Add(`{"version":1,"tree":"t","flags":[["-DX"]],"files":[{"benchmark":"b","name":"a.c","hash":"h","source":"/a.c"},{"name":"b.ll"}],"links":[{"objects":[0],"args":["0.o"]}]}`)
	f.Add(`{"files":[{"source":"/a.c","flags":1}],"links":[{"objects":[-1]}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		m, err := readManifest(strings.NewReader(text))
		if err != nil {
			return
		}
		c := m.corpus("name", "/absent")
		for _, link := range c.Links {
			for _, object := range link.Objects {
				if c.Files[object].Source == nil {
					t.Errorf("%s links what has no source", link.Name)
				}
			}
		}
	})
}
