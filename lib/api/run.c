/* Procedures and their ports, devices, and runs on the caller's buffers. */
#include "api/private.h"

#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "experiment/simulate.h"
#include "model/ports.h"
#include "run/backends.h"
#include "run/execute.h"

_Static_assert(NDIMS == ANEKIT_MAX_RANK, "a port has room for every axis");

#define SECONDS_BETWEEN_QUESTIONS 0.1

struct anekit_device {
	struct anekit *kit;
	struct diag diag; /* its own, since it serves the programs of several kits */
	struct device *dev;
	double last_us;
	volatile sig_atomic_t stopped; /* the current run */
};

/* How a run learns that the caller wants it to end. */
struct stop_request {
	int (*should_stop)(void);
	double last_asked;
	volatile sig_atomic_t *stopped;
};

int anekit_procedures(struct anekit_program *program, const struct anekit_procedure **first)
{
	BEGIN_PROGRAM_CALL(program);
	struct api_result r = result_begin(call.kit, sizeof(**first), first);
	const struct program *p = handle_program(program);

	if (!p)
		return -1;
	ARRAY_EACH(const struct procedure, proc, p->procedures, p->nprocedures)
		result_add(&r, &(struct anekit_procedure){ NULL, result_string(&r, proc->name),
							   proc->first_task, proc->ntasks });
	return result_keep_list(&r, 0, &program->results[RESULT_PROCEDURES], first);
}

static void add_port(struct api_result *r, const struct port_layout *port)
{
	const struct buffer_layout *l = &port->layout;
	struct axes shape = layout_axes(l), strides = layout_strides(l);
	struct anekit_port entry = {
		.name = result_string(r, port->buffer->name),
		.role = role_name(port->buffer->role),
		.dtype = port->other_type ? port->other_type : element_type(l->format),
		.slot = port->buffer->slot,
		.is_inferred = port->inferred,
		.size = port->size,
		.rank = shape.n,
		.offset = l->view.base,
		.interleave = l->view.interleave,
	};

	if (l->flat)
		shape.at[0] = port->size / format_size(l->format);
	memcpy(entry.shape, shape.at, sizeof(entry.shape));
	memcpy(entry.strides, strides.at, sizeof(entry.strides));
	result_add(r, &entry);
}

int anekit_ports(struct anekit_program *program, const char *procedure,
		 const struct anekit_port **first)
{
	BEGIN_PROGRAM_CALL(program);
	struct api_result r = result_begin(call.kit, sizeof(**first), first);
	const struct program *p = handle_flow(program);
	const struct procedure *proc = p ? procedure_choose(p, procedure, &call.kit->diag) : NULL;
	struct ports ports;

	if (!proc)
		return -1;
	ports_find(&ports, p, proc, program->flow, &(struct ranges){ 0 });
	ARRAY_EACH(const struct port_layout, port, ports.at, ports.n)
		if (port->buffer->role != ROLE_TASKS)
			add_port(&r, port);
	return result_keep_list(&r, 0, &program->results[RESULT_PORTS], first);
}

static int pass_on_messages(struct anekit_device *device, struct anekit *kit, int status)
{
	diag_flush(&kit->diag, &kit->messages, "anekit");
	diag_flush(&device->diag, &kit->messages, "anekit");
	device->diag.nerrors = 0;
	return status;
}

struct anekit_device *anekit_device_open(struct anekit *kit, const char *spec, const char *log)
{
	BEGIN_CALL(kit);
	struct regdb *db = kit_database(kit);
	size_t spec_size, log_size = log ? strlen(log) + 1 : 0;
	struct anekit_device *device;
	struct device_options options = { .write = true };
	char *names;

	if (!db || IS_NULL(spec))
		return NULL;
	spec_size = strlen(spec) + 1;
	if (!(device = malloc(sizeof(*device) + spec_size + log_size))) {
		diag_no_memory(&kit->diag);
		return NULL;
	}
	/* The device borrows both names, so their copies follow it. */
	names = memcpy(device + 1, spec, spec_size);
	options.log = log ? memcpy(names + spec_size, log, log_size) : NULL;
	*device =
		(struct anekit_device){ .kit = kit, .diag.files = kit->diag.files, .last_us = NAN };
	options.interrupted = &device->stopped;
	device->dev = device_open(db, names, &options, &device->diag);
	if (pass_on_messages(device, kit, device->dev ? 0 : -1) < 0) {
		free(device);
		return NULL;
	}
	kit->users++;
	return device;
}

void anekit_device_close(struct anekit_device *device)
{
	if (!device)
		return;
	kit_lock(device->kit);
	device_close(device->dev);
	kit_unlock(device->kit);
	diag_release(&device->diag);
	anekit_free(device->kit);
	free(device);
}

int anekit_device_recover(struct anekit_device *device)
{
	BEGIN_CALL(device ? device->kit : NULL);
	return device ? pass_on_messages(device, device->kit, device_recover(device->dev, false))
		      : -1;
}

double anekit_device_time(const struct anekit_device *device)
{
	return device ? device->last_us : (double)NAN;
}

static bool is_output(const struct anekit_buffer *b)
{
	return b->transfer == ANEKIT_OUT || b->transfer == ANEKIT_RAW_OUT;
}

