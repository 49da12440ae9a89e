package x86

import (
	"bufio"
	"encoding/hex"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// library finds a shared library that an installed opt loads.
func library(t *testing.T, name string) string {
	tools, _ := filepath.Glob("/usr/lib/llvm-*/bin/opt")
	if len(tools) == 0 {
		t.Fatal("no LLVM release is installed: run make test")
	}
	listing, err := exec.Command("ldd", tools[len(tools)-1]).Output()
	match := regexp.MustCompile(`=> (\S*/` + name + `\S*)`).FindSubmatch(listing)
	if err != nil || match == nil {
		t.Fatalf("opt does not load %s: %v", name, err)
	}
	return string(match[1])
}

var (
	prefixWords = regexp.MustCompile(`^((bnd|notrack|data16|addr32|cs|ds|lock|rex\S*|repn?z?) +)+`)
	readsFlags  = regexp.MustCompile(`^(set|cmov|pushf|lahf|adox|j[^m])`)
	overwrites  = regexp.MustCompile(`^(add|adc|sub|sbb|cmp|neg|inc|dec|and|or|xor|test|xadd|cmpxchg|popcnt|u?comis[sd])[bwlq]?$`)
)

func kindOf(mnemonic, operands string) Kind {
	indirect := strings.HasPrefix(operands, "*")
	switch mnemonic {
	case "jmp":
		return map[bool]Kind{false: Jump, true: IndirectJump}[indirect]
	case "call":
		return map[bool]Kind{false: Call, true: IndirectCall}[indirect]
	case "jrcxz", "jecxz", "loop", "loope", "loopne":
		return RCXBranch
	case "ud1", "ud2", "hlt", "int3":
		return Trap
	case "xbegin", "rdrand", "rdseed":
		return Nondeterministic
	}
	named := map[string]Kind{"ret": Return, "syscall": Syscall, "cpuid": CPUID, "xgetbv": XGETBV, "rdtsc": RDTSC, "rdtscp": RDTSCP}
	if kind, ok := named[mnemonic]; ok {
		return kind
	}
	if mnemonic[0] == 'j' {
		return Branch
	}
	return Plain
}

func TestDecoderAgreesWithObjdump(t *testing.T) {
	const enough = 1_500_000
	for _, name := range []string{`libc\.so`, `libm\.so`, "libLLVM"} {
		t.Run(name, func(t *testing.T) {
			objdump := exec.CommandContext(t.Context(), "objdump", "-d", "-j", ".text", "--insn-width=15", library(t, name))
			listing, err := objdump.StdoutPipe()
			if err != nil {
				t.Fatal(err)
			}
			if err := objdump.Start(); err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { objdump.Wait() })
			decoder, checked := new(Decoder), 0
			lines := bufio.NewScanner(listing)
			lines.Buffer(nil, 1<<20)
			for checked < enough && lines.Scan() {
				if fields := strings.Split(lines.Text(), "\t"); len(fields) == 3 {
					checkLine(t, decoder, fields)
					checked++
				}
			}
			if checked < 50_000 {
				t.Fatalf("objdump listed only %d instructions", checked)
			}
		})
	}
}

var needsCarry = regexp.MustCompile(`^(adc|sbb|inc|dec)`)

func checkLine(t *testing.T, decoder *Decoder, fields []string) {
	addr, _ := strconv.ParseUint(strings.Trim(fields[0], " :"), 16, 64)
	code, _ := hex.DecodeString(strings.ReplaceAll(fields[1], " ", ""))
	words := append(strings.Fields(prefixWords.ReplaceAllString(fields[2], "")), "")
	mnemonic, operands := words[0], words[1]
	if code[0] == 0x9b { // objdump joins fwait to the instruction after it
		code, mnemonic = code[:1], "fwait"
	}
	inst := decoder.Decode(code)
	wrong := func(what string) { t.Fatalf("wrong %s: %+v for %q", what, inst, fields) }
	switch {
	case int(inst.Len) != len(code):
		wrong("length")
	case inst.Kind != kindOf(mnemonic, operands):
		wrong("kind")
	case (inst.RIPAt != 0) != (mnemonic != "fwait" && strings.Contains(operands, "(%rip)")):
		wrong("RIP-relative operand")
	case inst.RIPAt != 0 && !strings.Contains(fields[2], "# "+strconv.FormatUint(inst.RIPOperand(code, addr), 16)):
		wrong("operand address")
	case (inst.Kind == Jump || inst.Kind == Branch || inst.Kind == Call) && operands != strconv.FormatUint(inst.Target(code, addr), 16):
		wrong("target")
	case readsFlags.MatchString(mnemonic) && inst.Flags != ReadsFlags,
		overwrites.MatchString(mnemonic) != (inst.Flags >= OverwritesFlags),
		inst.Flags == OverwritesCarryToo && needsCarry.MatchString(mnemonic):
		wrong("use of flags")
	}
}

