/* Explains the words that evidence is given in: how sure it is, and the keys of its sources. */
#include "report/pictures/html_private.h"

static const char *const confidence_meanings[] = {
	[CONFIDENCE_MEASURED] = "A source tried it on that hardware and got the expected result.",
	[CONFIDENCE_SEEN] = "Real compiler output uses it, with values that fit.",
	[CONFIDENCE_REPORTED] = "A source says so, and no real program confirms it.",
	[CONFIDENCE_INFERRED] = "It is deduced from another generation, register or figure.",
	[CONFIDENCE_DISPUTED] = "Sources conflict, and real programs do not decide.",
	[CONFIDENCE_GUESS] = "Nobody has given evidence for it.",
	[CONFIDENCE_UNKNOWN] = "Nobody knows.",
};

static const char *source_meaning(const struct terms *t, const char *key)
{
	const struct source *s = regdb_find_source(t->db, key);
	const char *origin = strchr(key, ':');

	if (!s && origin)
		return arena_printf(t->arena,
				    "No source gives it here; it is carried over from %s.",
				    origin + 1);
	if (s && s->repository && s->doc && strchr(s->repository, '/'))
		return arena_printf(t->arena, "%s: %s", s->repository, s->doc);
	if (s && (s->doc || s->repository))
		return s->doc ? s->doc : s->repository;
	return "A source that the database does not describe.";
}

/* `meaning` is NULL for a source. */
static void add_term(struct terms *t, const char *word, const char *meaning)
{
	void **known = table_entry(&t->known, hash_bytes(0, span_of_string(word)), t->arena);

	if (!known || *known)
		return;
	*known = t;
	if (meaning || (meaning = source_meaning(t, word)))
		(void)ARENA_APPEND(t->arena, t->at, t->n, (struct term){ word, meaning });
}

void terms_add(struct terms *t, const struct evidence *e)
{
	if (e->confidence)
		add_term(t, confidence_name(e->confidence), confidence_meanings[e->confidence]);
	for (size_t i = 0; i < e->sources.n; i++)
		add_term(t, e->sources.at[i], NULL);
}

void terms_write(struct out *o, const struct terms *t)
{
	if (!t->n)
		return;
	out_str(o, "<dl class='terms'>");
	ARRAY_EACH(const struct term, term, t->at, t->n)
		markup(o, "<div><dt>%s</dt><dd>%s</dd></div>\n", term->word, term->meaning);
	out_str(o, "</dl>");
}
