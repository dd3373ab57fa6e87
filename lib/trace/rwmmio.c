/*
 * Linux's rwmmio events. An access gives one as it begins, and one when it has returned:
 *
 *     run-812 [003] ..... 12.3: rwmmio_read: CALLER -> FUNCTION width=32 addr=ADDRESS
 *     run-812 [003] ..... 12.3: rwmmio_post_read: CALLER -> FUNCTION width=32 val=0x1 addr=ADDRESS
 *
 * Other CPUs' events come between the two, as do those of an interrupt, and a task may go on on
 * another CPU. The first makes the entry, and the second completes it.
 */
#include "trace/private.h"

#include <stdlib.h>

enum {
	MAX_SEARCHED = 64, /* of the accesses to one address that have not returned */
	MAX_FUNCTION = 256,
};

struct rwmmio_event {
	int64_t cpu; /* or NOT_GIVEN */
	struct span task, function;
};

struct open_access {
	struct open_access *earlier; /* to the same address */
	struct open_access *next;    /* in the list of all */
	struct rwmmio_event event;
	size_t entry;
	bool open;
};

/* The accesses of one kind to one address that have not returned. */
struct open_accesses {
	struct open_access *latest;
};

struct traced_cpu {
	unsigned last_line, gap_line;
};

/* A new record is zeros. */
static void *find_record(struct table *t, uint64_t key, size_t size, struct arena *a)
{
	void **record = table_entry(t, key, a);

	if (record && !*record)
		*record = arena_alloc(a, 1, size);
	return record ? *record : NULL;
}

static struct traced_cpu *find_cpu(struct rwmmio_reader *r, int64_t number)
{
	return find_record(&r->cpus, hash_mix(1, (uint64_t)number), sizeof(struct traced_cpu),
			   r->arena);
}

/* The CPU is the last number in brackets, since a task's name may hold anything. */
static void read_prefix(struct span prefix, struct rwmmio_event *event)
{
	event->cpu = NOT_GIVEN;
	for (size_t open = 0; open < prefix.len; open++) {
		size_t end = open + 1;
		int64_t number = 0;

		if (prefix.data[open] != '[')
			continue;
		for (; is_digit(span_u8(prefix, end)) && number <= UINT16_MAX; end++)
			number = 10 * number + (prefix.data[end] - '0');
		if (end > open + 1 && span_u8(prefix, end) == ']') {
			event->cpu = number;
			event->task = span_trim(span_clip(prefix, 0, open));
		}
	}
}

/* Vendors add fields, so each is found by its key. */
static bool read_fields(struct span s, struct rwmmio_event *event, struct trace_entry *e)
{
	const uint8_t *width = span_find(s, " width=");
	struct span value = s, addr = s;

	if (!width)
		return false;
	event->function = span_clip(s, 0, (size_t)(width - s.data));
	take_through(&event->function, " -> ");
	event->function = span_trim(event->function);
	e->has_value = take_through(&value, " val=");
	return take_through(&s, " width=") && take_width(&s, 8, e) &&
	       (!e->has_value || take_number(&value, &e->value)) && take_through(&addr, " addr=") &&
	       take_number(&addr, &e->addr) && e->addr >> 32;
}

/* Each CPU has an idle task of the same name. */
static bool continues(const struct rwmmio_event *begun, const struct rwmmio_event *ended)
{
	return begun->cpu == ended->cpu ||
	       (span_equal(begun->task, ended->task) && !span_starts_with(begun->task, "<idle>"));
}

static enum line_kind begin_access(struct rwmmio_reader *r, struct open_accesses *list,
				   const struct rwmmio_event *event)
{
	struct open_access *access = r->spare;

	if (access) {
		r->spare = access->earlier;
	} else if ((access = ARENA_NEW(r->arena, struct open_access))) {
		access->next = r->all;
		r->all = access;
	} else {
		return LINE_HEADER;
	}
	*access = (struct open_access){ list->latest, access->next, *event, r->trace->nentries,
					true };
	list->latest = access;
	return LINE_ENTRY;
}

/* Where the trace lacks the beginning, the end makes the entry. */
static enum line_kind end_access(struct rwmmio_reader *r, struct open_accesses *list,
				 const struct rwmmio_event *event, const struct trace_entry *e)
{
	struct open_access *later = NULL, *access = list->latest;

	r->ends_seen[e->kind] = true;
	for (unsigned n = 0; access && !continues(&access->event, event); n++) {
		later = access;
		access = n < MAX_SEARCHED ? access->earlier : NULL;
	}
	if (!access)
		return LINE_ENTRY;
	if (e->kind == ENTRY_READ)
		r->trace->entries[access->entry] = *e;
	if (later)
		later->earlier = access->earlier;
	else
		list->latest = access->earlier;
	access->open = false;
	access->earlier = r->spare;
	r->spare = access;
	return LINE_HEADER;
}

