//go:build linux && amd64

package translate

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A generator writes a program of random instructions that always ends. It
// keeps no convention: flags, registers and the red zone are live everywhere.
// r14 counts the outer rounds. r15 collects a checksum of the flags, and steers
// nothing, because it differs when the program is stepped.
type generator struct {
	*rand.Rand
	strings.Builder
	labels int
}

const randomFunctions = 12

var (
	randomRegisters  = strings.Fields("rax rbx rcx rdx rsi rdi rbp r8 r9 r10 r11 r12 r13")
	randomConditions = strings.Fields("o no b ae e ne be a s ns p np l ge le g")
)

func (g *generator) emit(format string, args ...any) { fmt.Fprintf(g, format+"\n", args...) }
func (g *generator) pick(from []string) string       { return from[g.IntN(len(from))] }
func (g *generator) register() string                { return "%" + g.pick(randomRegisters) }
func (g *generator) data() string                    { return fmt.Sprintf("data+%d(%%rip)", g.IntN(32)*8) }

func (g *generator) label() string {
	g.labels++
	return fmt.Sprint(".L", g.labels)
}

func (g *generator) plain() {
	r, cc := g.register(), g.pick(randomConditions)
	switch g.IntN(12) {
	case 0:
		g.emit("%s %s, %s", g.pick(strings.Fields("add sub adc sbb xor cmp test")), g.register(), r)
	case 1:
		g.emit("%s %s", g.pick(strings.Fields("inc dec neg not bswap")), r)
	case 2:
		g.emit("%s $%d, %s", g.pick(strings.Fields("rol rcr shl")), g.IntN(2), r)
	case 3:
		g.emit("cmov%s %s, %s", cc, g.data(), r)
	case 4:
		g.emit("set%s %s", cc, g.data())
	case 5:
		g.emit("movq $%d, %s", g.Int32(), g.data())
	case 6:
		g.emit("xchg %s, %s", r, g.data())
	case 7:
		g.emit("lea %d(%s,%s,2), %s", g.Int32(), g.register(), g.register(), r)
	case 8:
		g.emit("pushf; xchg %[1]s, (%%rsp); lea (%[1]s,%%r15,2), %%r15; bswap %%r15; pop %[1]s", r)
	case 9:
		g.emit("pshufd $%d, data+%d(%%rip), %%xmm1; movq %%xmm1, %s", g.IntN(256), g.IntN(16)*16, r)
	case 10:
		g.emit("lea %s, %%rsi; lea %s, %%rdi; mov $%d, %%ecx; %s", g.data(), g.data(), g.IntN(5), g.pick([]string{"rep movsb", "repe cmpsb"}))
	default:
		g.emit("%s", g.pick([]string{"cmc", "nop", "lahf", "mov %rbx, %rax"}))
	}
}

func (g *generator) sequence(function, depth int) {
	for range g.IntN(6) {
		to, r := g.label(), g.register()
		callee := function + 1 + g.IntN(randomFunctions)
		switch choice := g.IntN(14); {
		case choice < 3 && depth < 3:
			g.emit("j%s %s", g.pick(randomConditions), to)
			g.sequence(function, depth+1)
		case choice == 3:
			g.emit("mov %s, -8(%%rsp); lea %s(%%rip), %[3]s; jmp *%[3]s; ud2", g.register(), to, r)
			g.emit("%s: mov -8(%%rsp), %s", to, r)
			continue
		case choice == 4:
			g.emit("mov $%d, %%ecx; jrcxz %s; 1:", g.IntN(4), to)
			g.emit("adc %%rax, %%rbx; %s 1b", g.pick([]string{"loop", "loopne"}))
		case choice == 5 && callee < randomFunctions:
			g.emit("call f%d", callee)
		case choice == 6 && callee < randomFunctions:
			g.emit("call *table+%d(%%rip)", callee*8)
		case choice == 7:
			g.emit("push $%s; ret", to)
		case choice == 8:
			g.emit("push %s; call 1f; jmp %s; 1: ret $8", r, to)
		case choice == 9:
			g.emit("call 1f; 1: pop %s", r)
		default:
			g.plain()
		}
		g.emit("%s:", to)
	}
}

func randomProgram(seed uint64) string {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	g.emit(".globl _start; _start: mov $8, %%r14d")
	for _, r := range randomRegisters {
		g.emit("movabs $%d, %%%s", g.Int64(), r)
	}
	g.emit("round:")
	for f := range randomFunctions {
		g.emit("call f%d", f)
	}
	g.emit("pushf; add (%%rsp), %%r15; lea 8(%%rsp), %%rsp; dec %%r14; jnz round")
	for i, r := range append(randomRegisters[:len(randomRegisters):len(randomRegisters)], "r15") {
		g.emit("mov %%%s, data+%d(%%rip)", r, 272+i*8)
	}
	g.emit("mov $1, %%eax; mov $1, %%edi; lea data(%%rip), %%rsi; mov $384, %%edx; syscall")
	g.emit("mov $231, %%eax; xor %%edi, %%edi; syscall")
	for f := range randomFunctions {
		g.emit(".type f%d, @function; f%[1]d:", f)
		g.sequence(f, 0)
		g.emit(".size f%d, . - f%[1]d", f) // the rest has no symbol
		g.sequence(f, 0)
		g.emit("ret")
	}
	g.emit(".data; .balign 16; data: .fill 384, 1, 0x5a; table:")
	for f := range randomFunctions {
		g.emit(".quad f%d", f)
	}
	return g.String()
}

func TestRandomInstructions(t *testing.T) {
	for seed := range uint64(40) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			source := filepath.Join(t.TempDir(), "random.s")
			if err := os.WriteFile(source, []byte(randomProgram(seed)), 0o600); err != nil {
				t.Fatal(err)
			}
			program := compile(t, source)
			if o := native(t, program); len(o.output) != 384 {
				t.Fatalf("the program itself is wrong: %+v", o)
			}
			checkExact(t, program)
		})
	}
}
