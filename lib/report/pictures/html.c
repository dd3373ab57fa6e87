/* The frame of the page, and the order of an article's parts. */
#include "base/base64.h"
#include "base/sha256.h"
#include "report/pictures/html_private.h"

/* The policy admits our script by its hash, so even a slip in escaping could run no other. */
static void begin_page(struct out *o, const char *title)
{
	uint8_t digest[SHA256_SIZE];

	sha256(page_script, digest);
	out_str(o, "<!doctype html>\n<html lang='en'>\n<head>\n<meta charset='utf-8'>\n"
		   "<meta http-equiv='Content-Security-Policy' content=\"default-src 'none'; "
		   "base-uri 'none'; form-action 'none'; style-src 'unsafe-inline'; "
		   "script-src 'sha256-");
	base64_encode(o, (struct span){ digest, sizeof(digest) });
	markup(o,
	       "'\">\n<meta name='viewport' content='width=device-width, initial-scale=1'>\n"
	       "<title>%s</title>\n<style>\n",
	       title);
	out_bytes(o, page_style.data, page_style.len);
	out_str(o, "</style>\n</head>\n<body>\n<main>\n");
}

void page_end(struct out *o)
{
	out_str(o, "</main>\n<footer><p><span><kbd>/</kbd> search</span> "
		   "<span><kbd>↑</kbd> <kbd>↓</kbd> choose</span> "
		   "<span><kbd>Enter</kbd> registers, then docs</span> "
		   "<span><kbd>l</kbd> layers or tasks</span> "
		   "<span><kbd>z</kbd> zeros</span> <span><kbd>Esc</kbd> back</span></p>\n"
		   "<p>Written by anedump (anekit " ANEKIT_VERSION
		   "). This page loads nothing.</p></footer>\n<script>");
	out_bytes(o, page_script.data, page_script.len);
	out_str(o, "</script>\n</body>\n</html>\n");
}

static int find_findings(struct article *art)
{
	if (check_program(art->a->p, &art->findings, art->a->arena) < 0)
		return -1;
	art->others = art->findings;
	findings_keep_wanted(&art->findings, &art->a->options->tasks);
	art->others.n -= art->findings.n;
	art->others.nerrors -= art->findings.nerrors;
	return 0;
}

static void mark_findings(const struct article *art)
{
	ARRAY_EACH(const struct finding, f, art->findings.at, art->findings.n) {
		struct graph_task *t = graph_find_task(art->graph, f->task);

		if (t)
			*(f->error ? &t->has_error : &t->has_remark) = true;
	}
}

static int prepare(struct article *art)
{
	const struct report_request *a = art->a;

	if (program_is_decoded(a->p) &&
	    (analysis_chip(a, &art->chip) < 0 || find_findings(art) < 0))
		return -1;
	art->graph = graph_new(a->p, a->options, art->chip, a->arena);
	art->marks = arena_alloc(a->arena, a->p->ntasks + 1, sizeof(*art->marks));
	if (!art->graph || !art->marks)
		return -1;
	mark_findings(art);
	art->layers = graph_of_layers(a->p, art->graph, &art->why_no_layers, a->arena);
	return art->layers ? 0 : -1;
}

static int write_data(struct html_page *page, const struct article *art)
{
	void **described = table_entry(&page->described, (uintptr_t)art->a->p->gen, page->arena);

	if (!described)
		return -1;
	if (!*described)
		html_write_register_data(art);
	*described = page;
	return html_write_task_data(art);
}

void page_add_unread(struct html_page *page, const char *path)
{
	struct out text = { 0 };
	const char *article;

	markup(&text,
	       "<article class='unread' id='unread%zu'>\n<header><div><h1 title='%s'>%s</h1>\n"
	       "<p>The page lacks this file, which could not be read.</p></div></header>\n",
	       page->nunread + 1, path, path_last_part(path));
	html_write_messages(&text, page->arena->diag);
	out_str(&text, "</article>\n");
	out_char(&text, '\0');
	article = (const char *)arena_take(page->arena, &text).data;
	if (article && ARENA_APPEND(page->arena, page->unread, page->nunread, article) == 0 &&
	    page->out)
		out_str(page->out, article);
}

int page_add(struct html_page *page, const struct report_request *a)
{
	struct article art = { .a = a, .out = a->out, .opens_at_layers = page->opens_at_layers };
	int status = 0;

	if (prepare(&art) < 0)
		return -1;
	page->nerrors += art.findings.nerrors;
	if (page->nprograms++)
		(void)snprintf(art.id, sizeof(art.id), "f%zu-", page->nprograms);
	else
		begin_page(art.out, path_last_part(a->p->name));
	for (size_t i = 0; !page->out && i < page->nunread; i++)
		out_str(art.out, page->unread[i]);
	page->out = art.out;
	markup(art.out, "<article id='%stop'>\n", art.id);
	html_write_header(&art);
	if (art.graph->ntasks) {
		html_write_tasks(&art);
		html_write_figures(&art);
		status = write_data(page, &art);
	}
	if (art.graph->ntasks || art.findings.n)
		html_write_findings(&art);
	html_write_container(&art);
	out_str(art.out, "</article>\n");
	return status;
}
