/* The statement loop, with the directives that work anywhere: constants, includes and loops. */
#include "text/parse/parser.h"

enum {
	MAX_DEPTH = 32,
	MAX_QUOTED = 1024,    /* bytes of a line, on each side of the place */
	MAX_SOURCE_MIB = 768, /* the dump of 250,000 tasks */
};

void parser_init(struct parser *p, struct regdb *db, struct recipe *r)
{
	*p = (struct parser){
		.db = db,
		.r = r,
		.diag = r->arena.diag,
		.arena = &r->arena,
		.nerrors_before = r->arena.diag->nerrors,
		.element = NOT_GIVEN,
		.task_number = NO_TASK,
		.names_from = NAME_STORED,
	};
}

int parser_set_target(struct parser *p, const struct generation *gen)
{
	struct packing *packing = &p->open.packing;

	p->r->gen = gen;
	p->ids = ids_find(gen->map);
	p->state = state_new(gen, p->arena);
	p->packer = packer_new(gen, p->arena);
	p->poked_bits = arena_alloc(p->arena, gen->map->ncells, sizeof(*p->poked_bits));
	packing->packets = arena_reserve(p->arena, MAX_TASK_WORDS * sizeof(*packing->packets));
	packing->earlier = arena_reserve(p->arena, MAX_TASK_WORDS * sizeof(*packing->earlier));
	p->stopped =
		!p->state || !p->packer || !p->poked_bits || !packing->packets || !packing->earlier;
	return p->stopped ? -1 : 0;
}

int parser_need_target(struct parser *p)
{
	if (p->r->gen)
		return 0;
	p->stopped = true;
	return parse_error(p, p->in.line_start,
			   "a line such as '.target h13' must come before this");
}

bool parser_failed(const struct parser *p)
{
	return p->diag->nerrors != p->nerrors_before;
}

static int parse_format(struct parser *p)
{
	const uint8_t *start = next_token(p);
	uint64_t format;

	if (parse_integer(p, "the format", 0, UINT32_MAX, &format) < 0)
		return -1;
	p->stopped = format != TEXT_FORMAT;
	return !p->stopped ? 0
			   : parse_error(p, start,
					 "this text has format %" PRIu64
					 ", and this anekit reads format %d",
					 format, TEXT_FORMAT);
}

int parser_spend(struct parser *p, uint64_t cost)
{
	uint64_t limit = budget_limit(&p->budget);

	p->budget.spent += MIN(cost, limit + 1);
	if (p->budget.spent <= limit)
		return 0;
	if (!p->stopped)
		parse_error(p, p->in.at,
			    "loops, includes and copies expand to more than %" PRIu64
			    " MiB of text",
			    limit >> 20);
	p->stopped = true;
	return -1;
}

struct loc parser_lasting_place(struct parser *p)
{
	struct loc at = scan_here(&p->in);
	struct span rest = span_clip(at.quote, 0, at.column + MAX_QUOTED), line;

	/* A layer's line may hold megabytes of numbers, and is then not quoted. */
	span_cut(&rest, '\n', &line);
	line.len = at.column > MAX_QUOTED ? 0 : line.len;
	p->budget.spent += line.len;
	at.quote.data = arena_copy(p->arena, line.data, line.len);
	at.quote.len = at.quote.data ? line.len : 0;
	return at;
}

int parse_quoted_name(struct parser *p, struct span *name)
{
	const uint8_t *start = next_token(p);
	struct out text = { 0 };
	int status;

	status = scan_string(&p->in, &text, p->diag);
	*name = (struct span){ start + 1, text.len };
	if (status == 0 && !span_equal(*name, out_span(&text)))
		name->data = arena_copy(p->arena, text.buf, text.len);
	out_release(&text);
	return name->data ? status : -1;
}

static int parse_const(struct parser *p)
{
	const uint8_t *start = next_token(p);
	struct number value = { 0 };
	struct span name;
	int status;

	if (parse_name(p, &name) < 0)
		return -1;
	if (!name.len || is_digit(*start)) {
		p->in.at = start;
		return expected(p, "a name, as in '.const WIDTH = 64'");
	}
	scan_accept(&p->in, '=');
	/* Defined even so, or each use would be a further error. */
	status = parse_expression(p, &value);
	return symbol_define(p, name, start, status < 0 ? (struct number){ .integer = 1 } : value) |
	       status;
}

