#include "diff/sweep_plan.h"

#include <math.h>

#include "base/file.h"
#include "base/text.h"
#include "regdb/value.h"

enum {
	MAX_TABLE_MIB = 4,
	MAX_CELLS = MAX_PARAMETERS + 1,
	NO_COLUMN = MAX_CELLS + 1,
};

/* The cells of a line that are not empty, without their quotes. */
struct row {
	struct loc at;
	struct span cells[MAX_CELLS];
	size_t ncells;
};

struct table_reader {
	struct sweep_plan *plan;
	struct arena *arena;
	struct span folder, rest;
	struct loc at;
	char separator;			      /* 0 until the header has shown it */
	struct parameter *columns[MAX_CELLS]; /* NULL for the files, and for notes */
	size_t ncolumns, files;
	size_t nneeded; /* notes at the end of a row may be left out */
};

int plan_add_file(struct sweep_plan *plan, const char *path, struct arena *a)
{
	const char **file = path ? ARENA_PUSH(a, plan->files.at, plan->files.n) : NULL;

	if (file)
		*file = path;
	return file ? 0 : -1;
}

static bool parse_value(struct span text, double *value)
{
	struct number n;

	if (!number_parse(text, &n))
		return false;
	if (n.kind == NUMBER_REAL)
		*value = n.real;
	else
		*value = n.kind == NUMBER_PATTERN ? (double)(uint64_t)n.integer : (double)n.integer;
	return isfinite(*value);
}

static bool is_number(struct span text)
{
	double value;

	return parse_value(text, &value);
}

static struct parameter *add_parameter(struct sweep_plan *plan, struct span name, struct loc at,
				       struct diag *d)
{
	struct parameter *p = &plan->parameters[plan->nparameters];

	if (plan->nparameters == MAX_PARAMETERS) {
		diag_error(d, at, "more than %d parameters", MAX_PARAMETERS);
		return NULL;
	}
	if (!name.len || is_number(name)) {
		diag_error(d, at, "expected the name of a parameter, not '%.*s'", SPAN_ARG(name));
		return NULL;
	}
	for (size_t i = 0; i < MIN(name.len, PARAMETER_NAME_LEN); i++)
		p->name[i] = (char)(is_name_char(name.data[i]) ? name.data[i] : '_');
	for (const struct parameter *other = plan->parameters; other < p; other++) {
		if (strcmp(other->name, p->name) == 0) {
			diag_error(d, at, "the parameter %s is given twice", p->name);
			return NULL;
		}
	}
	plan->nparameters++;
	return p;
}

static int add_value(struct parameter *p, struct span text, struct loc at, struct arena *a)
{
	double *value = ARENA_PUSH(a, p->values, p->nvalues);

	if (!value)
		return -1;
	if (parse_value(text, value))
		return 0;
	return diag_error(a->diag, at, "%s takes numbers such as 1024, -1, 0x40 or 0.5, not '%.*s'",
			  p->name, SPAN_ARG(text));
}

int plan_add_list(struct sweep_plan *plan, struct span text, struct arena *a)
{
	struct parameter *p;
	struct span item;

	span_cut(&text, '=', &item);
	p = add_parameter(plan, span_trim(item), LOC_NONE, a->diag);
	for (bool more = true; p && more;) {
		more = span_cut(&text, ',', &item);
		if (add_value(p, span_trim(item), LOC_NONE, a) < 0)
			return -1;
	}
	return p ? 0 : -1;
}

static bool is_blank(uint8_t c)
{
	return c == ' ' || c == '\t';
}

/* A `#` within a word may be part of a file's name. */
static struct span strip_comment(struct span line)
{
	bool quoted = false;

	for (size_t i = 0; i < line.len; i++) {
		quoted ^= line.data[i] == '"';
		if (line.data[i] == '#' && !quoted && (i == 0 || is_blank(line.data[i - 1])))
			line.len = i;
	}
	return span_trim(line);
}

/* The first of `candidates` that the line has, or else a space. */
static char choose_separator(struct span line, const char *candidates)
{
	for (; *candidates; candidates++)
		if (memchr(line.data, *candidates, line.len))
			return *candidates;
	return ' ';
}

static struct span next_cell(struct span *line, char separator)
{
	struct span cell = *line;
	bool quoted = false;

	for (size_t i = 0; i < cell.len; i++) {
		uint8_t c = cell.data[i];

		quoted ^= c == '"';
		if (!quoted && (separator == ' ' ? is_blank(c) : c == (uint8_t)separator))
			cell.len = i;
	}
	*line = span_from(*line, cell.len + 1);
	cell = span_trim(cell);
	if (cell.len >= 2 && cell.data[0] == '"' && cell.data[cell.len - 1] == '"')
		cell = span_trim(span_clip(cell, 1, cell.len - 2));
	return cell;
}

static struct loc cell_loc(const struct row *row, size_t i)
{
	struct loc at = row->at;

	at.column = (unsigned)(row->cells[i].data - at.quote.data) + 1;
	return at;
}

static int split_row(const struct table_reader *t, struct span line, struct row *row)
{
	char separator = choose_separator(line, (const char[]){ t->separator, '\0' });

	while (line.len) {
		struct span cell = next_cell(&line, separator);

		if (cell.len && row->ncells == MAX_CELLS)
			return diag_error(t->arena->diag, row->at, "more than %d columns",
					  MAX_CELLS);
		if (cell.len)
			row->cells[row->ncells++] = cell;
	}
	return 0;
}

