/* Blocks of bytes, such as weights: listed numbers, hex, base64, runs and files. */
#include "text/parse/parser.h"

#include "base/base64.h"
#include "base/number.h"
#include "text/parse/elements.h"

enum {
	MAX_ZEROS_MIB = 1024,
	LONG_RUN = 1 << 16,
};

/* A long run of zeros, which takes no memory until it is written. */
struct data_gap {
	size_t at, size; /* `at` counts only the other bytes */
};

struct data {
	enum data_kind kind;
	struct out bytes;
	struct data_gap *gaps;
	size_t ngaps, gap_bytes;
	bool repeating;
	bool item_is_raw;
	struct extent *raw; /* only of listed data */
	size_t nraw;
	const struct element_type *type; /* of the numbers that follow */
};

static int parse_item(struct parser *p);

static size_t data_size(const struct data *data)
{
	return data->bytes.len + data->gap_bytes;
}

static int parse_number(struct parser *p)
{
	struct field f = field_of_type(p->data->type);
	struct loc at = scan_here(&p->in);
	struct ref ref = ref_of_field(&f, 0);
	uint8_t bytes[4];
	struct number n;
	uint32_t bits;
	int status;

	p->field = &f;
	status = parse_operand(p, &n);
	p->field = NULL;
	if (status < 0 || value_encode(&ref, n, &bits, at, p->diag) < 0)
		return -1;
	/* Hex of 16 bits is a pattern, whichever type it comes under. */
	if (p->data->kind == DATA_LISTED &&
	    !(n.kind == NUMBER_PATTERN && f.width == DATA_FP16->width)) {
		n = (struct number){ .kind = NUMBER_REAL,
				     .real = field_is_float(&f) ? float_from_bits(bits, f.width)
								: (double)field_value(&f, bits) };
		f = field_of_type(DATA_FP16);
		ref = ref_of_field(&f, 0);
		if (value_encode(&ref, n, &bits, at, p->diag) < 0)
			return -1;
	}
	store_le32(bytes, bits);
	out_bytes(&p->data->bytes, bytes, f.width / 8);
	return 0;
}

static int parse_numbers(struct parser *p)
{
	while (!scan_statement_ends(&p->in))
		if (!scan_accept(&p->in, ',') && parse_number(p) < 0)
			return -1;
	return 0;
}

static int parse_hex(struct parser *p)
{
	while (!scan_statement_ends(&p->in)) {
		int high = hex_digit(*p->in.at),
		    low = p->in.at + 1 < p->in.end ? hex_digit(p->in.at[1]) : -1;

		if (high < 0 || low < 0)
			return expected(p, "two hex digits for each byte");
		out_char(&p->data->bytes, (char)(high << 4 | low));
		p->in.at += 2;
	}
	return 0;
}

static int parse_base64(struct parser *p)
{
	struct span text = scan_token(&p->in);
	size_t valid = base64_decode(&p->data->bytes, text);

	return valid == text.len ? 0
				 : parse_error(p, text.data + valid,
					       "this is not base64, in groups of four characters");
}

static int check_room(struct parser *p, const struct file *file, uint64_t size, struct loc at)
{
	return size <= UINT32_MAX - MIN(data_size(p->data), UINT32_MAX)
		       ? 0
		       : diag_error(p->diag, at, "with %s, this block would be larger than 4 GiB",
				    file->name);
}

static int parse_npy(struct parser *p)
{
	const struct element_type *type = p->data->kind == DATA_LISTED ? DATA_FP16 : p->data->type;
	struct loc at = scan_here(&p->in);
	struct file file;
	struct npy a;
	int status = -1;

	if (parse_file_name(p, &file) < 0)
		return -1;
	if (npy_parse(&a, file.bytes, file.name, p->diag) == 0 &&
	    check_room(p, &file, a.count * (type->width / 8), at) == 0 &&
	    parser_spend(p, a.count * (type->width / 8) / 2) == 0)
		status = elements_from_npy(&a, type, file.name, true, &p->data->bytes, at, p->diag);
	file_close(&file);
	return status;
}

static int parse_file(struct parser *p)
{
	struct loc at = scan_here(&p->in);
	struct file file;
	int status;

	if (parse_file_name(p, &file) < 0)
		return -1;
	if (npy_has_magic(file.bytes))
		status = diag_error(
			p->diag, at,
			"%s is a NumPy file; put 'npy' before it for its values in order, "
			"or give it as '.weights kernel=' in a task",
			file.name);
	else if ((status = check_room(p, &file, file.bytes.len, at)) == 0)
		out_bytes(&p->data->bytes, file.bytes.data, file.bytes.len);
	file_close(&file);
	return status;
}

static int grow(struct parser *p, uint64_t count, uint64_t size)
{
	if (parser_spend(p, size && count > UINT64_MAX / size ? UINT64_MAX : count * size / 2) < 0)
		return -1;
	out_fill(&p->data->bytes, 0, (size_t)(count * size));
	return 0;
}

static int add_zeros(struct parser *p, const uint8_t *where, uint64_t n)
{
	struct data *data = p->data;
	struct data_gap *gap;

	if (n < LONG_RUN || data->repeating)
		return grow(p, n, 1);
	if (n > ((uint64_t)MAX_ZEROS_MIB << 20) - p->nzeros)
		return parse_error(p, where, "zero and align would make more than %d MiB",
				   MAX_ZEROS_MIB);
	if (!(gap = ARENA_PUSH(p->arena, data->gaps, data->ngaps)))
		return -1;
	*gap = (struct data_gap){ data->bytes.len, (size_t)n };
	data->gap_bytes += gap->size;
	p->nzeros += n;
	return 0;
}