/* CONDITION "MESSAGE" */
static int parse_assert(struct parser *p)
{
	struct loc at = scan_here(&p->in);
	struct out message = { 0 };
	struct number holds;
	int status = parse_expression(p, &holds) < 0 ? -1 : scan_string(&p->in, &message, p->diag);

	if (status == 0 && number_value(holds) == 0)
		status = diag_error(p->diag, at, "%s", out_string(&message));
	out_release(&message);
	return status;
}

/* A relative path counts from the file that names it. */
int parse_file_name(struct parser *p, struct file *file)
{
	struct loc at = scan_here(&p->in);
	int folder_len = (int)(path_last_part(p->in.file) - p->in.file);
	const char *path;

	if (scan_peek(&p->in) != '"')
		return expected(p, "a file name in double quotes");
	path = scan_name(&p->in, "a file name", p->arena);
	if (path && path[0] != '/')
		path = arena_printf(p->arena, "%.*s%s%s", folder_len, p->in.file,
				    !folder_len && strcmp(path, "-") == 0 ? "./" : "", path);
	if (!path || parser_spend(p, COST_FILE) < 0)
		return -1;
	if (path_exists(path) && !path_is_file(path))
		return diag_error(p->diag, at, "%s is not an ordinary file", path);
	if (file_open(file, path, at, p->diag) < 0)
		return -1;
	if (budget_earn_file(&p->budget, file, p->arena) == 0 &&
	    parser_spend(p, file->bytes.len) == 0)
		return 0;
	file_close(file);
	return -1;
}

static int parse_include(struct parser *p, statement_fn *statement)
{
	struct loc at = scan_here(&p->in);
	struct file file;
	int status;

	if (parse_file_name(p, &file) < 0)
		return -1;
	if (p->depth >= MAX_DEPTH - 2) {
		p->stopped = true;
		status = diag_error(p->diag, at,
				    "includes nest more than %d deep; does %s include itself?",
				    MAX_DEPTH - 2, file.name);
	} else {
		status = parse_text(p, file.name, file.bytes, statement);
	}
	file_close(&file);
	return status;
}

static int parse_for(struct parser *p, statement_fn *statement)
{
	struct loc at = scan_here(&p->in);
	const uint8_t *start = p->in.at;
	unsigned nerrors = p->diag->nerrors;
	struct number first, last;
	struct scanner body;
	struct span name;

	if (parse_name(p, &name) < 0)
		return -1;
	if (!name.len || !scan_keyword(&p->in, "in"))
		return expected(p, "a name and a range, as in '.for k in 0..3 {'");
	if (parse_expression(p, &first) < 0)
		return -1;
	if (!scan_symbol(&p->in, ".."))
		return expected(p, "'..' and the last value");
	if (parse_expression(p, &last) < 0)
		return -1;
	if (first.kind == NUMBER_REAL || last.kind == NUMBER_REAL)
		return diag_error(p->diag, at, "a loop counts in whole numbers");
	body = p->in;
	for (int64_t k = first.integer; k <= last.integer && p->diag->nerrors == nerrors; k++) {
		p->in = body;
		if (symbol_define(p, name, start, (struct number){ .integer = k }) < 0 ||
		    parse_block(p, statement) < 0 ||
		    parser_spend(p, COST_PASS + (size_t)(p->in.at - body.at)) < 0)
			return -1;
		if (k == INT64_MAX)
			break;
	}
	if (first.integer > last.integer)
		scan_skip_statement(&p->in);
	return 0;
}

static int parse_statement(struct parser *p, statement_fn *statement)
{
	const uint8_t *start = p->in.at;

	if (scan_accept(&p->in, '.')) {
		if (scan_keyword(&p->in, "const"))
			return parse_const(p);
		if (scan_keyword(&p->in, "include"))
			return parse_include(p, statement);
		if (scan_keyword(&p->in, "for"))
			return parse_for(p, statement);
		if (scan_keyword(&p->in, "format"))
			return parse_format(p);
		if (scan_keyword(&p->in, "assert"))
			return parse_assert(p);
		if (scan_keyword(&p->in, "raw")) {
			p->raw = true;
			return 0;
		}
		p->in.at = start;
	}
	return statement(p);
}

