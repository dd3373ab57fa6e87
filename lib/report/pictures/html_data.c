/*
 * What the script needs, as JSON: each task's lines of the listing, and what the database says of
 * the registers. Tasks share most of their lines, so a line is written out where it first occurs,
 * and cited by its number from then on.
 */
#include "base/text.h"
#include "model/layer.h"
#include "regdb/value.h"
#include "report/pictures/html_private.h"

enum {
	REMEMBERED_LINES = 1 << 15, /* then all are forgotten, so that memory does not grow */
};

struct stored_line {
	const char *text;
	uint32_t word;
	size_t number;
};

struct task_data {
	const struct article *art;
	struct json *json;
	struct printer *printer;
	struct state *state;
	struct out text;
	struct arena arena; /* of the lines that are remembered */
	struct table by_hash;
	size_t nlines;
	size_t *named; /* see write_feeders() */
};

static struct json begin_data(const struct article *art, const char *kind, struct out *document)
{
	markup(art->out, "<script type='application/json' data-%s='%s'>", kind,
	       art->a->p->gen->name);
	return json_begin(document);
}

/* Within a script element only a `<` can do harm, and JSON has another spelling for it. */
static void move_to_page(const struct article *art, struct out *document)
{
	struct span rest = out_span(document), part;

	for (bool more = true; more;) {
		more = span_cut(&rest, '<', &part);
		out_bytes(art->out, part.data, part.len);
		out_str(art->out, more ? "\\u003c" : "");
	}
	document->len = 0;
}

static void end_data(const struct article *art, struct json *j)
{
	json_end(j);
	move_to_page(art, j->out);
	out_str(art->out, "</script>\n");
	if (j->out->error)
		diag_no_memory(art->a->arena->diag);
	out_release(j->out);
}

/* The script shows these as they are, so control characters are spelt out here. */
static void write_text(struct json *j, const char *key, const char *s)
{
	struct out text = { 0 };

	if (!s)
		return;
	out_lines(&text, s);
	json_string(j, key, out_string(&text));
	out_release(&text);
}

/* [text, address, word]. A remark has no `word` to name, and an unknown `cell` no value. */
static void write_line(struct task_data *d, struct span text, const struct ref *word,
		       struct cell cell)
{
	struct stored_line *line;
	void **entry;

	if (d->by_hash.n == REMEMBERED_LINES) {
		arena_release(&d->arena);
		d->by_hash = (struct table){ 0 };
	}
	if (!(entry = table_entry(&d->by_hash, hash_bytes(cell.value, text), &d->arena)))
		return;
	line = *entry;
	if (line && line->word == cell.value && span_equal(span_of_string(line->text), text)) {
		json_uint(d->json, NULL, line->number);
	} else if ((line = ARENA_NEW(&d->arena, struct stored_line)) &&
		   (line->text = arena_string(&d->arena, text))) {
		line->word = cell.value;
		line->number = d->nlines++;
		*entry = line;
		json_array(d->json, NULL);
		json_string(d->json, NULL, line->text);
		if (word)
			json_uint(d->json, NULL, word->addr);
		if (cell.status != CELL_UNKNOWN)
			json_uint(d->json, NULL, cell.value);
		json_array_end(d->json);
	}
}

static void write_lines(struct task_data *d, const struct graph_task *t)
{
	const struct task *stored = &d->art->a->p->tasks[t->index];
	const struct listing_options everything = { .all = true };
	const struct state *s = d->state;
	struct span rest, line;

	state_load(d->state, stored);
	json_array(d->json, NULL);
	for (size_t i = 0, n; i < s->gen->map->ncells + s->nstrays; i += n) {
		struct ref word = listing_word(s, i);

		d->text.len = 0;
		n = print_word(d->printer, &d->text, s, t->proc, i, true);
		if (d->text.len)
			write_line(d, span_clip(out_span(&d->text), 0, d->text.len - 1), &word,
				   *state_at(s, i));
	}
	d->text.len = 0;
	listing_write_remarks(&d->text, s, stored, &everything);
	for (rest = out_span(&d->text); text_next_line(&rest, &line);)
		write_line(d, line, NULL, (struct cell){ 0 });
	json_array_end(d->json);
}

