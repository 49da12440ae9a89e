# Returns that do not match their calls, with rax and the flags live across each. It exits with 0 if all arrive.
	.globl _start
	.text
_start:	mov $3, %ebx
round:	call carry		# an ordinary return
	jnc fail
	cmp $7, %eax
	jne fail

	call elsewhere		# the return address is replaced
	jmp fail
moved:	jno fail
	cmp $8, %eax
	jne fail

	sub $4096, %rsp		# no call has used this slot
	push $pushed
	mov $9, %eax
	cmp $9, %eax
	ret
pushed:	jne fail
	add $4096, %rsp

	push $0			# the callee removes its argument
	call pops

	mov %rsp, %rbp		# another stack, at the same address modulo 4 GiB
	call switch
	dec %ebx
	jnz round
	xor %edi, %edi
	jmp exit
fail:	mov $1, %edi
exit:	mov $60, %eax
	syscall

carry:	mov $7, %eax
	stc
	ret

elsewhere:
	movq $moved, (%rsp)
	mov $0x7f, %cl
	add $1, %cl
	mov $8, %eax
	ret

pops:	ret $8

# The kernel chooses where the other stack goes: a fixed distance from a randomized stack can be out of bounds.
switch:	xor %edi, %edi
	mov $0x100002000, %rsi	# enough to hold every address modulo 4 GiB, and a page below it
	xor %edx, %edx
	mov $0x22, %r10d
	mov $-1, %r8
	xor %r9d, %r9d
	mov $9, %eax		# mmap
	syscall
	add $4096, %rax
	mov %ebp, %r12d
	sub %eax, %r12d
	add %rax, %r12
	lea -4096(%r12), %rdi
	and $-4096, %rdi
	mov $8192, %esi
	mov $3, %edx
	mov $10, %eax		# mprotect
	syscall
	mov %r12, %rsp
	call carry
	lea -8(%rbp), %rsp
	ret
