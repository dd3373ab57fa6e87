/*
 * What a folder's sections and JSON files must say. They repeat what the program says, so the
 * likeliest fault is that they were made for an earlier version of it.
 */
#include "loader/private.h"

#include "base/text.h"
#include "base/yaml_tree.h"

enum {
	ABI3_LAST_ID = 0x3c,
	FIRST_PRIORITY = 2,
	LAST_PRIORITY = 7,
	MAX_TIMEOUT_MS = 5000,
};

static bool is_reserved(uint64_t id)
{
	return id == BUFFER_ID_ABI2_WEIGHTS || id == BUFFER_ID_STREAM;
}

static void check_size(struct loader_checker *c, const struct section_buffer *entry,
		       const struct buffer *b)
{
	bool abi3 = c->p->gen->linux_abi == 3;
	uint64_t least = buffer_is_port(b) && abi3
				 ? multiply_saturating(b->tensor.shape[0], b->tensor.strides[0])
				 : b->size;

	if (entry->size < least ||
	    (abi3 && entry->size > round_up(MAX(b->size, b->mapped), PAGE_BYTES)))
		loader_refuses(c, LOADER_SECTIONS,
			       "the sections give %s 0x%" PRIx64 " bytes, but it has 0x%" PRIx64,
			       b->name, entry->size, b->size);
}

static void check_binding(struct loader_checker *c, const struct section_table *t,
			  const struct buffer *b)
{
	const struct section_buffer *entry = sections_buffer(t, b->slot);
	uint32_t weights =
		c->p->gen->linux_abi == 2 ? BUFFER_ID_ABI2_WEIGHTS : BUFFER_ID_ABI3_WEIGHTS;

	if (!(t->bound & slot_mask(b->slot)))
		loader_refuses(c, LOADER_SECTIONS, "the sections do not bind %s (slot %d)", b->name,
			       b->slot);
	else if (b->role == ROLE_WEIGHTS ? t->tags[b->slot] != weights
					 : !entry || entry->output != (b->role == ROLE_OUTPUT))
		loader_refuses(c, LOADER_SECTIONS,
			       "the sections bind slot %d to buffer %" PRIu32
			       ", which cannot be the %s %s",
			       b->slot, t->tags[b->slot], role_name(b->role), b->name);
	else if (entry && c->p->gen->linux_abi == 2)
		check_size(c, entry, b);
}

/* With ABI 3 an entry stands for a buffer by its position: the ports, and then the scratch. */
static void check_positions(struct loader_checker *c, const struct section_table *t)
{
	size_t nports =
		loader_count_ports(c->proc, ROLE_INPUT) + loader_count_ports(c->proc, ROLE_OUTPUT);
	size_t nentries = nports + loader_count_ports(c->proc, ROLE_SCRATCH), next = 0;

	if (t->nbuffers != nentries) {
		loader_refuses(
			c, LOADER_SECTIONS,
			"the sections list %zu buffers, but the ports and the scratch are %zu",
			t->nbuffers, nentries);
		return;
	}
	ARRAY_EACH(const struct buffer, b, c->proc->buffers, c->proc->nbuffers) {
		const struct section_buffer *bound = sections_buffer(t, b->slot);
		size_t i;

		if (!buffer_is_port(b) && b->role != ROLE_SCRATCH)
			continue;
		i = buffer_is_port(b) ? next++ : nports;
		if (t->buffers[i].output != (b->role == ROLE_OUTPUT) ||
		    (bound && bound != &t->buffers[i]))
			loader_refuses(
				c, LOADER_SECTIONS,
				"entry %zu of the generic section must be the %s %s, since "
				"the entries go in the order of the ports, and then the scratch",
				i, role_name(b->role), b->name);
		else
			check_size(c, &t->buffers[i], b);
	}
}

