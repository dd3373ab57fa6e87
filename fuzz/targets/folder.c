/* A loader's folder. The input is its files, with a line of two dashes between them. */
#include <unistd.h>

#include "base/text.h"
#include "container/sections.h"
#include "edit/open.h"
#include "fuzz/fuzz.h"

#define SEPARATOR "\n--\n"

/* An empty one is left out, as is JSON that might name a file outside the folder. */
static void write_member(struct fuzz *f, const char *name, struct span *input)
{
	const uint8_t *end = span_find(*input, SEPARATOR);
	struct span bytes = end ? span_clip(*input, 0, (size_t)(end - input->data)) : *input;

	*input = span_from(*input, bytes.len + strlen(SEPARATOR));
	unlink(name);
	if (glob_matches("*.json", name) && (span_find(bytes, "/") || span_find(bytes, "\\")))
		return;
	if (bytes.len)
		fuzz_write_file(f, name, bytes);
}

void fuzz_target(struct fuzz *f, struct span input)
{
	static const char *const others[] = { FOLDER_PORTS, FOLDER_BUNDLE, FOLDER_WRAPPER,
					      FOLDER_HWX };
	struct program *p;

	for (size_t i = 0; i < NLOAD_SECTIONS; i++)
		write_member(f, section_file_names[i], &input);
	for (size_t i = 0; i < ARRAY_LEN(others); i++)
		write_member(f, others[i], &input);
	p = program_open(f->db, ".", &(struct read_options){ 0 }, &f->diag);
	fuzz_require(f, p || f->diag.nerrors, "a refusal says why");
	explore_program(f, p);
	program_free(p);
}
