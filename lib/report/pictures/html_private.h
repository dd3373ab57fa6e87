/* Private to the page: what the parts of one program's article share. */
#ifndef ANE_REPORT_HTML_PRIVATE_H
#define ANE_REPORT_HTML_PRIVATE_H

#include "base/number.h"
#include "model/check/check.h"
#include "report/pictures/html.h"
#include "report/pictures/svg.h"

struct article {
	const struct report_request *a;
	struct out *out;
	char id[NUMBER_MAX]; /* starts each id within it: "" for the first program, then "f2-" */
	const struct chip *chip;
	const struct graph *graph, *layers;
	const char *why_no_layers;
	bool opens_at_layers;
	struct findings findings; /* of the chosen tasks, and of the whole program */
	struct findings others;	  /* of the tasks that were not chosen; only counted */
	size_t *marks;		  /* see svg_roofline() */
};

/* The words of some evidence, each once. Zero-initialise, with the first two members set. */
struct terms {
	const struct regdb *db;
	struct arena *arena;
	struct term {
		const char *word, *meaning;
	} * at;
	size_t n;
	struct table known;
};

void terms_add(struct terms *t, const struct evidence *e);
void terms_write(struct out *o, const struct terms *t);

/* style.css and the files in script/, which the build embeds. */
extern const struct span page_style, page_script;

void html_write_messages(struct out *o, const struct diag *d);
void html_write_header(const struct article *art);
void html_write_tasks(const struct article *art);
void html_write_figures(const struct article *art);
void html_write_findings(const struct article *art);
void html_write_container(const struct article *art);

/* For the script. */
int html_write_task_data(const struct article *art);
void html_write_register_data(const struct article *art);

#endif
