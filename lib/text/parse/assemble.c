/* The top level of a program's source. */
#include "text/parse/layers.h"

static int parse_target(struct parser *p)
{
	struct span name = scan_token(&p->in);
	const struct generation *gen;

	if (p->target_given)
		return 0;
	gen = regdb_generation(p->db, name, scan_loc(&p->in, name.data));
	p->stopped = !gen;
	if (gen && p->r->gen && gen != p->r->gen)
		return parse_error(p, name.data, "the target is %s already", p->r->gen->name);
	return !gen ? -1 : p->r->gen ? 0 : parser_set_target(p, gen);
}

/* The first names what has been written so far, unless that has tasks. */
static int parse_procedure(struct parser *p)
{
	const uint8_t *start = next_token(p);
	const char *name = scan_name(&p->in, "the procedure's name", p->arena);
	struct recipe_procedure *proc = parser_procedure(p);

	if (!name)
		return -1;
	if (!proc->name && !proc->ntasks && !layers_have_begun(p)) {
		proc->name = name;
		return 0;
	}
	if (p->r->nprocedures == MAX_PROCEDURES)
		return parse_error(p, start, "more than %d procedures", MAX_PROCEDURES);
	tasks_resolve_dependencies(p);
	layers_end_procedure(p);
	if (!recipe_add_procedure(p->r, name))
		return -1;
	p->procedure++;
	p->slots_fixed = false;
	return layers_begin_procedure(p);
}

static int program_statement(struct parser *p)
{
	static const struct directive own[] = { { "target", parse_target },
						{ "procedure", parse_procedure },
						{ "tensor", parse_tensor },
						{ 0 } };
	static const struct directive *const directives[] = { own, buffer_directives,
							      container_directives, slot_directives,
							      NULL };

	if (scan_peek(&p->in) == '.')
		return parse_directive(p, directives, "outside a task");
	if (scan_keyword(&p->in, "task"))
		return parse_task(p, false);
	if (scan_keyword(&p->in, "template"))
		return parse_task(p, true);
	if (scan_keyword(&p->in, "layer"))
		return parse_layer(p);
	return expected(
		p,
		"'layer', 'task', 'template' or a directive (registers go inside a task's braces)");
}

static void check_whole(struct parser *p, const char *name)
{
	size_t ntasks = p->layers->any && !layers_are_known(p); /* layers will have some */

	for (size_t i = 0; i < p->r->nprocedures; i++)
		ntasks += p->r->procedures[i].ntasks;
	if (!p->r->gen || (!ntasks && !p->r->exact.present))
		diag_error(p->diag, loc_line(name, 1, 1), "this source has no %s",
			   p->r->gen ? "task" : ".target and no task");
	else if (buffers_check(p, name) == 0)
		tasks_check_dependencies(p);
}

struct program_source {
	struct regdb *db;
	const char *name;
	struct span text;
	const struct generation *gen;
	struct table named_arrays;
	uint64_t earned; /* of the budget, by the arrays that were read */
	struct source_layers layers;
};

static struct recipe *read_source(struct program_source *s, struct diag *d)
{
	struct recipe *r = recipe_new(s->name, d);
	struct parser p;

	if (!r)
		return NULL;
	parser_init(&p, s->db, r);
	p.target_given = s->gen != NULL;
	p.named_arrays = s->named_arrays;
	p.budget.earned = s->earned;
	p.layers = &s->layers;
	if (recipe_add_procedure(r, NULL) && layers_begin_procedure(&p) == 0 &&
	    (!s->gen || parser_set_target(&p, s->gen) == 0))
		parse_text(&p, s->name, s->text, program_statement);
	if (!p.stopped)
		tasks_resolve_dependencies(&p);
	layers_end_procedure(&p);
	r->scratch_size = MAX(r->scratch_size, s->layers.scratch_size);
	if (!parser_failed(&p))
		check_whole(&p, s->name);
	s->earned = p.budget.earned;
	out_release(&p.path);
	if (!parser_failed(&p))
		return r;
	recipe_free(r);
	return NULL;
}

static int name_arrays(struct program_source *s, const struct named_array *arrays, size_t narrays)
{
	struct budget budget = { 0 };

	ARRAY_EACH(const struct named_array, named, arrays, narrays) {
		void **entry =
			table_entry(&s->named_arrays, hash_bytes(0, span_of_string(named->name)),
				    s->layers.arena);

		if (!entry || !(*entry = arena_copy(s->layers.arena, named, sizeof(*named))))
			return -1;
		budget_earn(&budget, named->array.data.len);
	}
	s->earned = budget.earned;
	return 0;
}

struct recipe *assemble_with_arrays(struct regdb *db, const char *name, struct span text,
				    const struct generation *gen, const struct named_array *arrays,
				    size_t narrays, struct diag *d)
{
	struct arena arena = { .diag = d };
	struct program_source s = { db, name, text, gen, .layers.arena = &arena };
	struct recipe *first = name_arrays(&s, arrays, narrays) < 0 ? NULL : read_source(&s, d);
	struct recipe *r = first;

	if (first && s.layers.any) {
		s.layers.first = first;
		r = read_source(&s, d);
		recipe_free(first);
	}
	arena_release(&arena);
	return r;
}

struct recipe *assemble(struct regdb *db, const char *name, struct span text,
			const struct generation *gen, struct diag *d)
{
	return assemble_with_arrays(db, name, text, gen, NULL, 0, d);
}