static int list_inputs(struct run *r, struct run_options *options,
		       const struct anekit_run_request *q)
{
	struct run_array *arrays =
		arena_alloc(r->arena, q->buffer_count + q->tensor_count, sizeof(*arrays));

	if (!(options->arrays = arrays))
		return -1;
	ARRAY_EACH(const struct anekit_buffer, b, q->buffers, q->buffer_count) {
		if ((unsigned)b->transfer > ANEKIT_RAW_OUT || !b->data)
			return diag_error(r->diag, LOC_NONE, "buffer %zu has %s",
					  (size_t)(b - q->buffers),
					  b->data ? "no valid transfer" : "no data");
		if (!is_output(b))
			arrays[options->narrays++] = (struct run_array){
				b->port, { b->data, b->size }, b->transfer == ANEKIT_RAW_IN, NULL
			};
	}
	ARRAY_EACH(const struct anekit_tensor, t, q->tensors, q->tensor_count) {
		struct npy *a = ARENA_NEW(r->arena, struct npy);

		if (!a || tensor_to_npy(a, t, r->diag) < 0)
			return -1;
		arrays[options->narrays++] = (struct run_array){ .port = t->name, .tensor = a };
	}
	return 0;
}

/* Before the run it only checks them, so that a mistake costs no time and changes nothing. */
static int visit_outputs(struct run *r, const struct anekit_buffer *buffers, size_t count,
			 bool copy)
{
	ARRAY_EACH(const struct anekit_buffer, to, buffers, count) {
		bool raw = to->transfer == ANEKIT_RAW_OUT;
		const struct run_buffer *b;

		if (!is_output(to))
			continue;
		if (!(b = run_buffer_find(r, to->port, ROLE_OUTPUT)) ||
		    run_buffer_check_array(r, b, to->size, raw) < 0)
			return -1;
		if (copy && raw)
			memcpy(to->data, b->memory.bytes, to->size);
		else if (copy)
			layout_gather(&b->layout, b->memory.bytes, to->data, 0,
				      to->size / format_size(b->layout.format));
	}
	return 0;
}

static int submit(struct run *r, const struct run_options *options, struct anekit_device *device,
		  struct anekit *kit)
{
	struct timing timing;
	int status;

	kit_lock(kit);
	status = pass_on_messages(device, kit, run_on_device(r, options, device->dev, &timing));
	device->last_us = status < 0 ? (double)NAN : timing.measured.minimum_us;
	kit_unlock(kit);
	return status;
}

static void ask_whether_to_stop(void *context, const char *things, uint64_t done, uint64_t total)
{
	struct stop_request *s = context;
	double now = clock_seconds();

	(void)things;
	if (done == total || *s->stopped || now - s->last_asked < SECONDS_BETWEEN_QUESTIONS)
		return;
	*s->stopped = s->should_stop() != 0;
	s->last_asked = now;
}

/* The kit is not locked: only the program's own generation is read, and that is loaded. */
static int run_unlocked(struct run *r, struct anekit *kit, struct anekit_device *device,
			const struct anekit_run_request *q)
{
	volatile sig_atomic_t own_flag = 0;
	struct stop_request stop = { q->should_stop, clock_seconds(),
				     device ? &device->stopped : &own_flag };
	struct run_options options = { .procedure = q->procedure ? q->procedure : "0",
				       .repeat = MAX(q->repeat, 1),
				       .force = q->flags & ANEKIT_FORCE,
				       .progress = q->should_stop ? ask_whether_to_stop : NULL,
				       .context = &stop,
				       .interrupted = stop.stopped };
	int status;

	if (device)
		options.target = device->dev->simulated ? TARGET_SIMULATED_CHIP : TARGET_HARDWARE;
	if (list_inputs(r, &options, q) < 0 || run_prepare(r, &options) < 0 ||
	    visit_outputs(r, q->buffers, q->buffer_count, false) < 0)
		return -1;
	status = device ? submit(r, &options, device, kit) : run_on_simulator(r, &options);
	if (*stop.stopped) {
		*stop.stopped = 0;
		return ANEKIT_STOPPED;
	}
	if (status < 0 || visit_outputs(r, q->buffers, q->buffer_count, true) < 0)
		return -1;
	return fill_remark(r) ? 0 : 1;
}

int anekit_run_with(struct anekit_program *program, struct anekit_device *device,
		    const struct anekit_run_request *request)
{
	BEGIN_PROGRAM_CALL(program);
	struct arena arena = { 0 };
	struct run r = { .arena = &arena, .p = handle_program(program) };
	int status;

	if (!r.p || IS_NULL(request) ||
	    (request->buffer_count && argument_is_null(call.kit, request->buffers, "buffers")) ||
	    (request->tensor_count && argument_is_null(call.kit, request->tensors, "tensors")))
		return -1;
	arena.diag = r.diag = &call.kit->diag;
	if (request->flags & ~ANEKIT_FORCE)
		return diag_error(r.diag, LOC_NONE, "there is no flag %#x",
				  request->flags & ~ANEKIT_FORCE);
	if (device && device->kit->shared != call.kit->shared)
		return diag_error(
			r.diag, LOC_NONE,
			"the device and the program have different databases; make one kit "
			"from the other with anekit_share()");
	if (device && simulate_is_needed(device->dev, r.p))
		device = NULL;
	if (regdb_load_checks(call.kit->shared->db) < 0)
		return -1;
	kit_unlock(call.kit);
	status = run_unlocked(&r, call.kit, device, request);
	run_release(&r);
	arena_release(&arena);
	kit_lock(call.kit);
	return status;
}

int anekit_run(struct anekit_program *program, const char *procedure, struct anekit_device *device,
	       const struct anekit_buffer *buffers, size_t count, unsigned flags)
{
	const struct anekit_run_request request = {
		.procedure = procedure, .buffers = buffers, .buffer_count = count, .flags = flags
	};

	return anekit_run_with(program, device, &request);
}
