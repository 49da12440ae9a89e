# Functions that loop at their start, have a cold part, run on into one another,
# and call code that has no symbol.
	.macro function name
	.type \name, @function
\name:
	.endm

	.globl _start
function _start
	mov $10, %ebx
	mov $3, %ecx
1:	call first
	dec %ebx
	jnz 1b
	mov $231, %eax
	xor %edi, %edi
	syscall
	.size _start, . - _start

function spin
	dec %ecx
	jnz spin
	ret
	.size spin, . - spin

.Lunnamed:
	mov $3, %ecx
	ret

function first.cold
	call .Lunnamed
	jmp 2f
	.size first.cold, . - first.cold

function first
	jmp first.cold
2:	nop
	.size first, . - first
function second
	call spin
	ret
	.size second, . - second
