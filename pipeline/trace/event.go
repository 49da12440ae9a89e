package trace

import (
	"bytes"
	"encoding/json"
)

// An event is one object of a time trace. A JSON decoder would take as long as the compiler did, so this
// file relies on how LLVM writes: with no spaces, and with the key "pid" before all others that matter.
type event struct {
	phase, name, detail     []byte
	thread, start, duration int64
}

// eventStart cannot occur in a string, where its quote would be escaped. It lacks the first, which is too common.
var eventStart = []byte(`pid":`)

func splitEvents(data []byte, atEOF bool) (advance int, token []byte, err error) {
	if i := bytes.Index(data, eventStart); i >= 0 {
		return i + len(eventStart), data[:i], nil
	}
	if atEOF && len(data) > 0 {
		return len(data), data, nil
	}
	return 0, nil, nil
}

// parseEvent takes keys at any depth. The event points into the text.
func parseEvent(text []byte) (e event) {
	for len(text) > 0 {
		if text[0] != '"' {
			text = text[1:]
			continue
		}
		var key, value []byte
		key, text = cutString(text)
		text = bytes.TrimPrefix(text, []byte(":"))
		var number int64
		for ; len(text) > 0 && '0' <= text[0] && text[0] <= '9'; text = text[1:] {
			number = 10*number + int64(text[0]-'0')
		}
		if len(text) > 0 && text[0] == '"' {
			value, text = cutString(text)
		}
		switch string(key) {
		case "ph":
			e.phase = value
		case "name":
			if e.name == nil { // its arguments may have a name too
				e.name = value
			}
		case "detail":
			e.detail = value
		case "tid":
			e.thread = number
		case "ts":
			e.start = number
		case "dur":
			e.duration = number
		}
	}
	return e
}

// cutString decodes the string that text starts with.
func cutString(text []byte) (value, rest []byte) {
	escaped := false
	for end := 1; end < len(text); end++ {
		switch {
		case text[end] == '\\':
			escaped = true
			end++
		case text[end] != '"':
		case escaped:
			var unescaped string
			_ = json.Unmarshal(text[:end+1], &unescaped) // a bad escape costs only the name
			return []byte(unescaped), text[end+1:]
		default:
			return text[1:end], text[end+1:]
		}
	}
	return nil, nil
}
