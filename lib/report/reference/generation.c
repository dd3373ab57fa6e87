/* A generation's page: its chips, its tasks, its registers and its arithmetic. */
#include "regdb/chip.h"
#include "report/reference/private.h"

static void write_given(struct out *o, const char *what, int64_t v)
{
	if (v != NOT_GIVEN)
		out_printf(o, "| %s | %" PRId64 " |\n", what, v);
}

static void write_list(struct out *o, const char *what, struct names list)
{
	if (list.n) {
		out_printf(o, "| %s | ", what);
		markdown_joined(o, list);
		markdown_row_end(o);
	}
}

static void write_facts(struct reference_writer *r, const struct generation *gen)
{
	const struct generation *before = predecessor(r->db, gen);
	struct out *o = r->out;

	markdown_table(o, "Property | Value");
	write_list(o, "Chips", gen->chips);
	write_list(o, "Compiler targets", gen->targets);
	write_given(o, "Container subtype", gen->subtype);
	write_given(o, "Descriptor version", gen->descriptor_version);
	out_printf(o, "| Tasks | [%s](README.md#tasks), with a header of %u words%s |\n",
		   framing_name(gen->framing), gen->map->header_words,
		   gen->map->extra_word ? " and an optional one" : "");
	if (gen->map->reset.known) {
		out_printf(o, "| Usual reset value | `%#" PRIx32 "`, ", gen->map->reset.value);
		end_row_with_evidence(r, &gen->map->reset.evidence);
	}
	if (gen->l2_bytes)
		out_printf(o, "| L2 | %" PRIu32 " KiB |\n", gen->l2_bytes / 1024);
	if (before)
		out_printf(o, "| Follows | [%s](%s.md); see [what changed](changes.md#%s) |\n",
			   before->name, before->name, gen->name);
	if (gen->nrules)
		out_str(o, "| Hazards | [The rules of the checks](rules.md) |\n");
	out_str(o, "| Sources | ");
	cite_sources(r, gen->sources);
	markdown_row_end(o);
}

static void write_arithmetic(struct reference_writer *r, const struct generation *gen)
{
	struct out *o = r->out;
	bool first = true;

	for (enum arithmetic_point point = 0; point < NARITHMETIC_POINTS; point++) {
		const struct arithmetic_rule *rule = &gen->arithmetic[point];

		if (!rule->evidence.sources.n)
			continue;
		if (first) {
			out_str(o, "\n## Arithmetic\n");
			markdown_table(o, "Rule | Holds | Notes | Evidence");
		}
		first = false;
		out_printf(o, "| `%s` | %s | ", arithmetic_name(point), rule->holds ? "yes" : "no");
		markdown_text_cell(o, rule->doc);
		end_row_with_evidence(r, &rule->evidence);
	}
}

static void write_figures(struct reference_writer *r, const struct chip *chip)
{
	struct out *o = r->out;

	out_str(o, "\n## Figures of the ");
	markdown_text(o, chip->name);
	out_char(o, '\n');
	markdown_table(o, "Figure | Value | Notes | Evidence");
	for (enum figure_id id = 0; id < NFIGURES; id++) {
		const struct figure *f = chip_find_figure(chip, id);

		if (!f)
			continue;
		out_printf(o, "| `%s` | %.4g | ", figure_name(id), f->value);
		markdown_text_cell(o, f->doc);
		end_row_with_evidence(r, &f->evidence);
	}
}

void reference_generation(struct reference_writer *r, const struct generation *gen)
{
	markdown_paragraph(r->out, gen->doc);
	write_facts(r, gen);
	reference_contents(r, gen->map, NULL);
	reference_blocks(r, gen->map, NULL);
	write_arithmetic(r, gen);
	ARRAY_EACH(const struct chip, chip, r->db->chips, r->db->nchips)
		if (chip->generation == gen && chip->figures)
			write_figures(r, chip);
}
