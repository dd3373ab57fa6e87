/* Makes the calls to libanekit that its arguments name, and prints a line or more for each. */
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/anekit.h"

struct session {
	struct anekit *kit;
	struct anekit_program *p;
};

static size_t task(const char *word)
{
	return strcmp(word, "all") == 0 ? ANEKIT_WHOLE_PROGRAM : strtoul(word, NULL, 0);
}

static int number(const char *word)
{
	return (int)strtol(word, NULL, 0);
}

static int take(struct session *s, struct anekit_program *p)
{
	if (!p)
		return -1;
	anekit_program_free(s->p);
	s->p = p;
	printf("%s %zu\n", anekit_generation(p), anekit_task_count(p));
	return 0;
}

static int show(const char *text)
{
	return text && printf("%s%s", text, strchr(text, '\n') ? "" : "\n") > 0 ? 0 : -1;
}

static int get(struct session *s, char **args)
{
	double value;

	return anekit_get(s->p, task(args[0]), args[1], &value) < 0 ? -1 : printf("%.10g\n", value);
}

static int check(struct session *s)
{
	const struct anekit_finding *f;
	int nerrors = anekit_check(s->p, &f);

	for (printf("%d errors\n", nerrors); f; f = f->next)
		printf("%s %d %zu %s\n", f->rule, f->is_error, f->task, f->field ? f->field : "-");
	return nerrors;
}

static int reread(struct session *s, const char *container)
{
	size_t size;
	const void *bytes = anekit_bytes(s->p, (enum anekit_container)number(container), &size);

	return bytes ? take(s, anekit_read_bytes(s->kit, bytes, size, NULL)) : -1;
}

static int call(struct session *s, const char *name, char **args)
{
	if (strcmp(name, "overlay") == 0)
		return anekit_use_database(s->kit, NULL, (const char *[]){ args[0], NULL });
	if (strcmp(name, "read") == 0)
		return take(s, anekit_read_file(s->kit, args[0], *args[1] ? args[1] : NULL));
	if (strcmp(name, "assemble") == 0)
		return take(s, anekit_assemble(s->kit, args[0], args[1]));
	if (strcmp(name, "get") == 0)
		return get(s, args);
	if (strcmp(name, "set") == 0)
		return anekit_set(s->p, task(args[0]), args[1], args[2]);
	if (strcmp(name, "patch") == 0)
		return anekit_patch(s->p, args[0], args[1]);
	if (strcmp(name, "summary") == 0)
		return show(anekit_summary(s->p, task(args[0])));
	if (strcmp(name, "text") == 0)
		return show(anekit_text(s->p, (enum anekit_form)number(args[0])));
	if (strcmp(name, "write") == 0)
		return anekit_write_file(s->p, (enum anekit_container)number(args[0]), args[1]);
	return strcmp(name, "check") == 0 ? check(s) : reread(s, args[0]);
}

/* Each call is four arguments. */
int main(int argc, char **argv)
{
	struct session s = { anekit_new(), NULL };

	(void)setlocale(LC_NUMERIC, "");
	for (int i = 1; i + 3 < argc; i += 4)
		if (call(&s, argv[i], argv + i + 1) < 0)
			printf("failed: %s", anekit_messages(s.kit));
	anekit_program_free(s.p);
	anekit_free(s.kit);
	return 0;
}
