/*
 * The register database. An input with a catalogue of generations is a whole database, which is far
 * quicker to load; any other is an overlay on the shipped one.
 */
#include "report/database/database.h"
#include "base/text.h"
#include "fuzz/fuzz.h"
#include "text/assemble.h"

static void try_program(struct fuzz *f, struct generation *gen)
{
	struct recipe *r =
		assemble(f->db, "empty", span_of_string("task {}; task {}"), gen, &f->diag);
	struct file_image image = { 0 };

	if (r && recipe_convert(r, CONTAINER_TD) == 0 && recipe_write(r, &image) == 0) {
		struct program *p = program_parse(f->db, "empty", out_span(&image.bytes),
						  &(struct read_options){ .gen = gen }, &f->diag);

		explore_program(f, p);
		program_free(p);
	}
	out_release(&image.bytes);
	recipe_free(r);
}

static void explore_generation(struct fuzz *f, struct generation *gen, bool json)
{
	const struct program *sample = gen->framing == FRAMING_LINKED ? f->linked : f->sized;
	struct span stream = span_from(sample->bytes, sample->procedures->file_off);
	struct program *p =
		program_parse(f->db, "sample", span_clip(stream, 0, sample->procedures->size),
			      &(struct read_options){ .gen = gen }, &f->diag);

	explore_listing(f, p);
	program_free(p);
	try_program(f, gen);
	c_header_write(&f->out, f->db, gen);
	lookup_write(&f->out, f->db, &(struct lookup){ gen, NULL, "*fg*", NULL, json, NULL },
		     &f->diag);
	lookup_write(&f->out, f->db, &(struct lookup){ gen, NULL, "0x8800", "0x84", json, NULL },
		     &f->diag);
	if (gen->parent && gen->parent->map)
		changes_write(&f->out, gen->parent, gen, json);
}

void fuzz_target(struct fuzz *f, struct span input)
{
	bool whole = span_find(input, "generations:"), json = input.len % 2;
	const char *path = fuzz_write_file(f, "input.yaml", input);
	struct regdb *shipped = f->db;

	f->db = whole ? regdb_open(".", NULL, 0, &f->diag)
		      : regdb_open(shipped->folder, &path, 1, &f->diag);
	fuzz_require(f, f->db || f->diag.nerrors, "a refusal says why");
	for (size_t i = 0; f->db && i < f->db->ngenerations; i++) {
		struct generation *gen = f->db->generations[i];

		if (gen->map && gen->framing && !gen->file.broken) {
			explore_generation(f, gen, json);
			catalogue_write(&f->out, f->db, json);
			confidence_write(&f->out, f->db, json);
		}
	}
	regdb_close(f->db);
	f->db = shipped;
}