var awkward = []struct {
	name, code string
	kind       Kind
	ripAt      uint8
}{
	{"endbr64", "f30f1efa", Plain, 0},
	{"vzeroupper", "c5f877", Plain, 0},
	{"rdsspq", "f3480f1ec8", Plain, 0},
	{"adox from rip", "f3480f38f60510000000", Plain, 6},
	{"vmovdqa from rip", "c5fd6f0510000000", Plain, 4},
	{"vpternlogd from rip", "62f37d48250510000000ff", Plain, 6},
	{"vmovdqu from fs", "64c5fe6f042510000000", Plain, 0},
	{"call to __tls_get_addr", "666648e810000000", Call, 0},
	{"16-bit return", "66c3", ModeSwitch, 0},
	{"int 0x80", "cd80", ModeSwitch, 0},
	{"far return", "cb", ModeSwitch, 0},
	{"load from gs", "65488b00", UsesGS, 0},
	{"mov to gs", "8ee8", UsesGS, 0},
	{"wrgsbase", "f3480faed8", UsesGS, 0},
	{"wrfsbase", "f3480faed0", Plain, 0},
	{"rdrand", "480fc7f0", Nondeterministic, 0},
}

func TestAwkwardInstructions(t *testing.T) {
	decoder := new(Decoder)
	for _, c := range awkward {
		code, _ := hex.DecodeString(c.code)
		if inst := decoder.Decode(code); int(inst.Len) != len(code) || inst.Kind != c.kind || inst.RIPAt != c.ripAt {
			t.Errorf("%s: got %+v", c.name, inst)
		}
		if inst := decoder.Decode(code[:len(code)-1]); inst.Kind != Invalid {
			t.Errorf("%s without its last byte: got %+v", c.name, inst)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, c := range awkward {
		code, _ := hex.DecodeString(c.code)
		f.Add(code)
	}
	decoder := new(Decoder)
	f.Fuzz(func(t *testing.T, code []byte) {
		inst := decoder.Decode(code)
		padded := append(code[:len(code):len(code)], make([]byte, paddedLen)...)
		if fresh := decode(padded, scan(padded)); int(fresh.Len) <= len(code) && inst != fresh {
			t.Fatalf("remembered %+v, but decoded %+v", inst, fresh)
		}
		if inst.Kind == Invalid {
			return
		}
		if inst.OpcodeAt >= inst.Len || int(inst.Len) > min(len(code), MaxLen) || inst.RIPAt != 0 && inst.RIPAt+4 > inst.Len {
			t.Fatalf("%+v reaches outside itself", inst)
		}
		inst.IsNop(code)
		inst.WideOperands(code)
		operand := inst.Len - inst.OpcodeAt - 1
		switch inst.Kind {
		case Jump, Branch, RCXBranch, Call:
			if operand != 1 && operand != 4 {
				t.Fatalf("%+v has a displacement of %d bytes", inst, operand)
			}
		case Return:
			inst.Popped(code)
		case IndirectJump, IndirectCall:
			var asm Assembler
			asm.LoadTarget(inst, code, 0x1000)
			if load := decoder.Decode(asm.Code); int(load.Len) != len(asm.Code) {
				t.Fatalf("the load of its target is %x", asm.Code)
			}
		}
	})
}
