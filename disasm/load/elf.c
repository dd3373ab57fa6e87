/* ELF files, through libelf. Only its classic calls are used, which macOS's old libelf has too. */
#include "disasm/load/loader.h"

#include "disasm/load/elf_abi.h"

enum {
	NAME_LIMIT = 256,
};

static int elf_failed(const struct image_loader *l, const char *what)
{
	return diag_error(l->arena->diag, loc_file(l->image->name),
			  "cannot read %s, cut off or damaged: %s", what, elf_errmsg(-1));
}

bool is_elf(struct span file)
{
	return span_starts_with(file, ELFMAG);
}

static int check_machine(const struct image_loader *l)
{
	struct span file = l->image->file;
	unsigned machine = span_u16(file, offsetof(Elf64_Ehdr, e_machine));

	if (machine == EM_ARM)
		return loader_error(
			l, offsetof(Elf64_Ehdr, e_machine),
			"this ELF file is for 32-bit ARM; only 64-bit ARM code is read");
	if (file.len < sizeof(Elf64_Ehdr))
		return loader_error(l, file.len, "the file ends here, inside the ELF header");
	if (machine != EM_AARCH64 || span_u8(file, EI_CLASS) != ELFCLASS64 ||
	    span_u8(file, EI_DATA) != ELFDATA2LSB)
		return loader_error(
			l, offsetof(Elf64_Ehdr, e_machine),
			"this ELF file is not for little-endian 64-bit ARM (machine %u)", machine);
	return 0;
}

static int read_segments(struct image_loader *l, Elf *elf, const GElf_Ehdr *header)
{
	for (int i = 0; i < header->e_phnum; i++) {
		struct image_segment s = { .name = "" };
		GElf_Phdr p;

		if (!gelf_getphdr(elf, i, &p))
			return elf_failed(l, "the program headers");
		s.addr = p.p_vaddr;
		s.size = p.p_memsz;
		s.file_off = p.p_offset;
		s.writable = p.p_flags & PF_W;
		s.executable = p.p_flags & PF_X;
		if (p.p_type == PT_LOAD && loader_add_segment(l, s, p.p_filesz) < 0)
			return -1;
	}
	return loader_end_segments(l);
}

static int read_section(struct image_loader *l, const char *name, const GElf_Shdr *h)
{
	bool zero_fill = h->sh_type == SHT_NOBITS;
	struct image_section s = { .addr = h->sh_addr, .size = h->sh_size };

	/* Threads have their .tbss elsewhere, and U-Boot lays its .bss over its relocations. */
	if (!(h->sh_flags & SHF_ALLOC) || !image_segment_at(l->image, s.addr) ||
	    (zero_fill && (h->sh_flags & SHF_TLS || image_bytes(l->image, s.addr).len)))
		return 0;
	s.name = arena_string(l->arena, span_clip(span_of_string(name ? name : ""), 0, NAME_LIMIT));
	s.code = h->sh_flags & SHF_EXECINSTR && !zero_fill;
	return loader_add_section(l, s, zero_fill);
}

static int read_symbols(struct image_loader *l, Elf *elf, Elf_Data *data, const GElf_Shdr *h)
{
	GElf_Sym sym;

	for (int i = 0; gelf_getsym(data, i, &sym); i++) {
		const char *name = elf_strptr(elf, h->sh_link, sym.st_name);
		unsigned type = GELF_ST_TYPE(sym.st_info);
		struct image_symbol s = { .addr = sym.st_value, .size = sym.st_size };

		s.global = GELF_ST_BIND(sym.st_info) != STB_LOCAL;
		s.function = type == STT_FUNC || type == STT_GNU_IFUNC ||
			     (type == STT_NOTYPE && s.global && image_is_code(l->image, s.addr));
		/* $x and $d only mark where code and data begin. */
		if (!name || name[0] == '$' || sym.st_shndx == SHN_UNDEF ||
		    sym.st_shndx == SHN_ABS || type == STT_SECTION || type == STT_FILE ||
		    type == STT_TLS)
			continue;
		if (loader_add_symbol(l, s, span_of_string(name)) < 0)
			return -1;
	}
	return 0;
}

static bool find_target(const GElf_Rela *r, Elf_Data *symbols, uint64_t *target)
{
	uint64_t type = GELF_R_TYPE(r->r_info);
	GElf_Sym sym;

	*target = (uint64_t)r->r_addend;
	if (type == R_AARCH64_RELATIVE)
		return true;
	if ((type != R_AARCH64_ABS64 && type != R_AARCH64_GLOB_DAT &&
	     type != R_AARCH64_JUMP_SLOT) ||
	    !gelf_getsym(symbols, (int)GELF_R_SYM(r->r_info), &sym) || sym.st_shndx == SHN_UNDEF)
		return false;
	*target += sym.st_value;
	return true;
}

