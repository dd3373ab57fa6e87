/* The entry, a signed virtual call (which clang 14 cannot write), and RTKit's tables. */

#define FUNCTION(name) .globl name; .type name, %function; name:
#define END(name) .size name, . - name

	.section .text.start, "ax"
FUNCTION(start)
	adr	x0, stackTop
	mov	sp, x0
	b	firmwareMain
END(start)

	.text
FUNCTION(callFirstVirtual)
	ldr	x16, [x0]
	mov	x17, x0
	movk	x17, #0x2bad, lsl #48
	autda	x16, x17
	ldr	x8, [x16]
	movk	x16, #0x7a00, lsl #48	/* the diversity that repack.py gives the first slot */
	braa	x8, x16
END(callFirstVirtual)

	.data
	.balign	16
	.rept	32
	.ascii	"RTKSTACK"
	.endr
stackTop:
#if VERSION == 1
	.asciz	"RTKit-1000.1.1"
#else
	.asciz	"RTKit_release-2000.0.2.release"
#endif

/* The tags read backwards, and nothing is aligned. The boot loader would fill the values in. */
	.section _rtk_patchbay, "aw"
	.ascii	"GKTS"; .long 8; .quad 0xaff
	.ascii	"_COS"; .long 4; .long 0xffffffff
	.ascii	"RCOS"; .long 4; .long 0xffffffff
	.ascii	"dApC"; .long 8; .quad 0
	.ascii	"tseT"; .long 1; .byte VERSION
	.ascii	"dArW"; .long 8; .quad 0

/* Blocks of type, flags, capacity, count and revision; then offset, mask and value. */
	.section _rtk_tunables, "aw"
	.byte	1, 3, 2, 1; .long 0x10
	.long	0x140; .quad 0xff00, 0x1200
	.zero	20
	.byte	3, 3, 4, 0; .long 0xffffffff
	.zero	4 * 20
