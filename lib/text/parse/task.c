/* Task blocks: how one starts, the directives inside it, and how tasks name one another. */
#include "text/parse/layers.h"

enum {
	MAX_TASKS = 1 << 20,
};

/* `is_copy` for a new task that starts from `from`, which keeps its place and its symbols to
 * itself. */
void task_begin(struct parser *p, const struct recipe_task *from, struct stream_basis basis,
		bool is_copy)
{
	struct open_task *open = &p->open;
	const struct packing *packing;

	parser_fix_slots(p);
	if (open->poked)
		memset(p->poked_bits, 0, p->r->gen->map->ncells * sizeof(*p->poked_bits));
	*open = (struct open_task){
		.packing = { open->packing.packets, 0, open->packing.earlier, 0 },
		.basis = basis,
		.is_copy = is_copy,
	};
	if (from && !is_copy)
		open->task = *from;
	if (p->in.file) {
		open->task.file = p->in.file;
		open->task.line = p->in.line;
	}
	if (!from) {
		state_clear(p->state);
		return;
	}
	p->budget.spent += task_cost(&from->task) / 2;
	open->origin = from->task;
	state_load(p->state, &from->task);
	packing = packing_of(p->packer, p->state, &from->task);
	if (packing) {
		open->has_packing = true;
		open->packing.npackets = packing->npackets;
		open->packing.nearlier = packing->nearlier;
		memcpy(open->packing.packets, packing->packets,
		       packing->npackets * sizeof(*packing->packets));
		memcpy(open->packing.earlier, packing->earlier,
		       packing->nearlier * sizeof(*packing->earlier));
	}
}

const char *task_in_words(struct parser *p)
{
	const char *words = p->task_number == NO_TASK
				    ? NULL
				    : arena_printf(p->arena, "task %zu", p->task_number);

	return words ? words : "a new task";
}

static int parse_omit(struct parser *p)
{
	const struct regmap *map = p->r->gen->map;

	do {
		const uint8_t *start = next_token(p);
		struct ref ref;

		if (parse_register_name(p, NAME_REGISTER, &ref) < 0)
			return -1;
		if (ref_in_header(&ref) && ref.reg->cell < map->header_words)
			return parse_error(p, start, "every task has %s", ref.reg->full_name);
		if (ref_in_header(&ref))
			cell_set(&p->state->cells[map->extra_word->reg->cell],
				 map->extra_word->mask, 0);
		for (unsigned element = 0; element < ref.count; element++)
			state_omit(p->state, &ref, element);
		scan_accept(&p->in, ',');
	} while (!scan_statement_ends(&p->in));
	return 0;
}

static int parse_word(struct parser *p, const char *what, uint32_t *word)
{
	uint64_t v;

	if (parse_integer(p, what, 0, UINT32_MAX, &v) < 0)
		return -1;
	*word = (uint32_t)v;
	return 0;
}

/* A task's first such line forgets the packing that it started with. */
static struct packing *own_packing(struct parser *p)
{
	struct open_task *open = &p->open;

	if (!open->packing_is_own)
		open->packing.npackets = open->packing.nearlier = 0;
	open->packing_is_own = true;
	open->has_packing = open->packing.npackets > 0;
	if (open->packing.npackets < MAX_TASK_WORDS && open->packing.nearlier < MAX_TASK_WORDS)
		return &open->packing;
	parse_error(p, p->in.at, "a task has at most %d words", MAX_TASK_WORDS);
	return NULL;
}

static int parse_packets(struct parser *p)
{
	for (struct packing *packing; (packing = own_packing(p));) {
		if (scan_statement_ends(&p->in))
			return 0;
		if (parse_word(p, "a packet's first word", &packing->packets[packing->npackets]) <
		    0)
			return -1;
		packing->npackets++;
	}
	return -1;
}

static int parse_earlier(struct parser *p)
{
	struct packing *packing = own_packing(p);
	struct write w = { .slot = NO_SLOT };
	struct ref ref;

	if (!packing || parse_register_name(p, NAME_REGISTER, &ref) < 0)
		return -1;
	if (!scan_accept(&p->in, '='))
		return expected(p, "'=' and the value");
	w.addr = ref.addr;
	if (parse_word(p, "the value", &w.value) < 0)
		return -1;
	packing->earlier[packing->nearlier++] = w;
	return 0;
}

static int parse_kernel(struct parser *p)
{
	p->open.task.kernel_label =
		scan_keyword(&p->in, "none") ? "" : scan_name(&p->in, "a label", p->arena);
	return p->open.task.kernel_label ? 0 : -1;
}

