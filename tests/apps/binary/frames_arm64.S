/* Code that is never run. The tests stop in it with made-up registers and stacks. */
#define LABEL(name) .globl name; .type name, %function; name:

	.text
	.cfi_startproc
LABEL(prologue)
	paciasp
	.cfi_negate_ra_state
	stp	x29, x30, [sp, #-32]!
	.cfi_def_cfa_offset 32
	.cfi_offset x29, -32
	.cfi_offset x30, -24
	str	x19, [sp, #16]
	.cfi_offset x19, -16
LABEL(body)
	bl	elsewhere
	.cfi_endproc

LABEL(signal_return)
	mov	x8, #139
	svc	#0