/* At the end of the table, the row has no cells. */
static int next_row(struct table_reader *t, struct row *row)
{
	row->ncells = 0;
	while (!row->ncells && text_next_line(&t->rest, &t->at.quote)) {
		struct span line = strip_comment(t->at.quote);

		t->at.line++;
		row->at = t->at;
		if (line.len && !t->separator)
			t->separator = choose_separator(line, "\t;,");
		if (line.len && split_row(t, line, row) < 0)
			return -1;
	}
	return 0;
}

/* Passes over the line that states the format, if there is one. */
static int read_header(struct table_reader *t, struct row *header)
{
	struct span version;

	if (next_row(t, header) < 0)
		return -1;
	if (!header->ncells || !span_starts_with(header->cells[0], ".format"))
		return 0;
	version = header->ncells > 1 ? header->cells[1]
				     : span_trim(span_from(header->cells[0], strlen(".format")));
	if (!name_is("1", version))
		return diag_error(t->arena->diag, header->at,
				  "this version reads format 1, not '%.*s'", SPAN_ARG(version));
	t->separator = 0;
	return next_row(t, header);
}

static size_t find_heading(const struct row *header, const char *name)
{
	for (size_t i = 0; i < header->ncells; i++)
		if (name_is(name, header->cells[i]))
			return i;
	return NO_COLUMN;
}

static size_t find_word(const struct row *row)
{
	for (size_t i = 0; i < row->ncells; i++)
		if (!is_number(row->cells[i]))
			return i;
	return NO_COLUMN;
}

/* A column of words holds notes. What starts with a digit is more likely a mistyped number. */
static int add_column(struct table_reader *t, size_t i, const struct row *header, size_t heading,
		      const struct row *first)
{
	int initial = i < first->ncells ? ascii_lower(first->cells[i].data[0]) : 0;
	struct span name = header->cells[heading];

	if (initial >= 'a') {
		diag_remark(t->arena->diag, cell_loc(first, i),
			    "this is no number, so the column '%.*s' is left out", SPAN_ARG(name));
		return 0;
	}
	t->nneeded = MAX(t->nneeded, i + 1);
	t->columns[i] = add_parameter(t->plan, name, cell_loc(header, heading), t->arena->diag);
	return t->columns[i] ? 0 : -1;
}

/* The files are under `file`, or else in the first column of words, which needs no heading. */
static int add_columns(struct table_reader *t, const struct row *header, const struct row *first)
{
	size_t files = find_heading(header, "file");
	bool untitled = files == NO_COLUMN && first->ncells == header->ncells + 1;

	t->ncolumns = header->ncells + untitled;
	if (files == NO_COLUMN && (files = find_word(first)) >= t->ncolumns)
		return diag_error(
			t->arena->diag, header->at,
			"expected a header with a column for the files, such as 'file k'");
	t->files = files;
	t->nneeded = files + 1;
	for (size_t i = 0; i < t->ncolumns; i++)
		if (i != files && add_column(t, i, header, i - (untitled && i > files), first) < 0)
			return -1;
	return 0;
}

static const char *locate_file(const struct table_reader *t, struct span name)
{
	struct span folder = span_starts_with(name, "/") ? (struct span){ 0 } : t->folder;

	return arena_printf(t->arena, "%.*s%.*s", SPAN_ARG(folder), SPAN_ARG(name));
}

static int add_row(const struct table_reader *t, const struct row *row)
{
	int status = 0;

	if (row->ncells < t->nneeded || row->ncells > t->ncolumns)
		return diag_error(t->arena->diag, row->at,
				  "the table has %zu columns, but this row fills %zu", t->ncolumns,
				  row->ncells);
	for (size_t i = 0; i < row->ncells; i++)
		if (t->columns[i])
			status |=
				add_value(t->columns[i], row->cells[i], cell_loc(row, i), t->arena);
	return status | plan_add_file(t->plan, locate_file(t, row->cells[t->files]), t->arena);
}

static int read_table(struct table_reader *t)
{
	struct row header, row;
	int status = 0;

	if (read_header(t, &header) < 0 || next_row(t, &row) < 0)
		return -1;
	if (!header.ncells || !row.ncells)
		return diag_error(
			t->arena->diag, loc_file(t->at.file),
			"a table has a header, such as 'file k', and a row for each file");
	if (add_columns(t, &header, &row) < 0)
		return -1;
	while (row.ncells) {
		status |= add_row(t, &row);
		if (next_row(t, &row) < 0)
			return -1;
	}
	return status;
}

int plan_add_table(struct sweep_plan *plan, const char *path, struct arena *a)
{
	struct table_reader t = { .plan = plan, .arena = a, .folder = span_of_string(path) };
	struct file file;
	int status;

	if (file_open(&file, path, LOC_NONE, a->diag) < 0)
		return -1;
	t.folder.len = (size_t)(path_last_part(path) - path);
	t.at = loc_line(file.name, 0, 1);
	if (file.bytes.len && !looks_like_text(file.bytes))
		status = diag_error(a->diag, loc_file(file.name),
				    "not a table in text; a sweep needs one, or several programs");
	else
		status = text_read(file.name, file.bytes, "a table", MAX_TABLE_MIB, a, &t.rest) < 0
				 ? -1
				 : read_table(&t);
	file_close(&file);
	return status;
}

int plan_check(const struct sweep_plan *plan, struct diag *d)
{
	for (size_t i = 0; i < plan->nparameters; i++) {
		const struct parameter *p = &plan->parameters[i];

		if (p->nvalues != plan->files.n)
			return diag_error(d, LOC_NONE,
					  "%s has %zu value%s for %zu file%s; give one for each",
					  p->name, p->nvalues, p->nvalues == 1 ? "" : "s",
					  plan->files.n, plan->files.n == 1 ? "" : "s");
	}
	return plan->files.n < 2 ? diag_error(d, LOC_NONE, "a sweep needs two files or more") : 0;
}