/* Each once, though it may have written several operands. `named` is by row. */
static void write_feeders(struct json *j, const struct graph_task *t, size_t *named)
{
	json_array(j, NULL);
	ARRAY_EACH(const struct graph_link, link, t->inputs, t->ninputs) {
		if (link->other->index != NO_TASK && named[link->other->row] != t->position + 1)
			json_uint(j, NULL, link->other->index);
		named[link->other->row] = t->position + 1;
	}
	json_array_end(j);
}

/* Of its buffers, for the search. To read an output, or to write an input, does not count. */
static void write_roles(struct json *j, const struct graph_task *t)
{
	unsigned roles = t->output.role == ROLE_INPUT ? 0 : 1U << t->output.role;

	ARRAY_EACH(const struct graph_link, link, t->inputs, t->ninputs)
		roles |= link->role == ROLE_OUTPUT ? 0 : 1U << link->role;
	json_array(j, NULL);
	for (enum role role = ROLE_WEIGHTS; role <= ROLE_OUTPUT; role++)
		if (roles >> role & 1)
			json_string(j, NULL, role_name(role));
	json_array_end(j);
}

/* An array, since keys would double its size; script/program.js names the members. */
static void write_task(struct task_data *d, const struct graph_task *t)
{
	const struct task *stored = &d->art->a->p->tasks[t->index];
	const struct cost *c = &t->cost;
	struct json *j = d->json;

	json_array(j, NULL);
	write_feeders(j, t, d->named);
	write_lines(d, t);
	json_uint(j, NULL, d->art->marks[t->position]);
	json_uint(j, NULL, stored->file_off);
	json_uint(j, NULL, stored->damaged);
	json_uint(j, NULL, c->cores);
	json_string(j, NULL, amount_of((double)c->operations, "").text);
	for (enum dma_engine e = 0; e < NDMA_ENGINES; e++)
		json_string(j, NULL, amount_of_bytes((double)c->bytes[e]).text);
	json_string(j, NULL, bound_name(cost_bound(c)));
	write_roles(j, t);
	json_array_end(j);
}

static int write_layers(const struct article *art, struct json *j)
{
	size_t *named = arena_alloc(art->a->arena, art->layers->nvertices + 1, sizeof(*named));

	json_bool(j, "opensAtLayers", art->opens_at_layers);
	json_array(j, "layers");
	for (size_t i = 0; named && i < art->layers->ntasks; i++) {
		const struct layer *l = art->layers->tasks[i]->layer;

		json_array(j, NULL);
		write_feeders(j, art->layers->tasks[i], named);
		json_array(j, NULL);
		ARRAY_EACH(const size_t, task, l->tasks, l->ntasks)
			json_uint(j, NULL, *task);
		json_array_end(j);
		write_text(j, NULL, l->kind == LAYER_TASK ? l->obstacle : NULL);
		json_array_end(j);
		move_to_page(art, j->out);
	}
	json_array_end(j);
	return named ? 0 : -1;
}

static void write_findings(const struct article *art, struct json *j)
{
	json_array(j, "findings");
	ARRAY_EACH(const struct finding, f, art->findings.at, art->findings.n) {
		if (f->task == NO_TASK)
			continue;
		json_object(j, NULL);
		json_uint(j, "task", f->task);
		json_string(j, "severity", f->error ? "error" : "remark");
		json_string(j, "rule", f->rule);
		write_text(j, "field", f->field);
		write_text(j, "reason", f->reason);
		json_object_end(j);
		move_to_page(art, j->out);
	}
	json_array_end(j);
}