/* A byte that is not UTF-8 cuts a word short, so the statement's own error may not name it. */
static void check_encoding(struct parser *p)
{
	struct scanner ahead = p->in;

	text_check(scan_token(&ahead), scan_loc(&p->in, p->in.at), p->diag);
}

/* Up to a closing brace or the end of the text. */
static void parse_statements(struct parser *p, statement_fn *statement)
{
	p->depth++;
	while (!p->stopped && scan_next_statement(&p->in) && scan_peek(&p->in) != '}') {
		if (parse_statement(p, statement) < 0 ||
		    (!scan_statement_ends(&p->in) && !p->stopped &&
		     expected(p, "the end of the line"))) {
			check_encoding(p);
			scan_skip_statement(&p->in);
		}
		if (p->budget.spent > p->budget.earned)
			parser_spend(p, 0);
		p->stopped |=
			p->diag->no_memory || p->diag->nerrors - p->nerrors_before > MAX_ERRORS;
	}
	p->depth--;
}

int parse_block(struct parser *p, statement_fn *statement)
{
	struct scanner before = p->in;
	struct loc opening;

	scan_next_statement(&p->in); /* the brace may have a line of its own */
	opening = scan_here(&p->in);
	if (!scan_accept(&p->in, '{')) {
		p->in = before;
		return expected(p, "'{'");
	}
	if (p->depth >= MAX_DEPTH) {
		p->stopped = true;
		return diag_error(p->diag, opening, "blocks nest more than %d deep", MAX_DEPTH);
	}
	parse_statements(p, statement);
	if (p->stopped)
		return -1;
	return scan_accept(&p->in, '}') ? 0
					: diag_error(p->diag, opening, "this '{' is never closed");
}

int parse_text(struct parser *p, const char *name, struct span text, statement_fn *statement)
{
	struct arena copy = { .diag = p->diag };
	struct scanner outer = p->in;

	if (!looks_like_text(text)) {
		p->stopped = true;
		return diag_error(p->diag, loc_file(name),
				  "this is not assembler text; to edit or convert a "
				  "program, give it with --base");
	}
	if (text_read(name, text, "a source", MAX_SOURCE_MIB, &copy, &text) < 0) {
		p->stopped = true;
		return -1;
	}
	if (!p->depth)
		budget_earn(&p->budget, text.len);
	p->in = scanner_new(name, text);
	for (parse_statements(p, statement); !p->stopped && scan_peek(&p->in) == '}';
	     parse_statements(p, statement))
		parse_error(p, p->in.at++, "this '}' closes nothing");
	p->in = outer;
	arena_release(&copy);
	return 0;
}

/* `tables` ends with NULL, and so do the names in each. */
int parse_directive(struct parser *p, const struct directive *const *tables, const char *context)
{
	static const char *const anywhere[] = {
		"const", "include", "for", "format", "assert", "raw"
	};
	const uint8_t *dot = next_token(p);
	struct nearest nearest;

	p->in.at++;
	nearest = (struct nearest){ .wanted = scan_word(&p->in) };
	for (const struct directive *const *table = tables; *table; table++)
		for (const struct directive *d = *table; d->name; d++)
			if (name_is(d->name, nearest.wanted))
				return parser_spend(p, COST_DIRECTIVE) < 0 ? -1 : d->parse(p);
	for (const struct directive *const *table = tables; *table; table++)
		for (const struct directive *d = *table; d->name; d++)
			nearest_offer(&nearest, d->name);
	for (size_t i = 0; i < ARRAY_LEN(anywhere); i++)
		nearest_offer(&nearest, anywhere[i]);
	return parse_error(p, dot, "there is no directive .%.*s %s%s%s%s", SPAN_ARG(nearest.wanted),
			   context, nearest.name ? "; did you mean ." : "",
			   nearest.name ? nearest.name : "", nearest.name ? "?" : "");
}
