/* Code that is never run. The tests stop in it with made-up registers and stacks. */
#define LABEL(name) .globl name; .type name, %function; name:

	.syntax unified
	.cfi_sections .debug_frame
	.text
	.thumb
	.fnstart
	push	{r4, r5, lr}
	.save	{r4, r5, lr}
	sub	sp, #12
	.pad	#12
LABEL(short_entry)
	nop
	.fnend

	.fnstart
	push	{r4, r7, lr}
	.save	{r4, r7, lr}
	.pad	#4
	.vsave	{d8}
	mov	r7, sp
	.setfp	r7, sp
	sub	sp, #8
	.pad	#8
LABEL(long_entry)
	nop
	.fnend

	.fnstart
	.cantunwind
LABEL(no_entry)
	nop
	.cfi_startproc
	push	{r4, r5, lr}
	sub	sp, #12
	.cfi_def_cfa_offset 24
	.cfi_offset r4, -12
	.cfi_offset r5, -8
	.cfi_offset lr, -4
LABEL(debug_entry)
	nop
	.cfi_endproc
	.fnend
