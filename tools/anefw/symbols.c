/* anefw symbols: the names that the file and the user give. */
#include "anefw/anefw.h"
#include "base/columns.h"
#include "base/json.h"

static const char *section_name(const struct image *image, uint64_t addr)
{
	const struct image_section *section = image_section_at(image, addr);

	return section ? section->name : NULL;
}

static bool is_wanted(struct names globs, const struct image_symbol *s)
{
	for (size_t i = 0; i < globs.n; i++)
		if (name_matches(globs.at[i], s->name))
			return true;
	return globs_match(globs, s->link_name);
}

static void write_json(struct out *o, const struct image *image, struct names globs)
{
	struct json j = json_begin(o);

	json_array(&j, "symbols");
	for (size_t i = 0; i < image->nsymbols; i++) {
		const struct image_symbol *s = &image->symbols[i];

		if (!is_wanted(globs, s))
			continue;
		json_object(&j, NULL);
		json_uint(&j, "address", s->addr);
		json_uint_if(&j, "size", s->size, s->size);
		json_string(&j, "name", s->name);
		json_string(&j, "link_name", s->link_name);
		json_string(&j, "kind", s->function ? "function" : "data");
		json_string(&j, "section", section_name(image, s->addr));
		json_bool(&j, "global", s->global);
		json_bool(&j, "given", s->given);
		json_object_end(&j);
	}
	json_array_end(&j);
	json_end(&j);
}

static size_t write_table(struct out *o, const struct image *image, struct names globs)
{
	struct columns c = { .align = "rlll" };
	size_t n = 0;

	for (size_t i = 0; i < image->nsymbols; i++) {
		const struct image_symbol *s = &image->symbols[i];
		const char *section = section_name(image, s->addr);

		if (!is_wanted(globs, s))
			continue;
		if (!n++)
			columns_headings(&c, "Address\tKind\tSection\tName");
		columns_add(&c, STYLE_VALUE, "0x%" PRIx64, s->addr);
		columns_add(&c, STYLE_PLAIN, "%s", s->function ? "function" : "data");
		columns_add(&c, STYLE_PLAIN, "%s", section ? section : "-");
		columns_add(&c, STYLE_NAME, "%s%s", s->name, s->given ? "  (given)" : "");
	}
	columns_print(&c, o, "");
	return n;
}

enum exit_status verb_symbols(struct cli *cli, struct names args)
{
	const struct image *image = open_image(cli, args.at[0]);
	struct names globs = after_file(args);
	struct out *o = image ? cli_output(cli) : NULL;

	if (!o)
		return EXIT_TROUBLE;
	if (cli->json)
		write_json(o, image, globs);
	else if (!write_table(o, image, globs))
		diag_remark(&cli->diag, loc_file(image->name), "%s",
			    image->nsymbols
				    ? "no symbol matches; a glob has * and ?"
				    : "it has no symbols; 'anefw funcs' finds its functions");
	return EXIT_FINE;
}
