# Writes three pages of its five, and has one page of stack.
	.globl _start
_start:
	movb $1, data(%rip)
	movb $1, data+4096(%rip)
	movb data+2*4096(%rip), %al
	movb $1, data+4*4096(%rip)
	mov $231, %eax
	xor %edi, %edi
	syscall

	.bss
	.balign 4096
data:
	.zero 5*4096
