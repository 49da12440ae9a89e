# Computes under a hail of timer signals if it has an argument, then prints a
# checksum and the number of signals. Each signal costs four instructions.
	.globl _start
_start:	mov $13, %eax			# rt_sigaction(SIGALRM)
	mov $14, %edi
	lea action(%rip), %rsi
	xor %edx, %edx
	mov $8, %r10d
	syscall
	mov (%rsp), %rax
	dec %rax
	imul $2, %rax			# microseconds: far less than any tracer needs for a signal
	mov %rax, timer+8(%rip)
	mov %rax, timer+24(%rip)
	mov $38, %eax			# setitimer
	xor %edi, %edi
	lea timer(%rip), %rsi
	syscall

	mov $20000000, %r12d
	mov $1, %eax
	lea mix(%rip), %r13
1:	call *%r13
	adc %r12, %rax			# the flags cross the return
	test $3, %al
	jz 2f
	call mix
	jo 2f
	rol $7, %rax
2:	lea 3f(%rip), %rcx
	cmp %r12, %rax
	jmp *%rcx
3:	setp %dl
	add %rdx, %rax
	dec %r12d
	jnz 1b
	mov %rax, result(%rip)

	mov $14, %eax			# rt_sigprocmask(SIG_BLOCK)
	xor %edi, %edi
	lea all(%rip), %rsi
	xor %edx, %edx
	syscall
	mov $1, %eax			# write
	mov $1, %edi
	lea result(%rip), %rsi
	mov $16, %edx
	syscall
	mov $231, %eax
	xor %edi, %edi
	syscall

mix:	mov %rax, -8(%rsp)
	lea 1(%rax,%rax,4), %rax
	add -8(%rsp), %rax
	ret
handler:
	incq result+8(%rip)
	ret
restorer:
	mov $15, %eax
	syscall

	.data
action:	.quad handler, 0x04000000, restorer, 0
timer:	.quad 0, 0, 0, 0
all:	.quad -1
result:	.quad 0, 0
