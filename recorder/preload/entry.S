/*
 * Where stubs enter the recorder. A stub steps over the red zone and calls; the return steps back. Every
 * register and flag is kept, and the C code uses no vector registers.
 */
	.macro	ENTRY name, function, argument
	.globl	\name
	.hidden	\name
	.type	\name, @function
\name:
	.cfi_startproc
	.cfi_def_cfa_offset 136
	.cfi_offset %rip, -136
	endbr64
	push	%rbp
	.cfi_adjust_cfa_offset 8
	.cfi_offset %rbp, -144
	mov	%rsp, %rbp
	.cfi_def_cfa_register %rbp
	pushfq
	.irp	register, r11, r10, r9, r8, rcx, rdx, rsi, rdi, rax
	push	%\register
	.endr
	mov	\argument, %rdi
	and	$-16, %rsp
	cld
	call	\function
	lea	-80(%rbp), %rsp
	.irp	register, rax, rdi, rsi, rdx, rcx, r8, r9, r10, r11
	pop	%\register
	.endr
	popfq
	pop	%rbp
	.cfi_def_cfa %rsp, 136
	.cfi_restore %rbp
	ret	$128
	.cfi_endproc
	.size	\name, . - \name
	.endm

	.text
	ENTRY	hook_entry, observe, %rsp
	ENTRY	probe_entry, modules_retire_probe, 8(%rbp)
	ENTRY	wrap_entry, marks_observe_return, %rsp

/*
 * A mark that needs its function's return resumes here, with the Mark and the rest of its stub just below
 * the stack pointer. This calls the function from a frame of its own, so that unwinding needs nothing special.
 */
	.globl	mark_wrap, mark_return
	.hidden	mark_wrap, mark_return
	.type	mark_wrap, @function
mark_wrap:
	.cfi_startproc
	lea	-16(%rsp), %rsp
	.cfi_adjust_cfa_offset 16
	.rept	9			/* arguments on the stack */
	push	88(%rsp)
	.cfi_adjust_cfa_offset 8
	.endr
	call	*80(%rsp)
	lea	72-128(%rsp), %rsp
	.cfi_def_cfa_offset 152
	call	wrap_entry
	.cfi_def_cfa_offset 24
	lea	16(%rsp), %rsp
	.cfi_def_cfa_offset 8
mark_return:
	ret
	.cfi_endproc
	.size	mark_wrap, . - mark_wrap

/*
 * Room for hook stubs, laid out as plan_format.h says. A thread that is cancelled in one unwinds from there
 * to the site that the slot names, as if a signal had come at that site.
 */
	.balign	4096
	.globl	hook_slots, hook_slots_end
	.hidden	hook_slots, hook_slots_end
hook_slots:
	.cfi_startproc
	.cfi_signal_frame
	/* CFA = rsp + ((rip & 127) == 53) * 128: only the call itself runs below the red zone. */
	.cfi_escape 0x0f, 13, 0x77, 0, 0x80, 0, 0x08, 127, 0x1a, 0x08, 53, 0x29, 0x37, 0x24, 0x22
	/* The return address is at (rip & -128) + 112. */
	.cfi_escape 0x10, 16, 7, 0x80, 0, 0x09, 0x80, 0x1a, 0x23, 112
	.fill	24 * 4096, 1, 0xcc
	.cfi_endproc
hook_slots_end:

	.section .note.GNU-stack, "", @progbits
