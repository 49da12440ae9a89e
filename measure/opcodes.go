package measure

import (
	"database/sql/driver"
	"encoding/binary"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
)

// Opcodes count a module's IR instructions by name. They are nil if unknown.
type Opcodes map[string]int64

// commonOpcodes are stored by their position, so the list must never change.
var commonOpcodes = strings.Fields(`ret br switch invoke resume unreachable fneg add fadd sub fsub mul fmul udiv sdiv
	fdiv urem srem shl lshr ashr and or xor alloca load store getelementptr trunc zext sext fptoui fptosi uitofp sitofp
	fptrunc fpext ptrtoint inttoptr bitcast icmp fcmp phi call select extractelement insertelement shufflevector
	extractvalue insertvalue landingpad freeze`)

// Value has two varints for each opcode: its position in commonOpcodes, and its count. In place of a position,
// any other opcode has the length of that list plus that of its name, and the name follows the count.
func (o Opcodes) Value() (driver.Value, error) {
	encoded := []byte{}
	for _, name := range slices.Sorted(maps.Keys(o)) {
		position, spelled := slices.Index(commonOpcodes, name), ""
		if position < 0 {
			position, spelled = len(commonOpcodes)+len(name), name
		}
		encoded = binary.AppendUvarint(binary.AppendUvarint(encoded, uint64(position)), uint64(o[name]))
		encoded = append(encoded, spelled...)
	}
	return encoded, nil
}

// Scan also reads the JSON text that was stored up to schema version 8.
func (o *Opcodes) Scan(column any) error {
	*o = nil
	switch encoded := column.(type) {
	case string:
		return json.Unmarshal([]byte(encoded), o)
	case []byte:
		return o.decode(encoded)
	}
	return nil
}

func (o *Opcodes) decode(encoded []byte) error {
	errDamaged := errors.New("the stored opcodes of a module are damaged")
	*o = make(Opcodes, len(encoded)/3)
	for len(encoded) > 0 {
		position, size := binary.Uvarint(encoded)
		count, countSize := binary.Uvarint(encoded[max(size, 0):])
		if size <= 0 || countSize <= 0 {
			return errDamaged
		}
		encoded = encoded[size+countSize:]
		if common := uint64(len(commonOpcodes)); position < common {
			(*o)[commonOpcodes[position]] = int64(count)
		} else if length := position - common; length <= uint64(len(encoded)) {
			(*o)[string(encoded[:length])], encoded = int64(count), encoded[length:]
		} else {
			return errDamaged
		}
	}
	return nil
}
