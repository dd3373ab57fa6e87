#include "edit/open.h"

#include "base/text.h"
#include "edit/loader_folder.h"
#include "text/assemble.h"

enum {
	SOURCE_SEARCH_BYTES = 1 << 20,
};

/* A task needs its brace, since a log may put "task 3:" above a hex dump, and C "task = {". */
static bool is_source_line(struct span line)
{
	static const char *const directives[] = { ".format", ".target", ".include", ".input",
						  ".output" };
	struct span word = { line.data, 0 }, before_brace;

	while (word.len < line.len && (!word.len || is_name_char(line.data[word.len])))
		word.len++;
	for (size_t i = 0; i < ARRAY_LEN(directives); i++)
		if (name_is(directives[i], word))
			return true;
	return name_is("task", word) && span_cut(&line, '{', &before_brace) &&
	       !span_find(before_brace, "=");
}

static bool is_source(struct span bytes)
{
	struct arena scratch = { 0 };
	struct span text, line;
	bool found = false;

	if (bytes.len && looks_like_text(bytes) &&
	    text_normalise(span_clip(bytes, 0, SOURCE_SEARCH_BYTES), &scratch, &text) == 0)
		while (!found && text_next_line(&text, &line))
			found = is_source_line(span_trim(line));
	arena_release(&scratch);
	return found;
}

static struct program *require_whole(struct program *p, struct diag *d)
{
	if (!p || (!p->damaged && program_is_decoded(p)))
		return p;
	diag_error(d, loc_file(p->name), "not loaded: %s",
		   p->damaged ? "the file is damaged" : "its tasks cannot be decoded");
	program_free(p);
	return NULL;
}

/* Reads its own copy of the name and the bytes. NULL unless the program is whole and decoded. */
static struct program *parse_copy(struct regdb *db, const char *name, struct span bytes,
				  const struct read_options *options, struct diag *d)
{
	struct arena copies = { .diag = d };
	struct program *p = NULL;

	name = arena_string(&copies, span_of_string(name));
	bytes.data = arena_copy(&copies, bytes.data, bytes.len);
	if (name && bytes.data)
		p = require_whole(program_parse(db, name, bytes, options, d), d);
	if (p)
		arena_adopt(&p->arena, &copies);
	arena_release(&copies);
	return p;
}

/* The reader made its remarks when it first saw the program, so it speaks only of a failure. */
static struct program *parse_again(struct regdb *db, const char *name, struct span bytes,
				   const struct generation *gen, struct read_options options,
				   struct diag *d)
{
	struct program *p;

	if (!(options.gen = regdb_generation(db, span_of_string(gen->name), LOC_NONE)))
		return NULL;
	if (!(p = parse_copy(db, name, bytes, &options, NULL)))
		return parse_copy(db, name, bytes, &options, d);
	p->arena.diag = d;
	return p;
}

static bool needs_first_size(enum container container, const struct generation *gen)
{
	return container == CONTAINER_TD && gen->framing == FRAMING_LINKED;
}

/* The bytes of such a stream have no place for weights, so those are carried over by themselves. */
static bool keeps_weights_apart(enum container container, const struct generation *gen)
{
	return container == CONTAINER_TD && gen->framing == FRAMING_SIZED;
}

static struct program *carry_weights(struct program *p, int slot, struct span weights)
{
	struct procedure *proc = p->procedures;

	ARRAY_EACH(struct buffer, b, proc->buffers, proc->nbuffers) {
		if (b->slot != slot || !weights.len)
			continue;
		if (!(weights.data = arena_copy(&p->arena, weights.data, weights.len))) {
			program_free(p);
			return NULL;
		}
		b->role = ROLE_WEIGHTS;
		buffer_set_bytes(b, weights);
	}
	return p;
}

bool recipe_may_replace(const struct recipe *r, const struct program *base)
{
	return base && r->container == base->container &&
	       r->nprocedures >= (base->nsegments ? base->nsegments : base->nprocedures);
}

struct program *recipe_build(struct recipe *r, struct regdb *db, const struct program *base)
{
	size_t napart = keeps_weights_apart(r->container, r->gen) ? r->nweights : 0;
	struct read_options options = { .rivals = r->rivals };
	struct file_image image = { 0 };
	struct program *p = NULL;

