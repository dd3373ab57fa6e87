/* Firmware's Image4 wrapper, and the compression of its payload. */
#include "disasm/load/img4.h"
#include "fuzz/fuzz.h"

void fuzz_target(struct fuzz *f, struct span input)
{
	struct span payload;
	struct img4 w;

	if (!is_img4(input))
		return;
	if (img4_parse(&w, "input", input, &f->arena) < 0 ||
	    img4_payload(&w, &payload, &f->arena) < 0) {
		fuzz_require(f, f->diag.nerrors, "a refusal says why");
		return;
	}
	fuzz_require(f, span_holds(input, w.stored_off, w.stored.len),
		     "the payload is in the file");
	out_bytes(&f->out, payload.data, payload.len);
	out_text(&f->out, w.type);
	out_text(&f->out, w.description);
	ARRAY_EACH(const struct img4_property, p, w.properties, w.nproperties) {
		out_text(&f->out, p->name);
		out_bytes(&f->out, p->bytes.data, p->bytes.len);
	}
}
