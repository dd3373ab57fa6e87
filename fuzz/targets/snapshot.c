/* The shell's snapshots. */
#include "device/snapshot.h"
#include "fuzz/fuzz.h"

void fuzz_target(struct fuzz *f, struct span input)
{
	struct snapshot s = { .arena.diag = &f->diag }, again = s;
	struct unit unit;

	if (snapshot_parse(&s, "input", input) == 0 && snapshot_unit(&s, f->db, &unit) == 0) {
		snapshot_write(&f->out, &s, &unit);
		fuzz_require(f,
			     snapshot_parse(&again, "written", out_span(&f->out)) == 0 &&
				     again.nwords == s.nwords,
			     "what we write can be read");
	}
	arena_release(&s.arena);
	arena_release(&again.arena);
}
