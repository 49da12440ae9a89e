package measure

// Intern returns the index of the value that has a key, and appends the value if there is none.
// It builds lists such as those of a CallTree.
func Intern[Key comparable, ID ~int32, Value any](ids map[Key]ID, values *[]Value, key Key, value Value) ID {
	id, known := ids[key]
	if !known {
		id = ID(len(*values))
		ids[key] = id
		*values = append(*values, value)
	}
	return id
}