static int read_relocations(struct image_loader *l, Elf *elf, Elf_Data *data, const GElf_Shdr *h)
{
	Elf_Data *symbols = elf_getdata(elf_getscn(elf, h->sh_link), NULL);
	GElf_Shdr patched;
	GElf_Rela r;

	if (h->sh_info && (!gelf_getshdr(elf_getscn(elf, h->sh_info), &patched) ||
			   !(patched.sh_flags & SHF_ALLOC)))
		return 0; /* they are for debugging information */
	for (int i = 0; gelf_getrela(data, i, &r); i++) {
		struct image_pointer p = { .addr = r.r_offset };

		if (find_target(&r, symbols, &p.target) && loader_add_pointer(l, p) < 0)
			return -1;
	}
	return 0;
}

/* An even word is the address of a pointer, and an odd one a bitmap of the 63 slots that follow. */
static int read_packed_relocations(struct image_loader *l, struct span table)
{
	for (uint64_t off = 0, next = 0; off < table.len; off += 8) {
		uint64_t word = span_u64(table, off), bits = word & 1 ? word >> 1 : 1;
		struct image_pointer p = { .addr = word & 1 ? next : word };

		next = p.addr + (word & 1 ? 63 * 8 : 8);
		for (; bits; bits >>= 1, p.addr += 8) {
			p.target = span_u64(image_bytes(l->image, p.addr), 0);
			if (bits & 1 && loader_add_pointer(l, p) < 0)
				return -1;
		}
	}
	return 0;
}

static void read_build_id(struct image_loader *l, const GElf_Shdr *h)
{
	struct span note = span_clip(l->image->file, h->sh_offset, h->sh_size);

	if (span_u32(note, 0) == 4 && span_u32(note, 8) == NT_GNU_BUILD_ID &&
	    span_starts_with(span_from(note, 12), "GNU"))
		l->image->uuid = span_clip(note, 16, MIN(span_u32(note, 4), NAME_LIMIT));
}

static int read_sections(struct image_loader *l, Elf *elf, const GElf_Ehdr *header,
			 bool *has_symtab)
{
	uint64_t size = (uint64_t)header->e_shnum * sizeof(Elf64_Shdr);
	GElf_Shdr h;

	if (size && !span_holds(l->image->file, header->e_shoff, size))
		return loader_cut_off(l, "the section headers", header->e_shoff, size);
	for (Elf_Scn *s = NULL; (s = elf_nextscn(elf, s));) {
		if (!gelf_getshdr(s, &h))
			return elf_failed(l, "the section headers");
		if (read_section(l, elf_strptr(elf, header->e_shstrndx, h.sh_name), &h) < 0)
			return -1;
		if (h.sh_type == SHT_NOTE)
			read_build_id(l, &h);
		*has_symtab |= h.sh_type == SHT_SYMTAB;
	}
	return 0;
}

static int read_table(struct image_loader *l, Elf *elf, Elf_Scn *s, const GElf_Shdr *h)
{
	Elf_Data *data;

	if (h->sh_type == SHT_RELR)
		return read_packed_relocations(l,
					       span_clip(l->image->file, h->sh_offset, h->sh_size));
	if (!(data = elf_getdata(s, NULL)))
		return elf_failed(l, "the symbols and relocations");
	return (h->sh_type == SHT_RELA ? read_relocations : read_symbols)(l, elf, data, h);
}

static int read_tables(struct image_loader *l, Elf *elf, unsigned symbols_type)
{
	uint64_t total = 0;
	GElf_Shdr h;

	for (Elf_Scn *s = NULL; (s = elf_nextscn(elf, s)) && gelf_getshdr(s, &h);) {
		if (!h.sh_size ||
		    (h.sh_type != symbols_type && h.sh_type != SHT_RELA && h.sh_type != SHT_RELR))
			continue;
		if ((total += h.sh_size) > l->image->file.len)
			return loader_error(
				l, h.sh_offset,
				"the symbols and relocations claim more bytes than the file has");
		if (read_table(l, elf, s, &h) < 0)
			return -1;
	}
	return 0;
}

static int read_elf(struct image_loader *l, Elf *elf)
{
	bool has_symtab = false;
	GElf_Ehdr header;

	if (!elf || !gelf_getehdr(elf, &header))
		return elf_failed(l, "the ELF header");
	if (header.e_type == ET_REL)
		return loader_error(
			l, offsetof(Elf64_Ehdr, e_type),
			"this is an object file, which has no addresses until it is linked");
	if (read_segments(l, elf, &header) < 0 ||
	    loader_carry_on(l, read_sections(l, elf, &header, &has_symtab)) < 0 ||
	    loader_end_sections(l) < 0)
		return -1;
	l->image->entry = header.e_entry;
	l->image->has_entry = image_is_code(l->image, header.e_entry);
	return loader_carry_on(l, read_tables(l, elf, has_symtab ? SHT_SYMTAB : SHT_DYNSYM));
}

int load_elf(struct image_loader *l)
{
	struct span file = l->image->file;
	struct out copy = { 0 }; /* libelf wants memory that is aligned, and that it may write to */
	Elf *elf;
	int status;

	l->image->format = IMAGE_ELF;
	if (check_machine(l) < 0)
		return -1;
	out_bytes(&copy, file.data, file.len);
	if (copy.error)
		return diag_no_memory(l->arena->diag);
	elf_version(EV_CURRENT);
	elf = elf_memory(copy.buf, copy.len);
	status = read_elf(l, elf);
	elf_end(elf);
	out_release(&copy);
	return status;
}
