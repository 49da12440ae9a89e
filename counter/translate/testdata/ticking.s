# Reads the clock under a hail of timer signals, each of four instructions. Exits
# with 1 if a register or flag is lost, or time moves by any other amount.
	.globl _start
_start:	mov $13, %eax			# rt_sigaction(SIGALRM)
	mov $14, %edi
	lea action(%rip), %rsi
	xor %edx, %edx
	mov $8, %r10d
	syscall
	mov $38, %eax			# setitimer
	xor %edi, %edi
	lea timer(%rip), %rsi
	syscall

	mov $3000000, %r12d
	lea now(%rip), %rsi
	mov $-4, %r13
1:	mov %r12, %rdx
	mov $228, %eax
	bt $0, %r12
	syscall
	adc %r12, %rdx			# twice r12, and its lowest bit
	mov %r12, %rbx
	and $1, %ebx
	lea (%rbx,%r12,2), %rbx
	cmp %rbx, %rdx
	jne wrong
	mov 8(%rsi), %rax
	xor %edx, %edx
	mov $1000, %ecx
	div %rcx
	imul $1000000, (%rsi), %rbx
	add %rbx, %rax
	cmp %r13, %rax
	jle wrong
	mov %rax, %r13
	sub $1, %al			# the first reading is at 17, and a round takes 24
	test $3, %al
	jnz wrong
	dec %r12d
	jnz 1b

	cmpq $0, signals(%rip)
	je wrong
	jmp exit
wrong:	inc %edi
exit:	mov $231, %eax
	syscall

handler:
	incq signals(%rip)
	ret
restorer:
	mov $15, %eax
	syscall

	.data
action:	.quad handler, 0x04000000, restorer, 0
timer:	.quad 0, 2, 0, 2
now:	.quad 0, 0
signals: .quad 0
