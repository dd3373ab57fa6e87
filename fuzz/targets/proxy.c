/* What arrives over m1n1's serial link, at either end. */
#include "device/m1n1/wire.h"
#include "fuzz/fuzz.h"

typedef struct scanned scan_fn(struct span bytes);
typedef void put_fn(struct out *o, const struct frame *f);

static void scan_all(struct fuzz *f, struct span rest, scan_fn *scan, put_fn *put)
{
	while (rest.len) {
		struct scanned s = scan(rest);

		fuzz_require(f, s.size >= 1 && s.size <= rest.len,
			     "a scan moves on, within bounds");
		if (s.kind == SCANNED_FRAME && s.frame.type != FRAME_EVENT) {
			f->out.len = 0;
			put(&f->out, &s.frame);
			fuzz_require(f, span_equal(out_span(&f->out), span_clip(rest, 0, s.size)),
				     "a frame is written as it was read");
		}
		rest = span_from(rest, s.size);
	}
}

/* No mutation would hit on a checksum, so the input is also read with a reply made out of it. */
static struct span with_reply(struct fuzz *f, struct span input)
{
	struct frame frame = { span_u8(input, 0), (int32_t)span_u32(input, 1), { 0 } };
	size_t cut = input.len / 2;
	struct out o = { 0 };

	for (size_t i = 0; i < WIRE_REPLY_WORDS; i++)
		frame.words[i] = span_u64(input, 5 + 8 * i);
	out_block(&o, span_clip(input, 0, cut));
	wire_put_reply(&o, &frame);
	out_block(&o, span_from(input, cut));
	return arena_take(&f->arena, &o);
}

void fuzz_target(struct fuzz *f, struct span input)
{
	scan_all(f, input, wire_scan_reply, wire_put_reply);
	scan_all(f, input, wire_scan_request, wire_put_request);
	scan_all(f, with_reply(f, input), wire_scan_reply, wire_put_reply);
}
