/* Writing task streams, and whole files. */
#include "container/write.h"

#include "container/wrapper.h"
#include "program/ids.h"
#include "program/stream.h"

int file_image_add_payload(struct recipe *r, struct file_image *image, size_t file_off, size_t size)
{
	struct extent *e = ARENA_PUSH(&r->arena, image->payloads, image->npayloads);

	if (!e)
		return -1;
	*e = (struct extent){ file_off, size };
	return 0;
}

int file_image_add_weights(struct recipe *r, struct file_image *image, const struct weights *w)
{
	size_t start = image->bytes.len;

	if (!w) {
		out_pad_to(&image->bytes, start + PLACEHOLDER_BYTES);
		return 0;
	}
	out_bytes(&image->bytes, w->bytes.data, w->bytes.len);
	return file_image_add_payload(r, image, start, w->bytes.len);
}

static void set_field(struct out *o, size_t task_off, const struct field *f, uint32_t bits)
{
	size_t off = task_off + f->reg->addr;

	out_put32(o, off, field_put(f, span_u32(out_span(o), off), bits));
}

static uint32_t task_id(const struct recipe_procedure *proc, size_t index, const struct field *f)
{
	const struct recipe_task *t = &proc->tasks[index];

	if (t->stated >> f->computed & 1)
		return task_header_field(&t->task, f);
	return id_expected(f, index, proc->ntasks, proc->first_id);
}

static void set_ids(struct out *o, size_t off, const struct ids *ids,
		    const struct recipe_procedure *proc, size_t index)
{
	const struct recipe_task *t = &proc->tasks[index];

	for (size_t i = 0; i < ids->n; i++)
		set_field(o, off, ids->fields[i], task_id(proc, index, ids->fields[i]));
	if (t->dependency && ids_has_dependency(ids, &t->task))
		set_field(o, off, ids->dependency,
			  task_id(proc, t->dependency - 1, ids->index) &
				  bits_mask(0, ids->dependency->width));
}

/* `f` is to hold the size of `t`, less `bias`. */
static int set_size(struct recipe *r, struct out *o, size_t off, const struct field *f,
		    const struct recipe_task *t, uint32_t bias)
{
	uint64_t most = (uint64_t)bits_mask(0, f->width) + bias;

	if (t->task.nwords > most)
		return diag_error(r->arena.diag, task_place(r, t),
				  "this task has %" PRIu32 " words, but Header.%s allows %" PRIu64,
				  t->task.nwords, f->item.name, most);
	set_field(o, off, f, t->task.nwords - bias);
	return 0;
}

/* Where a linked task starts, if the one before it ends at `end`. */
static uint64_t linked_start(const struct recipe_procedure *proc, const struct task *t, size_t end)
{
	uint64_t start = round_up(end, LINKED_ALIGNMENT), page = round_up(start, PAGE_BYTES);

	return proc->within_pages && start + 4 * (uint64_t)t->nwords > page ? page : start;
}

static int set_links(struct recipe *r, struct out *o, size_t off, const struct links *links,
		     const struct recipe_procedure *proc, size_t index, size_t link_base)
{
	const struct recipe_task *t = &proc->tasks[index],
				 *next = index + 1 < proc->ntasks ? t + 1 : NULL;
	uint64_t pointer = next ? linked_start(proc, &next->task, o->len - link_base) : 0;

	if (links->task_size) {
		if (next)
			out_align(o, SIZED_ALIGNMENT);
		return set_size(r, o, off, links->task_size, t, 0);
	}
	if (pointer >> links->next_pointer->shift > bits_mask(0, links->next_pointer->width))
		return diag_error(r->arena.diag, loc_file(r->name),
				  "a task would start at 0x%" PRIx64
				  ", which Header.%s cannot hold",
				  pointer, links->next_pointer->item.name);
	set_field(o, off, links->next_pointer, (uint32_t)(pointer >> links->next_pointer->shift));
	if (!next)
		return 0;
	out_pad_to(o, link_base + pointer);
	return set_size(r, o, off, links->next_size, next, 1);
}

int stream_write(struct recipe *r, const struct recipe_procedure *proc, struct out *o,
		 size_t link_base, struct file_image *image)
{
	struct ids ids = ids_find(r->gen->map);
	struct links links;
	int status = 0;

	if (links_find(&links, r->gen, r->arena.diag) < 0)
		return -1;
	if (r->gen->framing == FRAMING_LINKED && !proc->ntasks && r->nprocedures > 1)
		return diag_error(r->arena.diag, loc_file(r->name),
				  "procedure '%s' has no task, and an %s stream cannot be empty",
				  proc->name ? proc->name : "", r->gen->name);
	if (r->gen->framing == FRAMING_SIZED) {
		out_le32(o, r->preamble != NOT_GIVEN ? (uint32_t)r->preamble
						     : r->container != CONTAINER_ANE);
		out_align(o, PREAMBLE_BYTES);
	}
	for (size_t i = 0; i < proc->ntasks; i++) {
		const struct recipe_task *t = &proc->tasks[i];
		size_t off = o->len, size = 4 * (size_t)t->task.nwords;

		out_bytes(o, t->task.bytes, size);
		set_ids(o, off, &ids, proc, i);
		if (links.next_size)
			set_field(o, off, links.next_size, 0);
		status |= set_links(r, o, off, &links, proc, i, link_base);
		if (file_image_add_payload(r, image, off, size) < 0)
			return -1;
	}
	return status;
}

static int bare_write(struct recipe *r, struct file_image *image)
{
	if (stream_write(r, &r->procedures[0], &image->bytes, 0, image) < 0)
		return -1;
	if (r->gen->framing == FRAMING_SIZED || !r->nweights || !r->weights[0].bytes.len)
		return 0;
	out_align(&image->bytes, DRIVER_WEIGHTS_ALIGNMENT);
	return file_image_add_weights(r, image, &r->weights[0]);
}

int write_computed(struct recipe *r, struct file_image *image)
{
	int status;

	*image = (struct file_image){ 0 };
	if (r->container == CONTAINER_HWX)
		status = hwx_write(r, image);
	else
		status = r->container == CONTAINER_ANE ? wrapper_write(r, image)
						       : bare_write(r, image);
	out_bytes(&image->bytes, r->trailing.data, r->trailing.len);
	return image->bytes.error ? diag_no_memory(r->arena.diag) : status;
}

int recipe_write(struct recipe *r, struct file_image *image)
{
	if (write_computed(r, image) < 0)
		return -1;
	if (r->exact.present && exact_apply(r, image) < 0)
		return -1;
	if (r->missing_buffer && !r->exact.present)
		return diag_error(r->arena.diag, r->missing_buffer_at, "%s", r->missing_buffer);
	if (image->misfit && !r->exact.present)
		return diag_error(r->arena.diag, loc_file(r->name), "%s", image->misfit);
	return 0;
}