int task_statement(struct parser *p)
{
	static const struct directive directives[] = {
		{ "omit", parse_omit },
		{ "packets", parse_packets },
		{ "earlier", parse_earlier },
		{ "kernel", parse_kernel },
		{ "weights", parse_task_weights },
		{ 0 },
	};
	const uint8_t *start = next_token(p);

	if (scan_peek(&p->in) == '.')
		return parse_directive(p, (const struct directive *const[]){ directives, NULL },
				       "in a task");
	if (scan_keyword(&p->in, "task") && scan_peek(&p->in) != '=') {
		p->stopped = true;
		return parse_error(p, start, "the task that starts on line %u has no closing '}'",
				   p->open.task.line);
	}
	p->in.at = start;
	return parse_register_line(p);
}

static bool find_task(struct parser *p, struct span name, struct named_task *found)
{
	const struct named_task *named = table_get(&p->tasks, symbol_hash(name));

	if (named)
		*found = *named;
	return named || (p->patch && patch_find_task(p, name, found));
}

static int report_no_task(struct parser *p, struct span name, struct loc at, const char *where)
{
	struct nearest nearest = { name, NULL, 0 };

	for (size_t i = 0;
	     i < MIN(p->task_names.n, MAX_SUGGESTED) && !table_get(&p->tasks, symbol_hash(name));
	     i++)
		nearest_offer(&nearest, p->task_names.at[i]);
	return diag_error(p->diag, at, "no task %s is called '%.*s'%s%s%s", where, SPAN_ARG(name),
			  NEAREST_HINT(&nearest));
}

/* 1 + the index of the task, or 0. */
static size_t find_dependency(struct parser *p, size_t procedure, const char *name)
{
	struct named_task found;

	return find_task(p, span_of_string(name), &found) && !found.is_template &&
			       found.procedure == procedure
		       ? found.index + 1
		       : 0;
}

/* The compiler ties both words of an address to one slot, in one packet. */
static void check_address_pairs(struct parser *p)
{
	const struct regmap *map = p->r->gen->map;
	const struct cell *cells = p->state->cells;

	for (unsigned i = 1; i + 1 < map->ncells && !p->remarked_on_pairs; i++) {
		const struct reg *r = map->cell_regs[i];
		int slot = cells[i].slot;

		if (slot == NO_SLOT || r->nfields != 1 || r->fields[0]->type != TYPE_ADDR ||
		    cells[i - 1].slot == slot || cells[i + 1].slot == slot)
			continue;
		diag_remark(p->diag, loc_line(p->open.task.file, p->open.task.line, 1),
			    "%s is in slot %d, but the other word of that address is not",
			    r->full_name, slot);
		p->remarked_on_pairs = true;
	}
}

/* `index` is the place that it will have in the procedure, or NO_INDEX for a template. */
int task_end(struct parser *p, size_t index, struct recipe_task *result)
{
	struct open_task *open = &p->open;
	struct task *t = &open->task.task;
	uint32_t earlier_words = t->nwords;
	struct pending_dependency *pending;

	if (p->r->gen->framing == FRAMING_SIZED && index != NO_INDEX)
		check_address_pairs(p);
	if ((open->kernel ? kernel_lay_out(p) : keep_note_edit(p)) < 0)
		return -1;
	/* A later block of a patch may still give the arrays, so there this waits for its end. */
	if (!p->patch && index != NO_INDEX && keep_kernel(p) < 0)
		return -1;
	if (pack_task(p->packer, p->state, open->has_packing ? &open->packing : NULL, t) < 0)
		return diag_error(
			p->diag, loc_line(open->task.file, open->task.line, 1),
			"this task has more than %d words, or an address that no packet reaches",
			MAX_TASK_WORDS);
	if (open->room && t->nwords <= earlier_words)
		t->bytes = memcpy(open->room, t->bytes, 4 * (size_t)t->nwords);
	else
		t->bytes = open->room = arena_copy(p->arena, t->bytes, 4 * (size_t)t->nwords);
	if (!t->bytes || parser_spend(p, task_cost(t) + COST_STRAY * p->state->nstrays) < 0)
		return -1;
	if (!ids_has_dependency(&p->ids, t)) {
		open->dependency.name = NULL;
		open->task.dependency = 0;
	}
	*result = open->task;
	if (!open->dependency.name || index == NO_INDEX)
		return 0;
	result->dependency = find_dependency(p, p->procedure, open->dependency.name);
	if (result->dependency)
		return 0;
	pending = ARENA_PUSH(p->arena, p->pending, p->npending);
	if (!pending)
		return -1;
	*pending = (struct pending_dependency){ p->procedure, index, open->dependency };
	return 0;
}

