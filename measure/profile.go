package measure

// A Symbol identifies a function of a program, whatever its address.
type Symbol struct {
	// Name is demangled, and has no parameters, so overloads share it. All the
	// code of one file that has no symbol shares a name that says so.
	Name string `json:"Name"`
	// Code is a hash of its instructions, or zero for code that has no symbol.
	Code uint64 `json:"Code"`
}

// A Function is what one function cost, without those that it called.
type Function struct {
	Symbol
	Instructions uint64
	Calls        uint64
}

// Hardware is what else the CPU counted in user space.
type Hardware struct {
	Cycles       uint64 `json:"cycles"`
	Branches     uint64 `json:"branches"`
	BranchMisses uint64 `json:"branch_misses"`
}

// A Profile is the cost of the compiler's functions on some files.
type Profile []FunctionCost

// A FunctionCost is summed over the files on which the function ran.
type FunctionCost struct {
	Function
	Files int
}
