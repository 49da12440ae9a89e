package main

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"tracker/pipeline/toolchain/llvmtest"
)

var update = flag.Bool("update", false, "rewrite the files in testdata/json")

// A shape maps each path in a JSON document, such as .pipelines[].name, to the types that it may
// have. One of those is "absent" for a key that may be left out.
type shape map[string][]string

func (s shape) add(path, kind string) {
	if !slices.Contains(s[path], kind) {
		s[path] = append(s[path], kind)
	}
}

func (s shape) String() string {
	var text strings.Builder
	for _, path := range slices.Sorted(maps.Keys(s)) {
		if path != "" {
			fmt.Fprintln(&text, path, strings.Join(slices.Sorted(slices.Values(s[path])), "|"))
		}
	}
	return text.String()
}

func jsonType(value any) string {
	switch value.(type) {
	case map[string]any:
		return "object"
	case []any:
		return "array"
	case string:
		return "string"
	case float64:
		return "number"
	case bool:
		return "boolean"
	}
	return "null"
}

// walkJSON visits a decoded value, and all that it holds.
func walkJSON(path string, value any, visit func(path string, value any)) {
	visit(path, value)
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			walkJSON(path+"."+key, child, visit)
		}
	case []any:
		for _, element := range value {
			walkJSON(path+"[]", element, visit)
		}
	}
}

// shapeOfOutput is what these documents have.
func shapeOfOutput(t *testing.T, documents ...string) shape {
	s := shape{}
	for _, document := range documents {
		walkJSON("", decodeJSON(t, document), func(path string, value any) { s.add(path, jsonType(value)) })
	}
	return s
}

// shapeOfType is all that encoding/json can make of a Result.
func shapeOfType[Result any]() shape {
	s := shape{}
	s.addType("", reflect.TypeFor[Result]())
	return s
}

func (s shape) addType(path string, t reflect.Type) {
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		s.addNull(path)
		s.addType(path, t.Elem())
	case kind == reflect.Slice:
		s.addNull(path)
		fallthrough
	case kind == reflect.Array:
		s.add(path, "array")
		s.addType(path+"[]", t.Elem())
	case kind == reflect.String || t == reflect.TypeFor[time.Time]():
		s.add(path, "string")
	case kind == reflect.Struct:
		s.add(path, "object")
		s.addFields(path, t)
	case kind == reflect.Bool:
		s.add(path, "boolean")
	case kind >= reflect.Int && kind <= reflect.Float64:
		s.add(path, "number")
	default:
		panic(fmt.Sprintf("addType has no case for %s, a %s", path, t))
	}
}

// addNull knows that omitempty leaves out what would be null.
func (s shape) addNull(path string) {
	if !slices.Contains(s[path], "absent") {
		s.add(path, "null")
	}
}

// addFields takes embedded structs last, since a key of the outer one hides theirs.
func (s shape) addFields(path string, t reflect.Type) {
	for queue := []reflect.Type{t}; len(queue) > 0; queue = queue[1:] {
		for field := range queue[0].Fields() {
			name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
			key := path + "." + cmp.Or(name, field.Name)
			switch {
			case field.Anonymous && name == "" && field.Type.Kind() == reflect.Pointer:
				queue = append(queue, field.Type.Elem())
			case field.Anonymous && name == "":
				queue = append(queue, field.Type)
			case field.IsExported() && name != "-" && s[key] == nil:
				if strings.Contains(options, "omit") {
					s.add(key, "absent")
				}
				s.addType(key, field.Type)
			}
		}
	}
}

// check fails unless a command's output fits the shape, and has a value at each of the paths.
func (s shape) check(t *testing.T, document string, paths ...string) {
	t.Helper()
	required := map[string][]string{}
	for path, kinds := range s {
		dot := strings.LastIndex(path, ".")
		if dot >= 0 && !strings.HasSuffix(path, "[]") && !slices.Contains(kinds, "absent") {
			required[path[:dot]] = append(required[path[:dot]], path[dot+1:])
		}
	}
	problems, filled := map[string]bool{}, map[string]bool{}
	walkJSON("", decodeJSON(t, document), func(path string, value any) {
		if !slices.Contains(s[path], jsonType(value)) {
			problems[fmt.Sprintf("%s has the type %s, want one of %v", path, jsonType(value), s[path])] = true
		}
		if value != nil {
			filled[path] = true
		}
		object, isObject := value.(map[string]any)
		for _, key := range required[path] {
			if _, present := object[key]; isObject && !present {
				problems[path+"."+key+" is missing"] = true
			}
		}
	})
	for _, path := range paths {
		if !filled[path] {
			problems[path+" has no value"] = true
		}
	}
	if len(problems) > 0 {
		t.Error(strings.Join(slices.Sorted(maps.Keys(problems)), "\n"))
	}
}

func (s shape) matchesGolden(t *testing.T, name string) {
	t.Helper()
	path := "testdata/json/" + name + ".txt"
	if *update {
		llvmtest.Must(t, os.WriteFile(path, []byte(s.String()), 0o666))
	}
	want, err := os.ReadFile(path)
	llvmtest.Must(t, err)
	if diff := udiff.Unified(path, "now", string(want), s.String()); diff != "" {
		t.Errorf("the keys have changed; scripts rely on the old ones, but for new ones run with -update:\n%s", diff)
	}
}
