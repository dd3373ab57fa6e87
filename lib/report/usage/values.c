/* The values that programs give to each field, with the commonest first. */
#include "report/usage/usage.h"

#include <stdlib.h>

#include "regdb/identity.h"
#include "regdb/value.h"

static int compare_tallies(const void *a, const void *b)
{
	const struct tally *x = *(struct tally *const *)a, *y = *(struct tally *const *)b;
	int order = tally_compare_places(x, y);

	return order			? order
	       : x->ntasks != y->ntasks ? COMPARE(y->ntasks, x->ntasks)
					: COMPARE(x->bits, y->bits);
}

static void write_field(struct out *o, struct json *j, struct tally *const *tallies, size_t n)
{
	const struct field *f = tallies[0]->ref.field;
	struct ref all = tallies[0]->ref;
	char name[FULL_NAME_SIZE], value[VALUE_SIZE];
	struct columns c;

	all.count = f ? f->reg->count : 1;
	json_object(j, NULL);
	json_string(j, "generation", tallies[0]->gen->name);
	json_string(j, "identity", ref_identity(tallies[0]->gen->db, &all, name));
	json_string(j, "name", ref_plain_name(&tallies[0]->ref, name));
	if (!j) {
		out_styled(o, STYLE_HEADING, name);
		out_printf(o, "  %s\n", tallies[0]->gen->name);
	}
	c = columns_begin(j, "values", "lrrl", "value\ttasks\tfiles\texample");
	for (size_t i = 0; i < n; i++) {
		columns_row(&c);
		columns_add(&c, STYLE_VALUE, "%s", value_text(f, tallies[i]->bits, value));
		value_json(j, "value", f, tallies[i]->bits);
		tally_add_cells(&c, tallies[i]);
	}
	columns_print(&c, o, "  ");
	json_object_end(j);
	out_str(o, j ? "" : "\n");
}

void values_write(struct out *o, struct field_usage *s, bool as_json)
{
	struct json json, *j = json_begin_if(as_json, &json, o);

	if (s->ntallies)
		qsort(s->tallies, s->ntallies, sizeof(struct tally *), compare_tallies);
	json_array(j, "fields");
	for (size_t first = 0, end = 0; first < s->ntallies; first = end) {
		while (end < s->ntallies &&
		       tally_compare_places(s->tallies[first], s->tallies[end]) == 0)
			end++;
		write_field(o, j, s->tallies + first, end - first);
	}
	json_array_end(j);
	usage_write_totals(o, j, s);
	out_str(o, j ? "" : "\n");
	json_end(j);
}