int tasks_resolve_dependencies(struct parser *p)
{
	int status = 0;

	ARRAY_EACH(const struct pending_dependency, d, p->pending, p->npending) {
		size_t *dependency = &p->r->procedures[d->procedure].tasks[d->task].dependency;

		*dependency = find_dependency(p, d->procedure, d->mention.name);
		/* A layer's tasks are there only in the second reading. */
		if (!*dependency &&
		    (layers_are_known(p) ||
		     !layers_named_tensor(p, span_of_string(d->mention.name), false)))
			status = report_no_task(p, span_of_string(d->mention.name), d->mention.at,
						"of this procedure");
		if (p->diag->nerrors - p->nerrors_before > MAX_ERRORS)
			break;
	}
	p->npending = 0;
	return status;
}

/* Ids start again from 0 once they fill their field. */
int tasks_check_dependencies(struct parser *p)
{
	uint64_t nids = p->ids.index ? UINT64_C(1) << p->ids.index->width : UINT64_MAX;

	ARRAY_EACH(const struct recipe_procedure, proc, p->r->procedures, p->r->nprocedures) {
		for (size_t i = nids; i < proc->ntasks; i++) {
			const struct recipe_task *t = &proc->tasks[i];

			if (t->dependency && t->dependency - 1 <= i - nids)
				return diag_error(
					p->diag,
					t->file ? loc_line(t->file, t->line, 1)
						: loc_file(p->r->name),
					"task %zu depends on task %zu, but Header.%s has only %" PRIu64
					" values, so a later task has that id too",
					i, t->dependency - 1, p->ids.index->item.name, nids);
		}
	}
	return 0;
}

/*
 * A name may be used again, as when a block is copied; it then means the latest task. A layer does
 * not take the name of a task or a template that was written by hand.
 */
static int remember(struct parser *p, struct span name, struct named_task task)
{
	void **entry = table_entry(&p->tasks, symbol_hash(name), p->arena);
	const char **listed;
	bool is_new;

	if (!entry)
		return -1;
	is_new = !*entry;
	if (is_new) {
		listed = ARENA_PUSH(p->arena, p->task_names.at, p->task_names.n);
		if (!listed || !(*listed = arena_string(p->arena, name)) ||
		    !(*entry = ARENA_NEW(p->arena, struct named_task)))
			return -1;
	}
	if (!task.is_lowered || is_new || ((struct named_task *)*entry)->is_lowered)
		*(struct named_task *)*entry = task;
	return 0;
}

static int parse_origin(struct parser *p)
{
	struct named_task origin;
	struct span name;
	struct loc at;

	if (!scan_accept(&p->in, ':')) {
		task_begin(p, NULL, (struct stream_basis){ 0 }, false);
		return 0;
	}
	at = scan_here(&p->in);
	if (parse_name(p, &name) < 0)
		return -1;
	if (!name.len)
		return expected(p, "the task to start from");
	if (!find_task(p, name, &origin))
		return report_no_task(p, name, at, "or template above");
	task_begin(p, &origin.task, origin.basis, true);
	p->open.dependency = origin.dependency;
	if (origin.procedure == p->procedure)
		p->open.task.dependency = origin.task.dependency;
	return 0;
}

int task_count(struct parser *p, struct loc at)
{
	if (++p->ntasks <= MAX_TASKS)
		return 0;
	p->stopped = true;
	return diag_error(p->diag, at, "more than %d tasks", MAX_TASKS);
}

/* A task goes to the end of the procedure. */
int task_add(struct parser *p, struct span name, bool is_template)
{
	struct recipe_procedure *proc = parser_procedure(p);
	struct named_task named = { .is_template = is_template,
				    .procedure = p->procedure,
				    .index = proc->ntasks };

	if (task_end(p, is_template ? NO_INDEX : named.index, &named.task) < 0)
		return -1;
	named.dependency = p->open.dependency;
	named.basis = p->open.basis;
	named.is_lowered = p->open.is_lowered;
	if (!is_template && ARENA_APPEND(p->arena, proc->tasks, proc->ntasks, named.task) < 0)
		return -1;
	return name.len ? remember(p, name, named) : 0;
}

/* [NAME] [: ORIGIN] { ... } */
int parse_task(struct parser *p, bool is_template)
{
	const uint8_t *start = next_token(p);
	struct span name;

	if (parser_need_target(p) < 0 || parse_name(p, &name) < 0)
		return -1;
	if (name.len && is_digit(*start)) {
		p->stopped = !p->patch;
		return parse_error(p, start, "a task's name cannot start with a digit%s",
				   p->patch ? ""
					    : "; if this is a patch, give the program with --base");
	}
	if (task_count(p, scan_loc(&p->in, start)) < 0 || parse_origin(p) < 0 ||
	    parse_block(p, task_statement) < 0)
		return -1;
	return task_add(p, name, is_template);
}
