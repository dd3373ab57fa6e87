/* Private to container/: the writers of each kind of file. They fill an empty image. */
#ifndef ANE_CONTAINER_WRITE_H
#define ANE_CONTAINER_WRITE_H

#include "container/container.h"
#include "program/slots.h"

static inline struct loc task_place(const struct recipe *r, const struct recipe_task *t)
{
	return t->file ? loc_line(t->file, t->line, 1) : loc_file(r->name);
}

/* Notes that a payload of that size starts at `file_off`. */
int file_image_add_payload(struct recipe *r, struct file_image *image, size_t file_off,
			   size_t size);

/*
 * Appends a procedure's tasks to `o`, linked and numbered, and notes each as a payload at its
 * offset there. Links count from `link_base`.
 */
int stream_write(struct recipe *r, const struct recipe_procedure *proc, struct out *o,
		 size_t link_base, struct file_image *image);

/* Without any, it appends the compiler's placeholder. */
int file_image_add_weights(struct recipe *r, struct file_image *image, const struct weights *w);

int wrapper_write(struct recipe *r, struct file_image *image);
int hwx_write(struct recipe *r, struct file_image *image);

/* The file as the rules alone give it. */
int write_computed(struct recipe *r, struct file_image *image);

/* Finds `r->exact`, given the file and where its payloads are. Returns the bytes that differ. */
int64_t exact_find(struct recipe *r, struct span file, const size_t *payload_offs);
/* Says what is lost, and `why`. It is an error if that is a damaged task. */
int exact_drop(struct recipe *r, const char *why);
int exact_apply(struct recipe *r, struct file_image *image);

/*
 * Refuses buffers that share a slot, and tasks that use a slot which holds nothing. Where the
 * container is new to the program, also tasks that fetch past the end of the weights.
 */
int refuse_missing_buffers(struct recipe *r, bool converted);

/*
 * Whether it has the container, the buffers' slots and the number of tasks that it was read with.
 */
bool recipe_only_sets_fields(const struct recipe *r);

/* Moves the one procedure's ports to where a wrapper has them, tasks and all. */
int renumber_ports(struct recipe *r);

/* Fills in `r->hwx` and the kernel labels from the container of `p`, for `r->hwx.style`. */
int hwx_find_extras(struct recipe *r, const struct program *p);

#endif
