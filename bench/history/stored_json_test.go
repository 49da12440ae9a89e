package history

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"tracker/corpus"
	"tracker/measure"
	"tracker/pipeline"
	"tracker/pipeline/toolchain"
	"tracker/store"
)

// storedJSON has each type that the data folder keeps as JSON, as the first release spelled it.
// No value is zero, so that a key that is no longer read shows.
var storedJSON = []struct {
	released string
	want     any
}{
	{
		`{"Inputs":[{"Benchmark":"numbers","Name":"set.c","Hash":"ef02","Size":2628,"IsLink":true}],
		"Clang":"22.1.8","Warnings":["careful"],"Frozen":true,"Links":1}`,
		&listing{
			Inputs: []measure.Input{{Benchmark: "numbers", Name: "set.c", Hash: "ef02", Size: 2628, IsLink: true}},
			Corpus: measure.Corpus{Clang: "22.1.8", Warnings: []string{"careful"}, Frozen: true, Links: 1},
		},
	},
	{
		`{"Pipeline":{"Name":"mine","Tool":"opt","Passes":"dse","Args":["-a"],"LinkArgs":["-l"],"Plugins":["p.so"],
		"SizeAttributes":"optsize","OptimizeFirst":"sroa","OwnFilesOnly":true},
		"Args":["-b"],"Counter":"translate","Explains":true,"Build":"make","Bin":"build/bin","LLVM":"llvm-22"}`,
		&definition{
			Pipeline: pipeline.Pipeline{
				Name: "mine", Tool: toolchain.Opt, Passes: "dse", Args: []string{"-a"}, LinkArgs: []string{"-l"},
				Plugins: []string{"p.so"}, SizeAttributes: "optsize", OptimizeFirst: "sroa", OwnFilesOnly: true,
			},
			Args: []string{"-b"}, Counter: "translate", Profiled: true,
			Build: "make", Bin: "build/bin", LLVM: "llvm-22",
		},
	},
	{
		`{"Fingerprint":"abc1","Version":"22.1.8","Vendor":"Debian","Assertions":true,"HasStatistics":true}`,
		&measure.Toolchain{
			Fingerprint: "abc1", Version: "22.1.8", Vendor: "Debian", Assertions: true, HasStatistics: true,
		},
	},
	{
		`{"Result":[{"name":"AA","analysis":true,"instructions":335,"runs":2,"requested":14}],"Problem":"late"}`,
		&store.PassCosts{
			Result:  []measure.PassCost{{Name: "AA", Analysis: true, Instructions: 335, Runs: 2, Requested: 14}},
			Problem: "late",
		},
	},
	{
		`{"Result":{"OutputHashes":["ccb6","dd72"],"Remarks":[{"inline":1},{"inline":2}],
		"Diff":{"same":true,"text":"+store","truncated":true,"functions":["set"]}},"Problem":"late"}`,
		&store.OutputCheck{
			Result: &measure.OutputCheck{
				OutputHashes: [2]string{"ccb6", "dd72"}, Remarks: [2]map[string]int64{{"inline": 1}, {"inline": 2}},
				Diff: &measure.Diff{Same: true, Text: "+store", Truncated: true, Functions: []string{"set"}},
			},
			Problem: "late",
		},
	},
	{
		`[{"Name":"work","Code":18254626272098435063}]`,
		&[]measure.Symbol{{Name: "work", Code: 18254626272098435063}},
	},
	{
		`{"version":1,"origin":"/src","clang":"22.1.8","target":"x86_64-pc-linux-gnu","tree":"24d6",
		"warnings":["careful"],"flags":[["-O2"],["-g"]],
		"files":[{"benchmark":"numbers","name":"set.c","hash":"ef02","size":2628,"source":"src/set.c","flags":1}],
		"links":[{"benchmark":"numbers","name":"program","objects":[0],"args":["-lm"]}]}`,
		&corpus.Manifest{
			Version: 1, Origin: "/src", Clang: "22.1.8", Target: "x86_64-pc-linux-gnu", TreeHash: "24d6",
			Warnings: []string{"careful"}, Flags: [][]string{{"-O2"}, {"-g"}},
			Files: []corpus.FrozenFile{
				{Benchmark: "numbers", Name: "set.c", Hash: "ef02", Size: 2628, Source: "src/set.c", Flags: 1},
			},
			Links: []corpus.FrozenLink{
				{Benchmark: "numbers", Name: "program", Objects: []int{0}, Args: []string{"-lm"}},
			},
		},
	},
}

func TestReleasedJSONIsStillRead(t *testing.T) {
	for _, stored := range storedJSON {
		got := reflect.New(reflect.TypeOf(stored.want).Elem()).Interface()
		decoder := json.NewDecoder(strings.NewReader(stored.released))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(got); err != nil || !reflect.DeepEqual(got, stored.want) {
			t.Errorf("read %+v, want %+v: %v", got, stored.want, err)
		}
	}
}

func TestEveryStoredFieldHasAJSONKey(t *testing.T) {
	var check func(reflect.Type)
	check = func(stored reflect.Type) {
		switch stored.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
			check(stored.Elem())
		case reflect.Struct:
			for field := range stored.Fields() {
				key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
				if key == "-" || !field.IsExported() && !field.Anonymous {
					continue
				}
				if key == "" && !field.Anonymous {
					t.Errorf("%s.%s has no JSON key, so renaming it would lose what is stored", stored, field.Name)
				}
				check(field.Type)
			}
		}
	}
	for _, stored := range storedJSON {
		check(reflect.TypeOf(stored.want))
	}
}
