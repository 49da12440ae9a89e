package store

import (
	"encoding/binary"
	"errors"

	"tracker/measure"
)

// packedTree is the first byte of a packed call tree. No gob, in which trees used to be stored, starts with it.
const packedTree = 0

// packTree writes varints: the lengths of the tree's lists, its strings, and then each list's fields in order.
// Each string is written once, since most frames repeat a long path and a long name.
func packTree(t *measure.CallTree) []byte {
	var texts []string
	textIDs := map[string]int32{}
	lists := make([]byte, 0, 12*len(t.Nodes))
	add := func(numbers ...int64) {
		for _, number := range numbers {
			lists = binary.AppendVarint(lists, number)
		}
	}
	id := func(text string) int64 { return int64(measure.Intern(textIDs, &texts, text, text)) }
	for _, f := range t.Functions {
		add(id(f.Name), int64(f.Code))
	}
	frames := 0
	for _, site := range t.Sites {
		add(int64(site.Function), int64(site.Runs), int64(len(site.Frames)))
		for _, frame := range site.Frames {
			add(id(frame.File), int64(frame.Line), id(frame.Function))
		}
		frames += len(site.Frames)
	}
	for i, node := range t.Nodes {
		function := 2 * int64(node.Function)
		if node.Recursive {
			function++
		}
		add(int64(i)-int64(node.Parent), function, int64(node.Site), int64(node.Calls), int64(node.Self))
	}
	var previous measure.LineCost
	for _, line := range t.Lines {
		add(int64(line.Node-previous.Node), int64(line.Site-previous.Site), int64(line.Instructions))
		previous = line
	}

	packed := []byte{packedTree}
	for _, length := range []int{len(texts), len(t.Functions), len(t.Sites), frames, len(t.Nodes), len(t.Lines)} {
		packed = binary.AppendUvarint(packed, uint64(length))
	}
	for _, text := range texts {
		packed = append(binary.AppendUvarint(packed, uint64(len(text))), text...)
	}
	return append(packed, lists...)
}

func unpackTree(packed []byte) (*measure.CallTree, error) {
	r := &varints{content: packed[1:]}
	texts := listOf[string](r)
	t := &measure.CallTree{Functions: listOf[measure.Symbol](r), Sites: listOf[measure.Site](r)}
	frames := listOf[measure.SourceLine](r)
	t.Nodes, t.Lines = listOf[measure.CallNode](r), listOf[measure.LineCost](r)
	for i := range texts {
		texts[i] = r.text()
	}
	texts = append(texts, "")
	text := func() string { return texts[r.within(r.nextSigned(), len(texts)-1)] }
	for i := range t.Functions {
		t.Functions[i] = measure.Symbol{Name: text(), Code: r.nextSigned()}
	}
	for i := range t.Sites {
		site := measure.Site{Function: int32(r.nextSigned()), Runs: r.nextSigned()}
		if depth := r.within(r.nextSigned(), len(frames)); depth > 0 {
			site.Frames, frames = frames[:depth:depth], frames[depth:]
		}
		for j := range site.Frames {
			site.Frames[j] = measure.SourceLine{File: text(), Line: int(r.nextSigned()), Function: text()}
		}
		t.Sites[i] = site
	}
	for i := range t.Nodes {
		parent, function := int32(i)-int32(r.nextSigned()), int64(r.nextSigned())
		t.Nodes[i] = measure.CallNode{
			Parent: parent, Function: int32(function >> 1), Recursive: function&1 == 1,
			Site: int32(r.nextSigned()), Calls: r.nextSigned(), Self: r.nextSigned(),
		}
	}
	var line measure.LineCost
	for i := range t.Lines {
		line.Node += int32(r.nextSigned())
		line.Site += int32(r.nextSigned())
		line.Instructions = r.nextSigned()
		t.Lines[i] = line
	}
	if r.damaged {
		return nil, errors.New("stored call stacks are damaged")
	}
	return t, nil
}

// listOf reads a length, and returns a list of so many zeros.
func listOf[Item any](r *varints) []Item {
	if length := r.length(); length > 0 {
		return make([]Item, length)
	}
	return nil
}
