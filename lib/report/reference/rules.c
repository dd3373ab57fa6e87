/* The page on the checks: each rule's level on each generation, and then a section for each rule.
 */
#include "model/check/check.h"
#include "report/reference/private.h"

static const char introduction[] =
	"\n`anedump --check` looks for each of these. An error has hung an engine or given wrong data,\n"
	"or is expected to, and **hangs** marks those that are known to hang that generation. A remark\n"
	"is only unusual. Where a cell is empty, the rule does not apply.\n";

static const char *level_text(const struct rule_entry *rule)
{
	if (rule->level == LEVEL_ERROR)
		return rule->hangs ? "**hangs**" : "error";
	return "remark";
}

/* NULL also for a generation without registers, whose tasks cannot be checked. */
static const struct rule_entry *rule_of(const struct regdb *db, size_t generation, const char *name)
{
	const struct generation *gen = db->generations[generation];

	return has_registers(gen->map) ? rules_find(gen, name) : NULL;
}

static void write_levels(struct out *o, const struct regdb *db)
{
	struct out headings = { 0 };
	const char *name;

	out_str(&headings, "Rule");
	ARRAY_EACH(struct generation *const, gen, db->generations, db->ngenerations)
		if (has_registers((*gen)->map))
			out_printf(&headings, " | %s", (*gen)->name);
	markdown_table(o, out_string(&headings));
	out_release(&headings);

	for (size_t i = 0; (name = check_rule_name(i)); i++) {
		out_str(o, "| ");
		link_to(o, name, NULL, name);
		for (size_t g = 0; g < db->ngenerations; g++) {
			const struct rule_entry *rule = rule_of(db, g, name);

			if (!has_registers(db->generations[g]->map))
				continue;
			markdown_cell(o);
			out_str(o, rule ? level_text(rule) : "");
		}
		markdown_row_end(o);
	}
}

/* The database describes a rule once, so any generation may be the one that has the words. */
static void write_description(struct out *o, const struct regdb *db, const char *name)
{
	const char *finds = NULL, *remark_if = NULL;

	ARRAY_EACH(struct generation *const, gen, db->generations, db->ngenerations) {
		ARRAY_EACH(const struct rule_entry, rule, (*gen)->rules, (*gen)->nrules) {
			if (strcmp(rule->name->text, name) != 0)
				continue;
			finds = finds ? finds : rule->finds;
			remark_if = remark_if ? remark_if : rule->remark_if;
		}
	}
	markdown_paragraph(o, finds);
	if (remark_if) {
		out_str(o, "\nIt is only a remark if ");
		markdown_text(o, remark_if);
		out_str(o, ".\n");
	}
}

static bool same_evidence(const struct rule_entry *a, const struct rule_entry *b)
{
	if (!b || a->level != b->level || a->hangs != b->hangs || a->sources.n != b->sources.n ||
	    strcmp(a->doc ? a->doc : "", b->doc ? b->doc : "") != 0)
		return false;
	for (size_t i = 0; i < a->sources.n; i++)
		if (strcmp(a->sources.at[i], b->sources.at[i]) != 0)
			return false;
	return true;
}

/* The generations that have the same evidence share the row of the first of them. */
static void write_evidence(struct reference_writer *r, size_t generation, const char *name)
{
	const struct regdb *db = r->db;
	const struct rule_entry *rule = rule_of(db, generation, name);

	if (!rule)
		return;
	for (size_t g = 0; g < generation; g++)
		if (same_evidence(rule, rule_of(db, g, name)))
			return;
	for (size_t g = generation; g < db->ngenerations; g++)
		if (same_evidence(rule, rule_of(db, g, name)))
			out_printf(r->out, "%s%s", g == generation ? "| " : ", ",
				   db->generations[g]->name);
	out_printf(r->out, " | %s | ", level_text(rule));
	markdown_text_cell(r->out, rule->doc);
	cite_sources(r, rule->sources);
	markdown_row_end(r->out);
}

void reference_rules(struct reference_writer *r)
{
	const char *name;

	out_str(r->out, introduction);
	write_levels(r->out, r->db);
	for (size_t i = 0; (name = check_rule_name(i)); i++) {
		out_printf(r->out, "\n## %s\n", name);
		write_description(r->out, r->db, name);
		markdown_table(r->out, "Generations | Level | What is known | Sources");
		for (size_t g = 0; g < r->db->ngenerations; g++)
			write_evidence(r, g, name);
	}
}
