/* Tells a file of a buffer's raw bytes from the other files that people take for one. */
#include "run/given_values.h"

#include "base/text.h"
#include "run/show.h"

#define ADVICE                                                         \
	"save the array with numpy.save(), or write " GIVEN_RAW_PREFIX \
	"FILE if these are the buffer's bytes"

bool path_names_format(const char *path)
{
	static const char *const endings[] = {
		"ane",	"anec", "arrow", "bmp",	 "bz2",	 "csv",		"gguf", "gif",	"gz",
		"h5",	"hdf5", "hex",	 "html", "hwx",	 "jpeg",	"jpg",	"json", "jsonl",
		"lz4",	"mat",	"md",	 "npz",	 "onnx", "parquet",	"pb",	"pgm",	"pickle",
		"pkl",	"png",	"ppm",	 "pt",	 "pth",	 "safetensors", "tar",	"tgz",	"tif",
		"tiff", "tsv",	"txt",	 "wav",	 "webp", "xls",		"xlsx", "xml",	"xz",
		"yaml", "yml",	"zip",	 "zst",
	};
	const char *dot = strrchr(path_last_part(path), '.');

	for (size_t i = 0; dot && i < ARRAY_LEN(endings); i++)
		if (name_is(endings[i], span_of_string(dot + 1)))
			return true;
	return false;
}

/*
 * looks_like_text() is too generous here: a row of fp16 3.0 is "BBBB" in UTF-16, and one of 0.1 is
 * "f.f." in ASCII. Numbers as text have digits, and something between or after them.
 */
static bool is_text(struct span file)
{
	bool digit = false, separator = false;
	uint32_t c;

	if (span_starts_with(file, "\xff\xfe") || span_starts_with(file, "\xfe\xff"))
		return looks_like_text(file);
	for (size_t off = 0; off < file.len; off++) {
		c = file.data[off];
		if (c < ' ' && c != '\t' && c != '\n' && c != '\r')
			return false;
		digit |= is_digit((int)c);
		separator |= c <= ' ' || c == ',' || c == ';';
	}
	for (size_t len; file.len; file = span_from(file, len))
		if (!(len = utf8_decode(file, &c)))
			return false;
	return digit && separator;
}

/* What the file is instead of raw bytes, or NULL. */
static const char *other_format(struct span file)
{
	static const struct {
		const char *magic, *name;
	} formats[] = {
		{ "PK\3\4", "a zip archive, as a .npz file is" },
		{ "\x1f\x8b\x08", "compressed with gzip" },
		{ "\3757zXZ", "compressed with xz" },
		{ "\x28\xb5\x2f\xfd", "compressed with zstd" },
		{ "BZh9", "compressed with bzip2" },
		{ "\x89PNG", "a PNG image" },
		{ "\xff\xd8\xff", "a JPEG image" },
		{ "\x89HDF", "an HDF5 file" },
		{ "\x80\x04\x95", "a Python pickle" },
		{ "\x80\x05\x95", "a Python pickle" },
	};

	for (size_t i = 0; i < ARRAY_LEN(formats); i++)
		if (span_starts_with(file, formats[i].magic))
			return formats[i].name;
	return is_text(file) ? "text" : NULL;
}

/* With the padding of its last row. */
static uint64_t padded_end(const struct buffer_layout *l)
{
	uint64_t size = 0;

	for (size_t dim = 0; dim < NDIMS; dim++)
		size = MAX(size, multiply_saturating(l->shape[dim], l->view.strides[dim]));
	return MAX(layout_end(l), add_saturating(l->view.base, size));
}

static bool has_bytes_outside(struct span file, const struct buffer_layout *l)
{
	uint64_t inside = 0, all = 0;

	for (uint64_t i = 0, count = layout_count(l); i < count; i++)
		for (uint64_t off = layout_offset(l, i), k = 0; k < format_size(l->format); k++)
			inside += span_u8(file, off + k) != 0;
	for (size_t off = 0; off < file.len; off++)
		all += file.data[off] != 0;
	return all > inside;
}

/* The bytes an element if the file is as long as a dense array of the port's shape, and else 0. */
static unsigned dense_width(struct span file, const struct buffer_layout *l)
{
	for (unsigned width = 1; width <= sizeof(double); width *= 2)
		if (file.len == width * layout_count(l))
			return width;
	return 0;
}

/*
 * A dense array is never taken for the tensor, since its length does not give its type: 16 columns
 * of float32 are as long as the same in fp16 with their padding.
 */
static int check_tensor(const struct file *f, const struct run_buffer *b, struct diag *d)
{
	const struct buffer_layout *l = &b->layout;
	unsigned width = dense_width(f->bytes, l);
	struct loc at = loc_file(f->name);
	char shape[AXES_TEXT];

	port_axes_text(shape, layout_axes(l));
	if (f->bytes.len < layout_end(l))
		return diag_error(
			d, at,
			"%zu bytes are too short for %s: %s %s takes %" PRIu64
			" as its strides lay it out; %s",
			f->bytes.len, b->label, element_type(l->format), shape, layout_end(l),
			width ? "this may be a dense array, so save it with numpy.save() in place of tofile()"
			      : "give them all, or a .npy file");
	if (width > format_size(l->format) && has_bytes_outside(f->bytes, l))
		return diag_error(
			d, at,
			"this looks like a dense array of %u-bit elements, but %s is %s; " ADVICE,
			8 * width, b->label, element_type(l->format));
	if (!b->inferred && f->bytes.len < b->memory.size &&
	    !span_is_zero(span_from(f->bytes, padded_end(l))))
		return diag_error(
			d, at, "%zu bytes are too long for %s: %s %s takes %" PRIu64 "; " ADVICE,
			f->bytes.len, b->label, element_type(l->format), shape, padded_end(l));
	return 0;
}

int raw_check(const struct file *f, const struct run_buffer *b, struct diag *d)
{
	const char *format = other_format(f->bytes);
	struct loc at = loc_file(f->name);

	if (!f->bytes.len)
		return diag_error(d, at, "the file is empty, so it gives nothing for %s", b->label);
	if (format)
		return diag_error(d, at,
				  "this is %s, and %s takes a .npy file or raw bytes; " ADVICE,
				  format, b->label);
	if (path_names_format(f->name))
		return diag_error(d, at,
				  "%s takes a .npy file or raw bytes, and no %s file; " ADVICE,
				  b->label, strrchr(f->name, '.'));
	return b->layout.flat ? 0 : check_tensor(f, b, d);
}
