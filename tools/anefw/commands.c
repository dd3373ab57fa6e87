/* anefw commands: the image's table of host commands, held against the database's. */
#include "disasm/image/commands.h"
#include "anefw/anefw.h"
#include "base/columns.h"
#include "base/json.h"
#include "regdb/firmware.h"

static const struct firmware_command *known_at(const struct firmware_db *fw, size_t i)
{
	return (const struct firmware_command *)fw->commands.at[i];
}

static bool table_has(const struct command_table *t, const char *name)
{
	for (size_t i = 0; i < t->n; i++)
		if (strcmp(t->at[i].name, name) == 0)
			return true;
	return false;
}

static const char *status_name(const struct host_command *c, const struct firmware_command *known)
{
	return !known ? "new" : known->id == c->id ? "same" : "renumbered";
}

static void json_command(struct json *j, const struct host_command *c,
			 const struct firmware_command *known)
{
	json_object(j, NULL);
	json_uint(j, "id", c->id);
	json_string(j, "name", c->name);
	json_uint(j, "address", c->addr);
	json_string(j, "status", status_name(c, known));
	json_uint_if(j, "known_id", known, known ? known->id : 0);
	json_string(j, "direction", known ? command_direction_name(known->direction) : NULL);
	json_string(j, "doc", known ? known->fact.doc : NULL);
	json_object_end(j);
}

static void write_json(struct out *o, const struct command_table *t, const struct firmware_db *fw)
{
	struct json j = json_begin(o);

	json_array(&j, "commands");
	for (size_t i = 0; i < t->n; i++)
		json_command(&j, &t->at[i], firmware_command(fw, t->at[i].name));
	json_array_end(&j);
	json_array(&j, "absent");
	for (size_t i = 0; i < fw->commands.n; i++) {
		const struct firmware_command *known = known_at(fw, i);

		if (table_has(t, known->fact.key))
			continue;
		json_object(&j, NULL);
		json_uint(&j, "id", known->id);
		json_string(&j, "name", known->fact.key);
		json_string(&j, "direction", command_direction_name(known->direction));
		json_object_end(&j);
	}
	json_array_end(&j);
	json_end(&j);
}

static void add_row(struct columns *table, const struct host_command *c,
		    const struct firmware_command *known)
{
	const char *direction = known ? command_direction_name(known->direction) : NULL;

	columns_add(table, STYLE_VALUE, "0x%04" PRIx32, c->id);
	columns_add(table, STYLE_NAME, "%s", c->name);
	columns_add(table, STYLE_PLAIN, "%s", direction ? direction : "-");
	if (known && known->id != c->id)
		columns_add(table, STYLE_OLD, "has 0x%04" PRIx32, known->id);
	else
		columns_add(table, known ? STYLE_PLAIN : STYLE_NEW, "%s",
			    known ? "agrees" : "lacks it");
}

/* A few are named; a long list would bury the table. */
static void write_absent(struct out *o, const struct command_table *t, const struct firmware_db *fw)
{
	enum {
		MAX_NAMED = 16
	};
	const char *names[MAX_NAMED];
	size_t n = 0;

	for (size_t i = 0; i < fw->commands.n; i++)
		if (!table_has(t, fw->commands.at[i]->key) && n++ < MAX_NAMED)
			names[n - 1] = fw->commands.at[i]->key;
	if (!n)
		return;
	out_printf(o, "The database has %zu more%s\n", n,
		   n > MAX_NAMED ? ", which --json lists." : ":");
	for (size_t i = 0; n <= MAX_NAMED && i < n; i++) {
		out_printf(o, "  0x%04" PRIx32 "  ", firmware_command(fw, names[i])->id);
		out_styled(o, STYLE_NAME, names[i]);
		out_char(o, '\n');
	}
}

static void write_table(struct out *o, const struct command_table *t, const struct firmware_db *fw)
{
	struct columns table = { .align = "llll" };

	columns_headings(&table, "Id\tName\tDirection\tDatabase");
	for (size_t i = 0; i < t->n; i++)
		add_row(&table, &t->at[i], firmware_command(fw, t->at[i].name));
	columns_print(&table, o, "");
	out_printf(o, "\n%zu commands, in a table at 0x%" PRIx64 ".\n", t->n, t->at[0].addr);
	write_absent(o, t, fw);
}

static void remark_on_no_table(struct cli *cli, const struct image *image)
{
	bool moved =
		image->format == IMAGE_RAW && image->pointers_guessed && image->segments[0].addr;

	diag_remark(&cli->diag, loc_file(image->name),
		    "it has no table of ids and CSNE_CMD_ names; %s",
		    moved ? "if its pointers are still as linked, try --base 0"
			  : "'anefw strings' may show names alone");
}

enum exit_status verb_commands(struct cli *cli, struct names args)
{
	const struct image *image = open_image(cli, args.at[0]);
	const struct firmware_db *fw = image ? regdb_firmware(cli->db) : NULL;
	struct command_table table;
	struct out *o;

	if (!fw || command_table_find(&table, image, &cli->arena) < 0 || !(o = cli_output(cli)))
		return EXIT_TROUBLE;
	if (!table.n)
		remark_on_no_table(cli, image);
	if (cli->json)
		write_json(o, &table, fw);
	else if (table.n)
		write_table(o, &table, fw);
	return EXIT_FINE;
}