static int parse_zero(struct parser *p)
{
	const uint8_t *start = next_token(p);
	uint64_t n;

	return parse_integer(p, "a number of bytes", 0, INT64_MAX, &n) < 0 ? -1
									   : add_zeros(p, start, n);
}

static int parse_align(struct parser *p)
{
	const uint8_t *start = next_token(p);
	size_t len = data_size(p->data);
	uint64_t n;

	return parse_integer(p, "an alignment", 1, UINT32_MAX, &n) < 0
		       ? -1
		       : add_zeros(p, start, round_up(len, n) - len);
}

/* `repeat N ITEM`. The count is an operand, so that a negative number may follow it. */
static int parse_repeat(struct parser *p)
{
	const uint8_t *start = next_token(p);
	struct out *o = &p->data->bytes;
	size_t first = o->len, size;
	struct number count;
	int status;

	if (parse_operand(p, &count) < 0)
		return -1;
	if (count.kind == NUMBER_REAL || count.integer < 0)
		return parse_error(p, start, "a count must be a whole number from 0 up");
	if (scan_keyword(&p->in, "repeat") || scan_statement_ends(&p->in))
		return expected(p, "what to repeat, such as 'fp16 1.0'");
	if (p->data->repeating)
		return parse_error(p, start, "one repeat cannot stand inside another");
	p->data->repeating = true;
	status = parse_item(p);
	p->data->repeating = false;
	if (status < 0)
		return -1;
	size = o->len - first;
	if (!count.integer)
		o->len = first;
	else if (grow(p, (uint64_t)count.integer - 1, size) < 0)
		return -1;
	for (size_t done = size; !o->error && first + done < o->len; done *= 2)
		memcpy(o->buf + first + done, o->buf + first, MIN(done, o->len - first - done));
	return 0;
}

static int parse_text_item(struct parser *p)
{
	return scan_string(&p->in, &p->data->bytes, p->diag);
}

static int parse_label(struct parser *p)
{
	const uint8_t *start = next_token(p);
	struct number offset = { .integer = (int64_t)data_size(p->data) };
	struct scanner before = p->in;
	struct span label;

	if (parse_name(p, &label) < 0)
		return -1;
	if (label.len && !is_digit(*start) && scan_accept(&p->in, ':'))
		return symbol_define(p, label, start, offset);
	p->in = before;
	return 0;
}

static int parse_item(struct parser *p)
{
	static const struct directive items[] = {
		{ "hex", parse_hex },	     { "base64", parse_base64 }, { "zero", parse_zero },
		{ "align", parse_align },    { "repeat", parse_repeat }, { "file", parse_file },
		{ "text", parse_text_item },
	};

	if (parse_label(p) < 0)
		return -1;
	p->data->item_is_raw = true;
	if (scan_peek(&p->in) == '"')
		return p->data->kind == DATA_BYTES ? parse_text_item(p) : parse_file(p);
	for (size_t i = 0; i < ARRAY_LEN(items); i++)
		if (scan_keyword(&p->in, items[i].name))
			return items[i].parse(p);
	p->data->item_is_raw = false;
	for (size_t i = 0; i < ARRAY_LEN(element_types); i++)
		if (scan_keyword(&p->in, element_types[i].name))
			p->data->type = &element_types[i];
	return scan_keyword(&p->in, "npy") ? parse_npy(p) : parse_numbers(p);
}

static int data_statement(struct parser *p)
{
	struct data *data = p->data;
	size_t start = data_size(data);
	struct extent *raw;

	if (parse_item(p) < 0)
		return -1;
	if (data->kind != DATA_LISTED || !data->item_is_raw || data_size(data) == start)
		return 0;
	if (!(raw = ARENA_PUSH(p->arena, data->raw, data->nraw)))
		return -1;
	*raw = (struct extent){ start, data_size(data) - start };
	return 0;
}

static struct span join(struct data *data, struct arena *a)
{
	struct span rest = out_span(&data->bytes), all = { NULL, data_size(data) };
	size_t done = 0;
	uint8_t *next;

	if (!data->ngaps || data->bytes.error)
		return arena_take(a, &data->bytes);
	if (!(all.data = next = arena_alloc(a, all.len, 1)))
		return all;
	for (size_t i = 0; i <= data->ngaps; i++) {
		struct data_gap gap =
			i < data->ngaps ? data->gaps[i] : (struct data_gap){ rest.len, 0 };

		if (gap.at > done)
			memcpy(next, rest.data + done, gap.at - done);
		next += gap.at - done + gap.size;
		done = gap.at;
	}
	return all;
}

/* A block, or one item on the same line. */
static int read_data(struct parser *p, struct data *data, struct span *bytes)
{
	int status;

	p->data = data;
	status = scan_peek(&p->in) == '{' || scan_statement_ends(&p->in)
			 ? parse_block(p, data_statement)
			 : data_statement(p);
	p->data = NULL;
	*bytes = status < 0 ? (struct span){ 0 } : join(data, p->arena);
	out_release(&data->bytes);
	return bytes->data ? 0 : -1;
}

int parse_data(struct parser *p, enum data_kind kind, struct span *bytes)
{
	return read_data(p, &(struct data){ .kind = kind, .type = DATA_FP16 }, bytes);
}

int parse_listed_data(struct parser *p, struct listed_data *listed)
{
	struct data data = { .kind = DATA_LISTED, .type = DATA_FP16 };
	int status = read_data(p, &data, &listed->bytes);

	listed->raw = data.raw;
	listed->nraw = data.nraw;
	return status;
}
