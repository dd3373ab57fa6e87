#include "device/m1n1/wire.h"

#define SKIPPED_CHECKSUM UINT32_C(0xd0decade)

enum {
	TYPE_OFF = 3,
	START_SIZE = 4,
	CHECKSUM_SIZE = 4,
	EVENT_HEADER_SIZE = 8,
};

static const uint8_t magic[] = { 0xff, 0x55, 0xaa };

static uint32_t checksum(struct span bytes)
{
	uint32_t sum = 0xdeadbeef;

	ARRAY_EACH(const uint8_t, byte, bytes.data, bytes.len)
		sum = sum * 31337 + (*byte ^ 0x5aU);
	return sum ^ 0xaddedbad;
}

uint32_t wire_data_checksum(struct span bytes, uint64_t features)
{
	return features & WIRE_NO_DATA_CHECKSUMS ? SKIPPED_CHECKSUM : checksum(bytes);
}

static void put_frame(struct out *o, const struct frame *f, bool is_reply)
{
	size_t start = o->len;

	out_bytes(o, magic, sizeof(magic));
	out_bytes(o, &f->type, 1);
	if (is_reply)
		out_le32(o, (uint32_t)f->status);
	for (size_t i = 0; i < (is_reply ? WIRE_REPLY_WORDS : WIRE_REQUEST_WORDS); i++)
		out_le64(o, f->words[i]);
	out_le32(o, checksum(span_from(out_span(o), start)));
}

void wire_put_request(struct out *o, const struct frame *f)
{
	put_frame(o, f, false);
}

void wire_put_reply(struct out *o, const struct frame *f)
{
	put_frame(o, f, true);
}

void wire_put_data(struct out *o, struct span bytes, uint64_t features)
{
	out_bytes(o, bytes.data, bytes.len);
	if (features & WIRE_NO_DATA_CHECKSUMS)
		out_le32(o, WIRE_DATA_END);
}

/* Up to the first place where a frame starts, or may once more bytes have come. */
static size_t text_size(struct span bytes)
{
	size_t n = 0;

	while (n < bytes.len &&
	       memcmp(bytes.data + n, magic, MIN(sizeof(magic), bytes.len - n)) != 0)
		n++;
	return n;
}

/* `size` is what the frame at the start would have. */
static struct scanned scan(struct span bytes, size_t size)
{
	size_t text = text_size(bytes), body = size - CHECKSUM_SIZE;
	struct scanned p = { SCANNED_FRAME, size, { .type = span_u8(bytes, TYPE_OFF) } };

	if (text)
		return (struct scanned){ .kind = SCANNED_TEXT, .size = text };
	if (bytes.len < size)
		return (struct scanned){ .kind = SCANNED_PARTIAL,
					 .size = MIN(bytes.len, sizeof(magic)) };
	if (span_u32(bytes, body) != checksum(span_clip(bytes, 0, body)))
		p.kind = SCANNED_DAMAGED;
	return p;
}

/* The last client may have left the checksums of events on or off. */
static struct scanned scan_event(struct span bytes)
{
	size_t body = EVENT_HEADER_SIZE + (size_t)span_u16(bytes, START_SIZE);
	struct scanned p = scan(bytes, body + CHECKSUM_SIZE);

	if (p.kind == SCANNED_DAMAGED && span_u32(bytes, body) == SKIPPED_CHECKSUM)
		p.kind = SCANNED_FRAME;
	return p;
}

struct scanned wire_scan_reply(struct span bytes)
{
	bool is_event = span_u8(bytes, TYPE_OFF) == FRAME_EVENT;
	struct scanned p = is_event ? scan_event(bytes) : scan(bytes, WIRE_REPLY_SIZE);

	if (p.kind == SCANNED_DAMAGED)
		p.size = sizeof(magic);
	if (p.kind == SCANNED_FRAME && !is_event) {
		p.frame.status = (int32_t)span_u32(bytes, START_SIZE);
		for (size_t i = 0; i < WIRE_REPLY_WORDS; i++)
			p.frame.words[i] = span_u64(bytes, START_SIZE + 4 + 8 * i);
	}
	return p;
}

struct scanned wire_scan_request(struct span bytes)
{
	struct scanned p = scan(bytes, WIRE_REQUEST_SIZE);

	for (size_t i = 0; p.kind == SCANNED_FRAME && i < WIRE_REQUEST_WORDS; i++)
		p.frame.words[i] = span_u64(bytes, START_SIZE + 8 * i);
	return p;
}
