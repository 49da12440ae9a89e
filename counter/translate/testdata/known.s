# Exactly 3,011 instructions: 1 + 1000 * 3, then 10 more.
	.globl _start
_start:	mov $1000, %ebx
1:	add %rbx, %rdx
	dec %ebx
	jnz 1b
	lea buffer(%rip), %rdi
	mov $500, %ecx
	rep stosb
	call leaf
	lea leaf(%rip), %rax
	call *%rax
	mov $231, %eax
	syscall
leaf:	ret
	.lcomm buffer, 500
