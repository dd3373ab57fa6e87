#include "model/summary.h"

#include "base/number.h"
#include "regdb/value.h"

void summary_bind(struct summary_fields *fields, const struct regmap *map)
{
	static const char *const in[] = { "Common.NumGroups", "Common.Cin", "Common.Hin",
					  "Common.Win" };
	static const char *const out[] = { "Common.NumGroups", "Common.Cout", "Common.Hout",
					   "Common.Wout" };

	fields->type = name_bind(map, "Common.TaskType", NULL);
	for (size_t axis = 0; axis < NAXES; axis++) {
		fields->in[axis] = name_bind(map, in[axis], NULL);
		fields->out[axis] = name_bind(map, out[axis], NULL);
	}
}

static bool is_known(const struct state *s, const struct field *f)
{
	return f && s->cells[f->reg->cell].status != CELL_UNKNOWN;
}

static char *put_shape(char *p, const struct state *s, const struct field *const *axes)
{
	for (size_t axis = 0; axis < NAXES; axis++) {
		*p++ = axis ? ',' : '[';
		p = is_known(s, axes[axis]) ? put_uint(p, state_field(s, axes[axis], 0))
					    : stpcpy(p, "?");
	}
	return stpcpy(p, "]");
}

const char *summary_text(const struct summary_fields *fields, const struct state *s,
			 char text[static SUMMARY_SIZE])
{
	char *p = text;

	if (is_known(s, fields->type)) {
		uint32_t type = state_field(s, fields->type, 0);

		p = put_value(enum_name(fields->type, type) ? p : stpcpy(p, "type "), fields->type,
			      type);
		*p++ = ' ';
	}
	put_shape(stpcpy(put_shape(p, s, fields->in), " -> "), s, fields->out);
	return text;
}