static void check_table(struct loader_checker *c, const struct section_table *t,
			const struct program *stored)
{
	uint64_t named = slots_named(slots_used(c->p, c->proc)), stray = t->bound;
	bool abi3 = c->p->gen->linux_abi == 3;

	if (t->ntasks != stored->ntasks || t->stream_size != stored->procedures->size)
		loader_refuses(c, LOADER_SECTIONS,
			       "the sections state %" PRIu32 " tasks in %" PRIu64
			       " bytes, but the stream has %zu in %zu",
			       t->ntasks, t->stream_size, stored->ntasks, stored->procedures->size);
	ARRAY_EACH(const struct section_buffer, entry, t->buffers, t->nbuffers)
		if (is_reserved(entry->id) || (abi3 && entry->id > ABI3_LAST_ID))
			loader_refuses(c, LOADER_SECTIONS, "no buffer may have the id %" PRIu32,
				       entry->id);
	ARRAY_EACH(const struct buffer, b, c->proc->buffers, c->proc->nbuffers) {
		bool is_kernel = abi3 && b->role == ROLE_WEIGHTS && b->slot != SLOT_WEIGHTS;

		if (is_kernel || (named | t->bound) & slot_mask(b->slot))
			check_binding(c, t, b);
		if (!abi3 || b->slot != SLOT_WEIGHTS)
			stray &= ~slot_mask(b->slot);
	}
	if (stray)
		loader_refuses(c, LOADER_SECTIONS,
			       "the sections bind slot %d, which must be left unbound",
			       slots_lowest(stray));
	if (abi3)
		check_positions(c, t);
}

/* Only the firmware reads the other words, and what it makes of new values is unknown. */
static void check_other_words(struct loader_checker *c, const struct loader_files *files)
{
	struct span usual[NLOAD_SECTIONS];

	if (sections_write(files->table, usual, c->arena) < 0) {
		c->failed = true;
		return;
	}
	for (enum load_section s = 0; s < LOAD_WEIGHTS; s++) {
		size_t off = 0;

		if (span_equal(files->sections[s], usual[s]))
			continue;
		while (off < usual[s].len &&
		       span_u32(files->sections[s], off) == span_u32(usual[s], off))
			off += 4;
		loader_remarks(c, LOADER_SECTIONS,
			       "at 0x%zx, %s differs from the form that is known to have run", off,
			       section_file_names[s]);
	}
}

static void check_keys(struct loader_checker *c, const struct node *object, const char *keys)
{
	NODE_EACH(value, object)
		if (value->key && !words_contain(keys, value->key->text))
			loader_refuses(
				c, LOADER_JSON,
				"line %u of the bundle has the key \"%s\", and vane takes only "
				"those that it knows",
				value->key->line, value->key->text);
}

/* The key may be left out. */
static void check_range(struct loader_checker *c, const struct node *object, const char *key,
			uint64_t least, uint64_t most)
{
	const struct node *n = node_get(object, key);
	uint64_t value;

	if (n && n->kind != NODE_NULL && (!node_uint(n, &value) || value < least || value > most))
		loader_refuses(c, LOADER_JSON,
			       "in line %u of the bundle, \"%s\" must be %" PRIu64 " to %" PRIu64,
			       n->line, key, least, most);
}

/* 0 where the key is missing, as for vane. */
static uint64_t number_of(const struct node *object, const char *key)
{
	uint64_t value;

	return node_uint(node_get(object, key), &value) ? value : 0;
}

/* The ios are what each call hands to the firmware, which expects the generic section's buffers. */
static void check_io(struct loader_checker *c, const struct node *ios,
		     const struct section_buffer *entry)
{
	const char *directions = entry->output ? "output" : "input scratch";
	size_t n = 0;

	NODE_EACH(io, ios) {
		const struct node *direction = node_get(io, "direction");

		if (number_of(io, "buffer_id") != entry->id || n++)
			continue;
		if (number_of(io, "type") != entry->output || number_of(io, "size") < entry->size ||
		    !direction || !words_contain(directions, direction->text))
			loader_refuses(
				c, LOADER_JSON,
				"in line %u of the bundle, buffer %" PRIu32 " must be an %s, "
				"of type %d and %" PRIu64 " bytes, as in the generic section",
				io->line, entry->id, entry->output ? "output" : "input",
				entry->output, entry->size);
	}
	if (n != 1)
		loader_refuses(c, LOADER_JSON,
			       "the bundle has %zu ios for buffer %" PRIu32 ", and must have one",
			       n, entry->id);
}

