/* Makes the last task of a program take the maximum of its sources, checks it and saves it. */
#include <anekit.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	struct anekit *kit = anekit_new();
	struct anekit_program *p = argc == 3 ? anekit_read_file(kit, argv[1], NULL) : NULL;
	size_t last = p ? anekit_task_count(p) - 1 : 0;
	const struct anekit_finding *f = NULL;
	double channels;
	int failed = !p || anekit_get(p, last, "Common.Cin", &channels) < 0 ||
		     anekit_set(p, last, "PE.Cfg.OpMode", "max") < 0 || anekit_check(p, &f) != 0;

	for (; f; f = f->next)
		printf("%s: %s\n", f->is_error ? "error" : "remark", f->reason);
	if (!failed) {
		printf("%s, %g channels: ", anekit_generation(p), channels);
		puts(anekit_summary(p, last));
		failed = anekit_write_file(p, ANEKIT_SAME, argv[2]) < 0;
	}
	(void)fputs(argc == 3 ? anekit_messages(kit) : "usage: maximum IN OUT\n", stderr);
	anekit_program_free(p);
	anekit_free(kit);
	return failed;
}
