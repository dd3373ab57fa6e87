#include "program/hwx.h"

static uint32_t flavour(const struct macho_command *c)
{
	return c->kind == MACHO_THREAD ? span_u32(c->bytes, THREAD_FLAVOUR) : 0;
}

const struct descriptor_layout *hwx_descriptor_layout(const struct macho_command *c)
{
	static const struct descriptor_layout linked = {
		.slot_stride = 8,
		.size = 0x818,
		.ntasks = 0x81c,
		.core_mask = 0x824,
		.name = 0x83c,
	};
	static const struct descriptor_layout sized = {
		.slot_stride = 16,
		.size = 0x824,
		.ntasks = 0x830,
		.core_mask = 0x844,
		.name = 0x848,
	};

	return flavour(c) == FLAVOUR_LINKED_PROGRAM  ? &linked
	       : flavour(c) == FLAVOUR_SIZED_PROGRAM ? &sized
						     : NULL;
}

bool hwx_is_port(const struct macho_command *c)
{
	return c->kind == MACHO_LOADFVMLIB || c->kind == HWX_PORT_COMMAND;
}

bool hwx_is_tensor(const struct macho_command *c)
{
	return flavour(c) == FLAVOUR_TENSOR;
}

const char *hwx_command_name(const struct macho_command *c)
{
	switch (c->kind) {
	case MACHO_SEGMENT:
		return "segment";
	case MACHO_IDENT:
		return "banner";
	case MACHO_NOTE:
		return "note";
	case MACHO_SYMTAB:
		return "symbols";
	default:
		return hwx_is_port(c)		  ? "port"
		       : hwx_is_tensor(c)	  ? "tensor"
		       : hwx_descriptor_layout(c) ? "program"
						  : NULL;
	}
}