static void check_bundle(struct loader_checker *c, const struct loader_files *files)
{
	const struct node *bundle = files->bundle, *ios = node_get(bundle, "ios");
	size_t nios = 0;

	check_keys(c, bundle, "sections ios priority timeout_ms generic_binds");
	check_range(c, bundle, "priority", FIRST_PRIORITY, LAST_PRIORITY);
	check_range(c, bundle, "timeout_ms", 0, MAX_TIMEOUT_MS);
	NODE_EACH(section, node_get(bundle, "sections")) {
		check_keys(c, section, "id file offset");
		check_range(c, section, "id", 1, MAX_SECTION_ID);
	}
	NODE_EACH(bind, node_get(bundle, "generic_binds"))
		check_keys(c, bind, "buffer_id bo_handle type size");
	NODE_EACH(io, ios) {
		check_keys(c, io, "buffer_id type direction size");
		nios++;
	}
	ARRAY_EACH(const struct section_buffer, entry, files->table->buffers,
		   files->table->nbuffers)
		check_io(c, ios, entry);
	if (nios > files->table->nbuffers)
		loader_refuses(c, LOADER_JSON, "the bundle has %zu ios for %zu buffers", nios,
			       files->table->nbuffers);
	if (!files->sections[LOAD_WEIGHTS].len)
		loader_refuses(
			c, LOADER_SECTIONS,
			"the weights' file is empty; without weights, give it a page of zeros");
}

/* The reader has refused a table with more ports than there are slots. */
static void check_ports(struct loader_checker *c, const struct node *table)
{
	const struct node *ports = node_get(table, "ports");

	NODE_EACH(port, ports) {
		uint64_t id, bytes = number_of(port, "tile_bytes");
		bool is_free = node_uint(node_get(port, "buffer_id"), &id) && !is_reserved(id);

		for (const struct node *other = ports->first; is_free && other != port;
		     other = other->next)
			is_free = number_of(other, "buffer_id") != id;
		if (!is_free)
			loader_refuses(c, LOADER_JSON,
				       "the port in line %u of " FOLDER_PORTS
				       " needs a \"buffer_id\" "
				       "of its own, and neither %d nor %d",
				       port->line, BUFFER_ID_ABI2_WEIGHTS, BUFFER_ID_STREAM);
		if (bytes % PAGE_BYTES)
			loader_refuses(c, LOADER_JSON,
				       "the port in line %u of " FOLDER_PORTS " has %" PRIu64
				       " \"tile_bytes\", which must be whole pages of %d",
				       port->line, bytes, PAGE_BYTES);
	}
}

/* Given a table of ports, omarchy makes its own sections. */
void loader_check_folder(struct loader_checker *c, const struct program *stored)
{
	const struct loader_files *files = c->p->files;

	if (files->ports && c->loader == LOADER_OMARCHY) {
		check_ports(c, files->ports);
		return;
	}
	if (!files->table)
		return;
	check_table(c, files->table, stored);
	if (!c->found->nerrors)
		check_other_words(c, files);
	if (!files->bundle)
		return;
	check_bundle(c, files);
	if (!span_equal(files->sections[LOAD_STREAM],
			span_clip(stored->bytes, stored->procedures->file_off,
				  stored->procedures->size)))
		loader_refuses(c, LOADER_SECTIONS,
			       "the bundle has other tasks than the wrapper, which are those that "
			       "were checked; write the folder again, or name the bundle itself");
}