	r->nweights -= napart;
	if (recipe_convert(r, r->container) == 0 && recipe_write(r, &image) == 0) {
		if (needs_first_size(r->container, r->gen) && image.npayloads)
			options.first_size = (uint32_t)image.payloads[0].size;
		p = parse_again(db, r->name, out_span(&image.bytes), r->gen, options,
				r->arena.diag);
	}
	out_release(&image.bytes);
	for (size_t i = 0; p && i < napart; i++)
		p = carry_weights(p, recipe_weights_slot(r, r->procedures, &r->weights[i]),
				  r->weights[i].bytes);
	if (p && base && recipe_may_replace(r, base))
		p->origin = base->origin;
	return p;
}

struct program *program_copy(struct regdb *db, const struct program *p, struct diag *d)
{
	size_t nbuffers = keeps_weights_apart(p->container, p->gen) ? p->procedures->nbuffers : 0;
	struct read_options options = { .first_size = p->first_size, .rivals = p->rivals };
	struct program *copy;

	if (needs_first_size(p->container, p->gen) && p->ntasks)
		options.first_size = 4 * p->tasks[0].nwords;
	copy = parse_again(db, p->name, p->input, p->gen, options, d);
	for (size_t i = 0; copy && i < nbuffers; i++)
		copy = carry_weights(copy, p->procedures->buffers[i].slot,
				     p->procedures->buffers[i].bytes);
	if (copy)
		copy->origin = p->origin;
	return copy;
}

struct program *program_assemble(struct regdb *db, const char *name, struct span text,
				 const struct generation *gen, struct diag *d)
{
	struct recipe *r = assemble(db, name, text, gen, d);
	struct program *p = r ? recipe_build(r, db, NULL) : NULL;

	if (p)
		p->text_form = "assembler text";
	recipe_free(r);
	return p;
}

static struct program *read_source(struct regdb *db, const char *name, struct span text,
				   const struct read_options *options, struct diag *d)
{
	if (!options->refuse_source)
		return program_assemble(db, name, text, options->gen, d);
	diag_error(d, loc_file(name),
		   "this is assembler text, which can name other files to be read; if you trust "
		   "it, use anekit_open() or anekit_assemble()");
	return NULL;
}

struct program *program_load_bytes(struct regdb *db, const char *name, struct span bytes,
				   const struct read_options *options, struct diag *d)
{
	if (manifest_recognise(bytes)) {
		diag_error(d, loc_file(name),
			   "this is a loader's JSON file, which only names the files that hold the "
			   "program; open it by its path");
		return NULL;
	}
	return is_source(bytes) ? read_source(db, name, bytes, options, d)
				: parse_copy(db, name, bytes, options, d);
}

/* 1 for a file that holds the program, 0 for a loader's folder or a file that names others. */
static int open_file(struct file *file, const char *path, struct loc at, struct diag *d)
{
	if (path_is_folder(path)) {
		if (folder_is_program(path))
			return 0;
		program_refuse_folder(path, d);
		return -1;
	}
	if (file_open(file, path, at, d) < 0)
		return -1;
	if (!manifest_recognise(file->bytes))
		return 1;
	file_close(file);
	if (path_is_file(path))
		return 0;
	return diag_error(d, at,
			  "a loader's JSON file names the files beside it, so give its path");
}

struct program *program_load(struct regdb *db, const char *path, const struct read_options *options,
			     struct loc at, struct diag *d)
{
	struct file file;
	int found = open_file(&file, path, at, d);
	struct program *p;

	if (found <= 0)
		return found < 0 ? NULL : require_whole(folder_read(db, path, options, d), d);
	p = program_load_bytes(db, file.name, file.bytes, options, d);
	if (p && !p->text_form)
		p->origin = file.use;
	file_close(&file);
	return p;
}

struct program *program_open(struct regdb *db, const char *path, const struct read_options *options,
			     struct diag *d)
{
	struct file file;
	int found = open_file(&file, path, LOC_NONE, d);
	struct program *p;

	if (found <= 0) {
		if ((p = found < 0 ? NULL : folder_read(db, path, options, d)))
			p->name = path;
		return p;
	}
	p = is_source(file.bytes) ? read_source(db, file.name, file.bytes, options, d)
				  : program_parse(db, file.name, file.bytes, options, d);
	if (!p) {
		file_close(&file);
		return NULL;
	}
	p->name = file.name; /* callers keep it after the program is freed */
	p->file = file;
	p->origin = p->text_form ? NULL : file.use;
	return p;
}
