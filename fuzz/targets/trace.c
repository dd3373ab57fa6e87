/* Traces of register accesses. Each is also compared with its own second half. */
#include "report/trace/trace.h"
#include "fuzz/fuzz.h"

void fuzz_target(struct fuzz *f, struct span input)
{
	struct span rest = span_from(input, input.len / 2);
	bool json = input.len % 2;
	const struct trace_options options = { 0 };
	struct submissions jobs;
	struct trace t, half;
	struct trace_comparison c;

	if (trace_read(&t, "input", input, f->db, &options, &f->arena) < 0) {
		fuzz_require(f, f->diag.nerrors, "a refusal says why");
		return;
	}
	if (submissions_find(&jobs, &t, &f->arena) == 0)
		(json ? trace_write_json : trace_write)(&f->out, &t, &jobs);
	if (trace_read(&half, "half", rest, f->db, &options, &f->arena) == 0 &&
	    traces_compare(&c, &t, &half, &f->arena) == 0)
		(json ? comparison_write_json : comparison_write)(&f->out, &t, &half, &c);
}
