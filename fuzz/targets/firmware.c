/* Mach-O and ELF firmware, through its reports. Each input takes one of them, by its hash. */
#include "base/table.h"
#include "disasm/analysis/export.h"
#include "disasm/report/report.h"
#include "fuzz/fuzz.h"

static int export(struct firmware *fw, struct names wanted, struct out *o, bool as_json)
{
	struct span payload;

	(void)wanted;
	(void)as_json;
	if (firmware_extract(fw, &payload) < 0 || fw->image->damaged || firmware_analyse(fw) < 0)
		return -1;
	export_elf(o, fw->an);
	return 0;
}

/* The file with itself. */
static int compare(struct firmware *fw, struct names wanted, struct out *o, bool as_json)
{
	struct firmware pair[2] = { *fw, *fw };

	(void)wanted;
	if (firmware_write_changes(pair, o, as_json) < 0)
		return -1;
	return firmware_write_carried_names(pair, o, as_json);
}

static firmware_report *const reports[] = { firmware_write_info,
					    firmware_write_symbols,
					    firmware_write_strings,
					    firmware_write_functions,
					    firmware_write_code,
					    firmware_write_data,
					    firmware_write_references,
					    firmware_write_mmio,
					    firmware_write_overlay,
					    firmware_write_commands,
					    export,
					    compare };

void fuzz_target(struct fuzz *f, struct span input)
{
	size_t choice = hash_bytes(0, input) % (2 * ARRAY_LEN(reports));
	struct firmware fw = { .path = fuzz_write_file(f, "input", input),
			       .db = f->db,
			       .arena = &f->arena };
	firmware_report *report = reports[choice / 2];
	const char *address = "0x100";

	if ((report == firmware_write_info ? firmware_read(&fw) : firmware_open(&fw)) == 0)
		report(&fw,
		       (struct names){ &address, report == firmware_write_references ||
							 report == firmware_write_data },
		       &f->out, choice % 2);
}
