/* The M2 driver's trace of tasks. */
#include "device/task_trace.h"
#include "fuzz/fuzz.h"

enum {
	MAX_TASKS = 64,
};

/* Only the number of the program's tasks counts, and its generation. */
void fuzz_target(struct fuzz *f, struct span input)
{
	struct procedure proc = { .ntasks = 1 + fuzz_choose(&input, MAX_TASKS) };
	struct program p = { .name = "program",
			     .gen = regdb_find_generation(f->db, span_of_string("h14")),
			     .procedures = &proc,
			     .nprocedures = 1,
			     .ntasks = proc.ntasks };
	struct task_times times;
	int status = task_times_find(&times, "input", input, &p, f->db, &f->arena);

	fuzz_require(f, (status < 0) == (f->diag.nerrors > 0),
		     "it fails if and only if it says why");
	for (size_t i = 0; status == 0 && i + times.nshared < p.ntasks; i++)
		fuzz_require(f, times.us[i] >= 0, "each task but the last ones has a time");
}