static enum line_kind read_event(struct rwmmio_reader *r, struct span name, struct span fields,
				 struct rwmmio_event *event, struct trace_entry *e)
{
	bool ends = take(&name, "post_");
	struct traced_cpu *cpu;
	struct open_accesses *list;

	e->kind = name_is("write", name) ? ENTRY_WRITE : ENTRY_READ;
	if ((e->kind == ENTRY_READ && !name_is("read", name)) || !read_fields(fields, event, e) ||
	    e->has_value != (ends || e->kind == ENTRY_WRITE))
		return LINE_UNREADABLE;
	r->trace->of_linux = true;
	if (!(cpu = find_cpu(r, event->cpu)) ||
	    !(list = find_record(&r->open, hash_mix(hash_mix(1, e->kind), e->addr), sizeof(*list),
				 r->arena)))
		return LINE_HEADER;
	cpu->last_line = e->line;
	return ends ? end_access(r, list, event, e) : begin_access(r, list, event);
}

/* As in "CPU:2 [LOST 17 EVENTS]", or from trace-cmd "CPU:2 [17 EVENTS DROPPED]". */
static bool read_gap(struct rwmmio_reader *r, struct span line, struct trace_entry *e)
{
	struct span s = line;
	struct traced_cpu *cpu;
	uint64_t number;

	if (!take(&s, "CPU:") || !take_number(&s, &number) || !take(&s, "[") ||
	    !span_find(s, "EVENTS"))
		return false;
	if ((cpu = find_cpu(r, (int64_t)number)))
		cpu->gap_line = e->line;
	e->kind = ENTRY_NOTE;
	e->text = span_trim(line);
	diag_remark(r->arena->diag, loc_line(r->trace->name, e->line, 1),
		    "the tracer lost events here, so accesses may be missing");
	return true;
}

bool rwmmio_read_line(struct rwmmio_reader *r, struct span line, struct trace_entry *e,
		      enum line_kind *kind)
{
	struct rwmmio_event event = { 0 };
	struct span rest = line, prefix, name;

	if (read_gap(r, line, e)) {
		*kind = LINE_ENTRY;
		return true;
	}
	if (span_starts_with(line, "#"))
		return false;
	if (take_through(&rest, "rwmmio_")) {
		read_prefix(span_clip(line, 0, line.len - rest.len), &event);
		span_cut(&rest, ':', &name);
		*kind = read_event(r, name, rest, &event, e);
		return true;
	}

	/* What is left is the tracer's other events, and trace-cmd's heading. */
	*kind = LINE_SKIPPED;
	if (span_starts_with(line, "cpus=") || span_starts_with(line, "version = "))
		return true;
	if (!take_through(&rest, ": "))
		return false;
	prefix = span_clip(line, 0, line.len - rest.len - strlen(": "));
	read_prefix(prefix, &event);
	return event.cpu != NOT_GIVEN && event.task.len &&
	       is_digit(span_u8(prefix, prefix.len - 1));
}

static int compare_hung(const void *a, const void *b)
{
	const struct hung_access *x = a, *y = b;

	return COMPARE(x->line, y->line);
}

/*
 * If no access of a kind has an end, those events were not recorded. Only a lone one with which its
 * CPU falls silent has then hung.
 */
int rwmmio_finish(struct rwmmio_reader *r)
{
	struct trace *t = r->trace;
	size_t nopen[ENTRY_WRITE + 1] = { 0 };

	for (const struct open_access *x = r->all; x; x = x->next)
		nopen[t->entries[x->entry].kind] += x->open;
	for (const struct open_access *x = r->all; x; x = x->next) {
		struct trace_entry *e = &t->entries[x->entry];
		const struct traced_cpu *cpu = find_cpu(r, x->event.cpu);
		struct hung_access hung = { e->line, x->event.cpu, .kind = e->kind,
					    .virtual_addr = e->addr };

		if (!cpu)
			return -1;
		if (!x->open || cpu->gap_line > e->line ||
		    (!r->ends_seen[e->kind] && (nopen[e->kind] > 1 || cpu->last_line != e->line)))
			continue;
		e->hung = true;
		hung.function =
			arena_string(r->arena, span_clip(x->event.function, 0, MAX_FUNCTION));
		if (!hung.function || ARENA_APPEND(r->arena, t->hung, t->nhung, hung) < 0)
			return -1;
	}
	if (t->nhung)
		qsort(t->hung, t->nhung, sizeof(*t->hung), compare_hung);
	return 0;
}
