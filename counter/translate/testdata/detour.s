# Leaves, after two instructions, a trace so long that the side exit is not translated with it.
	.globl _start
_start:	xor %edi, %edi
	jz 1f
	.fill 5000, 1, 0x90
	ud2
1:	mov $231, %eax
	syscall
