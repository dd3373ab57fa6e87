/* The JSON form of a trace, and of the differences between two. */
#include "report/trace/trace.h"

#include "report/database/word.h"

static void write_summary(struct json *j, const struct trace *t)
{
	json_string(j, "file", t->name);
	json_string(j, "soc", t->nunits == 1 ? t->units->soc->name : NULL);
	json_array(j, "possible_socs");
	ARRAY_EACH(const struct unit, u, t->units, t->nunits)
		json_string(j, NULL, u->soc->name);
	json_array_end(j);
	json_bool(j, "soc_assumed", t->unit_assumed);
	json_uint_if(j, "base", trace_has_base(t), t->units->base);
	json_uint(j, "reads", t->nreads);
	json_uint(j, "writes", t->nwrites);
	json_uint(j, "others", t->nothers);
	json_uint(j, "lines", t->nlines);
	json_uint(j, "skipped", t->nskipped);
	json_uint(j, "unreadable", t->nunreadable);
	if (!t->of_linux)
		return;
	json_array(j, "hung");
	ARRAY_EACH(const struct hung_access, h, t->hung, t->nhung) {
		json_object(j, NULL);
		json_uint(j, "line", h->line);
		json_string(j, "kind", h->kind == ENTRY_WRITE ? "write" : "read");
		json_string(j, "name", h->entry ? h->entry->reg->name : NULL);
		json_given(j, "cpu", h->cpu);
		json_string(j, "function", h->function);
		json_object_end(j);
	}
	json_array_end(j);
}

static void write_access(struct json *j, const struct trace_entry *e)
{
	json_uint(j, "line", e->line);
	json_string(j, "name", e->reg->name);
	json_uint_if(j, "address", e->reg->has_address, e->reg->site.addr);
	json_string(j, "window", e->reg->window);
	json_uint_if(j, "offset", entry_has_offset(e), e->reg->offset);
	json_uint(j, "bytes", e->bytes);
	json_uint_if(j, "value", e->has_value, e->value);
	word_json_fields(j, e->has_value ? entry_whole_register(e) : NULL, e->value);
}

static void write_repeated(struct json *j, const struct trace_entry *e, size_t times)
{
	json_object(j, NULL);
	json_string(j, "kind", e->kind == ENTRY_WRITE ? "write" : "read");
	write_access(j, e);
	json_uint(j, "times", times);
	json_object_end(j);
}

static void write_accesses(struct json *j, const struct trace *t)
{
	json_array(j, "accesses");
	for (size_t i = 0; i < t->nentries;) {
		struct fold fold = trace_fold(t, i);

		ARRAY_EACH(const struct trace_entry, e, t->entries + i, fold.period)
			if (e->kind != ENTRY_NOTE)
				write_repeated(j, e, fold.times);
		i += fold.period * fold.times;
	}
	json_array_end(j);
	json_array(j, "other_accesses");
	ARRAY_EACH(const struct trace_entry, e, t->others, t->nothers)
		write_repeated(j, e, 1);
	json_array_end(j);
}

static void write_submission(struct json *j, const struct trace *t,
			     const struct traced_submission *s)
{
	json_object(j, NULL);
	json_uint(j, "line", t->entries[s->entry].line);
	json_given(j, "queue", s->queue);
	json_given(j, "priority", s->priority);
	json_given(j, "network", s->network);
	json_given(j, "task_count", s->ntasks);
	json_given(j, "first_bytes", s->first_bytes);
	json_given(j, "first_address", s->first_addr);
	json_array(j, "slots");
	for (unsigned i = 0; i < MAX_BARS; i++)
		json_given(j, NULL, s->slots[i]);
	json_array_end(j);
	json_string(j, "completion", completion_name(s->completion));
	json_given(j, "fault_address", s->fault_addr);
	json_uint(j, "polls", s->npolls);
	json_uint(j, "events", s->nevents);
	json_object_end(j);
}

void trace_write_json(struct out *o, const struct trace *t, const struct submissions *jobs)
{
	struct json j = json_begin(o);

	write_summary(&j, t);
	write_accesses(&j, t);
	json_array(&j, "submissions");
	ARRAY_EACH(const struct traced_submission, s, jobs->at, jobs->n)
		write_submission(&j, t, s);
	json_array_end(&j);
	json_end(&j);
}

static void write_side(struct json *j, const char *key, const struct trace_entry *e)
{
	if (!e) {
		json_null(j, key);
		return;
	}
	json_object(j, key);
	write_access(j, e);
	json_object_end(j);
}

void comparison_write_json(struct out *o, const struct trace *first, const struct trace *other,
			   const struct trace_comparison *c)
{
	struct json j = json_begin(o);

	json_array(&j, "logs");
	for (int i = 0; i < 2; i++) {
		json_object(&j, NULL);
		write_summary(&j, i ? other : first);
		json_object_end(&j);
	}
	json_array_end(&j);
	json_array(&j, "changes");
	ARRAY_EACH(const struct write_pair, p, c->pairs, c->npairs) {
		const struct trace_entry *either = p->first ? p->first : p->other;

		if (!either || pair_is_equal(p))
			continue;
		json_object(&j, NULL);
		json_string(&j, "kind", !p->other ? "missing" : !p->first ? "extra" : "changed");
		json_string(&j, "name", either->reg->name);
		write_side(&j, "old", p->first);
		write_side(&j, "new", p->other);
		json_object_end(&j);
	}
	json_array_end(&j);
	json_end(&j);
}
