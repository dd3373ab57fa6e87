/* The stand-in's own reading of an .hwx, with the sections of a sample. */
#include "emulator/drm/stand_in.h"

#include <errno.h>

#include "device/drm/abi.h"
#include "fuzz/fuzz.h"
#include "loader/load.h"

static int load_file(struct stand_in_file *file, const struct load *sample, struct span hwx)
{
	struct drm_h16_section sections[NLOAD_SECTIONS];
	struct drm_h16_load_wide request = { .program = { (uintptr_t)hwx.data, hwx.len,
							  .sections_ptr = (uintptr_t)sections } };

	for (enum load_section s = 0; s < NLOAD_SECTIONS; s++)
		if (load_section_number(sample->abi, s))
			sections[request.program.section_count++] =
				(struct drm_h16_section){ load_section_number(sample->abi, s),
							  (uint32_t)sample->sections[s].len,
							  (uintptr_t)sample->sections[s].data };
	return stand_in_ioctl(file, DRM_H16_LOAD_WIDE, &request);
}

void fuzz_target(struct fuzz *f, struct span input)
{
	const struct program *p = f->sized;
	struct stand_in *s = stand_in_new(
		f->db, regdb_find_generation(f->db, span_of_string(p->gen->name)), NULL, &f->diag);
	struct stand_in_file *file = s ? stand_in_open(s) : NULL;
	struct load sample = { 0 };
	int error;

	fuzz_require(f, file && load_make(&sample, 3, p, p->procedures, NULL, &f->arena) == 0,
		     "the sample has a load");
	error = load_file(file, &sample, input);
	fuzz_require(f, error != ENOEXEC || *stand_in_notice(s)->reason, "a refusal has its rule");
	fuzz_require(f, load_file(file, &sample, sample.hwx) == (error ? 0 : EBUSY),
		     "a load that is refused leaves the file free");
	stand_in_close(file);
	stand_in_free(s);
}
