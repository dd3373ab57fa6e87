/* The disassembly: instructions, with labels and comments. */
#include "base/number.h"
#include "disasm/report/cases.h"
#include "disasm/report/comment.h"

enum {
	OPERANDS_COLUMN = 8, /* from the mnemonic's */
	COMMENT_COLUMN = 36,
	LINE_SIZE = 256,
};

struct code_lister {
	const struct code_analysis *an;
	struct commenter comments;
	struct switch_cases cases;
	struct instruction_decoder *decoder;
	struct out *o;
	struct json *json; /* or NULL */
	unsigned digits;   /* of an address */
	bool started;
};

static char *put_label(char *p, uint64_t addr)
{
	return put_hex_digits(stpcpy(p, "loc_"), addr, count_hex_digits(addr));
}

static bool has_label(const struct disassembly_line *line)
{
	return line->function && line->addr != line->function->addr &&
	       (line->region->marks[line->index] & (MARK_LABEL | MARK_CASE));
}

static char *put_operands(char *p, const struct disassembly_line *line, bool use_labels)
{
	const struct function *f = line->function;
	uint64_t target = line->target;
	bool jumps = line->op >= A64_BRANCH_IF && line->op <= A64_BRANCH;

	if (!line->text)
		return put_hex_digits(stpcpy(p, "0x"), line->word, 8);
	p = stpcpy(p, line->text->operands);
	if (!line->has_target)
		return p;
	if (use_labels && jumps && f && target > f->addr && target - f->addr < f->size)
		return put_label(p, target);
	return put_hex(p, target);
}

static char *put_mnemonic(char *p, const struct disassembly_line *line)
{
	return stpcpy(p, line->text ? line->text->mnemonic : ".word");
}

static void write_json(struct code_lister *l, const struct disassembly_line *line)
{
	const struct function *f = line->function;
	struct json *j = l->json;
	char text[LINE_SIZE];

	json_object(j, NULL);
	json_uint(j, "address", line->addr);
	json_uint(j, "word", line->word);
	if (f && f->addr == line->addr)
		json_string(j, "function", f->name);
	if (has_label(line)) {
		*put_label(text, line->addr) = '\0';
		json_string(j, "label", text);
	}
	*put_mnemonic(text, line) = '\0';
	json_string(j, "mnemonic", text);
	*put_operands(text, line, false) = '\0';
	json_string(j, "operands", text);
	if (line->has_target)
		json_uint(j, "target", line->target);
	if (l->comments.text.len)
		json_string(j, "comment", out_string(&l->comments.text));
	if (line->op == A64_BRANCH_REGISTER)
		cases_write_json(j, "cases", cases_from(&l->cases, line->addr));
	if (has_label(line))
		cases_write_json(j, "case_of", cases_to(&l->cases, line->addr));
	json_object_end(j);
}

static char *pad(char *p, const char *column)
{
	memset(p, ' ', COMMENT_COLUMN);
	return p + MAX(column - p, 1);
}

/* Starts a comment on a line that has `used` columns so far. */
static void begin_comment(const struct code_lister *l, size_t used)
{
	size_t column = strlen("  :  00000000  ") + l->digits + COMMENT_COLUMN;

	out_spaces(l->o, column - MIN(used, column - 1));
	out_style(l->o, STYLE_COMMENT);
	out_str(l->o, "; ");
}

static void write_label(const struct code_lister *l, uint64_t addr, struct case_runs runs)
{
	char label[LINE_SIZE];

	*stpcpy(put_label(label, addr), ":") = '\0';
	out_str(l->o, label);
	if (runs.n)
		begin_comment(l, strlen(label));
	for (size_t i = 0; i < runs.n; i++) {
		out_str(l->o, i ? ", " : "");
		case_write(l->o, &runs.at[i]);
		if (i + 1 == runs.n || runs.at[i + 1].branch != runs.at[i].branch)
			out_printf(l->o, " of the switch at 0x%" PRIx64, runs.at[i].branch);
	}
	if (runs.n)
		out_style(l->o, STYLE_PLAIN);
	out_char(l->o, '\n');
}

static void write_cases(const struct code_lister *l, struct case_runs runs)
{
	ARRAY_EACH(const struct case_run, run, runs.at, runs.n) {
		begin_comment(l, 0);
		case_write(l->o, run);
		out_printf(l->o, " -> loc_%" PRIx64, run->target);
		out_style(l->o, STYLE_PLAIN);
		out_char(l->o, '\n');
	}
}

static void write_text(struct code_lister *l, const struct disassembly_line *line)
{
	char *p, *mnemonic;

	if (has_label(line))
		write_label(l, line->addr, cases_to(&l->cases, line->addr));
	if (!(p = out_room(l->o, LINE_SIZE)))
		return;
	p = pad(p, p + 2 + l->digits - count_hex_digits(line->addr));
	p = put_hex_digits(p, line->addr, count_hex_digits(line->addr));
	mnemonic = stpcpy(put_hex_digits(stpcpy(p, ":  "), line->word, 8), "  ");
	p = pad(put_mnemonic(mnemonic, line), mnemonic + OPERANDS_COLUMN);
	p = put_operands(p, line, true);
	while (p[-1] == ' ')
		p--;
	out_commit(l->o, l->comments.text.len ? pad(p, mnemonic + COMMENT_COLUMN) : p);
	if (l->comments.text.len) {
		out_style(l->o, STYLE_COMMENT);
		out_str(l->o, "; ");
		out_bytes(l->o, l->comments.text.buf, l->comments.text.len);
		out_style(l->o, STYLE_PLAIN);
	}
	out_char(l->o, '\n');
	if (line->op == A64_BRANCH_REGISTER)
		write_cases(l, cases_from(&l->cases, line->addr));
}