int html_write_task_data(const struct article *art)
{
	const struct report_request *a = art->a;
	struct task_data d = {
		.art = art,
		.printer =
			printer_new(a->p->gen, PRINT_ALL, a->options->selection, false, a->arena),
		.state = state_new(a->p->gen, a->arena),
		.named = arena_alloc(a->arena, art->graph->nvertices, sizeof(*d.named)),
		.arena.diag = a->arena->diag,
	};
	struct out document = { 0 };
	struct json j;
	int status;

	if (!d.printer || !d.state || !d.named)
		return -1;
	j = begin_data(art, "tasks", &document);
	d.json = &j;
	json_bool(&j, "zeros", a->options->all || a->options->selection);
	json_uint(&j, "count", a->p->ntasks);
	json_array(&j, "tasks");
	for (size_t i = 0; i < art->graph->ntasks; i++) {
		write_task(&d, art->graph->tasks[i]);
		move_to_page(art, &document);
	}
	json_array_end(&j);
	write_findings(art, &j);
	status = write_layers(art, &j);
	document.error |= d.text.error;
	out_release(&d.text);
	arena_release(&d.arena);
	end_data(art, &j);
	return status;
}

static void write_names(struct json *j, const char *key, const struct item *item)
{
	json_array(j, key);
	json_string(j, NULL, item->name);
	for (size_t i = 0; i < item->aliases.n; i++)
		json_string(j, NULL, item->aliases.at[i]);
	json_array_end(j);
}

static void write_item(struct json *j, const struct item *item, struct terms *terms)
{
	write_names(j, "names", item);
	write_text(j, "doc", item->doc);
	json_string(j, "confidence", confidence_name(item->evidence.confidence));
	json_array(j, "sources");
	for (size_t i = 0; i < item->evidence.sources.n; i++)
		write_text(j, NULL, item->evidence.sources.at[i]);
	json_array_end(j);
	terms_add(terms, &item->evidence);
}

static void write_field(struct json *j, const struct field *f, struct terms *terms)
{
	char bits[NUMBER_MAX];

	*put_bit_range(bits, f->lsb, f->width) = '\0';
	json_object(j, NULL);
	write_item(j, &f->item, terms);
	json_string(j, "bits", bits);
	json_uint(j, "lsb", f->lsb);
	json_uint(j, "width", f->width);
	json_uint(j, "shift", f->shift);
	json_string(j, "type", field_type_name(f->type));
	json_bool(j, "guess", f->guess);
	json_bool(j, "always", f->always_show);
	json_array(j, "values");
	ARRAY_EACH(const struct enum_name, e, f->names.at, f->names.n) {
		json_array(j, NULL);
		json_uint(j, NULL, e->value);
		json_string(j, NULL, e->name);
		json_uint(j, NULL, e->alias);
		json_array_end(j);
	}
	json_array_end(j);
	json_object_end(j);
}

static void write_register(struct json *j, const struct reg *r, struct terms *terms)
{
	json_object(j, NULL);
	json_string(j, "name", r->full_name);
	write_names(j, "block", &r->block->item);
	write_item(j, &r->item, terms);
	json_bool(j, "header", r->block->header);
	json_uint(j, "address", r->addr);
	json_uint(j, "count", r->count);
	json_uint(j, "stride", r->stride);
	json_uint(j, "reset", r->reset.known ? r->reset.value : 0);
	json_array(j, "fields");
	for (size_t i = 0; i < r->nfields; i++)
		write_field(j, r->fields[i], terms);
	json_array_end(j);
	json_object_end(j);
}

void html_write_register_data(const struct article *art)
{
	const struct regmap *map = art->a->p->gen->map;
	struct terms terms = { .db = art->a->db, .arena = art->a->arena };
	struct out document = { 0 };
	struct json j = begin_data(art, "registers", &document);

	json_array(&j, "registers");
	for (size_t i = 0; i < map->nregs; i++)
		write_register(&j, map->regs[i], &terms);
	json_array_end(&j);
	json_array(&j, "terms");
	ARRAY_EACH(const struct term, term, terms.at, terms.n) {
		json_array(&j, NULL);
		write_text(&j, NULL, term->word);
		write_text(&j, NULL, term->meaning);
		json_array_end(&j);
	}
	json_array_end(&j);
	end_data(art, &j);
}
