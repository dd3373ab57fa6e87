/* Linked at 0, with the data on the next 16 KiB page, as the engine's firmware is. */
ENTRY(start)

PHDRS {
	text PT_LOAD FLAGS(5);
	data PT_LOAD FLAGS(6);
}

SECTIONS {
	. = 0;
	.text : { *(.text.start) *(.text*) } :text
	.cstring : { *(.rodata.str*) }
	.rodata : { *(.rodata*) }
	. = ALIGN(0x4000);
	.const : { *(.data.rel.ro*) } :data
	.data : { *(.data*) *(.got*) }
	_rtk_patchbay : { *(_rtk_patchbay) }
	_rtk_tunables : { *(_rtk_tunables) }
	.chain_starts : ALIGN(4) { LONG(0) LONG(0) LONG(0) } /* room for repack.py */
	.bss : { *(.bss*) }
	/DISCARD/ : { *(.comment) *(.note*) *(.eh_frame*) }
}