/* Before a function, or before what lies between two. */
static void write_heading(struct code_lister *l, const struct disassembly_line *line)
{
	out_str(l->o, l->started ? "\n" : "");
	l->started = true;
	if (!line->function)
		return;
	out_style(l->o, STYLE_HEADING);
	write_function(l->o, line->function, line->addr);
	out_char(l->o, ':');
	out_style(l->o, STYLE_PLAIN);
	out_char(l->o, '\n');
}

static void read_line(struct code_lister *l, struct disassembly_line *line, size_t index)
{
	const struct code_region *r = line->region;

	line->index = index;
	line->addr = region_addr(r, index);
	line->word = region_word(r, index);
	line->op = region_op(r, index);
	line->text = r->marks[index] & MARK_DATA ? NULL : decoder_text(l->decoder, line->word);
	line->has_target = line->text && a64_distance_bits(line->word);
	if (line->has_target) {
		struct a64 i = a64_decode(line->word);

		line->target = a64_target(&i, line->addr);
	}
}

static void list_words(struct code_lister *l, const struct code_region *r, size_t first, size_t end)
{
	struct disassembly_line line = { .region = r };

	comment_seek(&l->comments, region_addr(r, first));
	l->digits = count_hex_digits(region_addr(r, r->nwords - 1));
	for (size_t k = first; k < end && !l->o->error; k++) {
		const struct function *f = line.function;

		read_line(l, &line, k);
		if (k == first || (r->marks[k] & MARK_START) ||
		    (f && line.addr - f->addr >= f->size))
			line.function = function_at(l->an, line.addr);
		if (!l->json && (k == first || line.function != f))
			write_heading(l, &line);
		comment_make(&l->comments, &line);
		(l->json ? write_json : write_text)(l, &line);
	}
}

static void list_range(struct code_lister *l, const struct address_range *s)
{
	const struct code *c = &l->an->code;
	size_t nbelow = COUNT_UP_TO(c->regions, c->nregions, s->addr);
	uint64_t last = s->addr + (s->size - 1);

	for (size_t k = nbelow ? nbelow - 1 : 0; k < c->nregions && c->regions[k].addr <= last;
	     k++) {
		const struct code_region *r = &c->regions[k];
		uint64_t first = region_index(r, MAX(s->addr, r->addr));

		if (first < r->nwords)
			list_words(l, r, (size_t)first,
				   (size_t)MIN(region_index(r, last) + 1, r->nwords));
	}
}

static bool holds_code(const struct code *c, const struct address_range *s)
{
	size_t n = COUNT_UP_TO(c->regions, c->nregions, s->addr + (s->size - 1));

	return code_region(c, s->addr) || (n && c->regions[n - 1].addr > s->addr);
}

/* An address stands for the function around it. */
static int find_code(const struct firmware *fw, const char *text, struct address_ranges *found)
{
	size_t first = found->n, n = first;

	if (find_ranges(fw, text, found) < 0)
		return -1;
	if (found->n == first)
		return no_such_name(fw, text, "function");
	for (size_t k = first; k < found->n; k++) {
		struct address_range s = found->at[k];
		const struct function *f = s.size == 1 ? function_at(fw->an, s.addr) : NULL;

		if (holds_code(&fw->an->code, &s))
			found->at[n++] = f ? (struct address_range){ f->addr, f->size, f } : s;
	}
	found->n = n;
	if (n == first)
		return diag_error(fw->arena->diag, loc_file(fw->image->name),
				  "there is no code at %s; 'anefw info' lists the sections", text);
	return 0;
}

int firmware_write_code(struct firmware *fw, struct names wanted, struct out *o, bool as_json)
{
	struct code_lister l = { .comments.fw = fw, .o = o };
	struct address_ranges ranges = { 0 };
	struct json json;

	if (firmware_analyse(fw) < 0)
		return -1;
	for (size_t k = 0; k < wanted.n; k++)
		if (find_code(fw, wanted.at[k], &ranges) < 0)
			return -1;
	if (firmware_find_mmio(fw) < 0 || !(l.comments.db = regdb_firmware(fw->db)) ||
	    cases_find(&l.cases, &fw->an->code, fw->arena) < 0 ||
	    !(l.decoder = decoder_open(fw->arena)))
		return -1;
	l.an = fw->an;
	l.json = json_begin_if(as_json, &json, o);
	json_array(l.json, "instructions");
	if (!ranges.n)
		list_range(&l, &(struct address_range){ 0, UINT64_MAX, NULL });
	ARRAY_EACH(const struct address_range, r, ranges.at, ranges.n)
		list_range(&l, r);
	json_array_end(l.json);
	json_end(l.json);
	if (l.comments.text.error)
		o->error = l.comments.text.error;
	out_release(&l.comments.text);
	decoder_close(l.decoder);
	return 0;
}
