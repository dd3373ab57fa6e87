#include "report/program/reports.h"

#include "base/columns.h"
#include "model/ports.h"
#include "run/show.h"

static void add_axes(struct columns *c, const char *key, struct axes axes, bool known)
{
	char text[AXES_TEXT];

	columns_add(c, STYLE_PLAIN, "%s", known ? port_axes_text(text, axes) : "");
	if (c->json && known)
		json_uints(c->json, key, axes.at, axes.n);
	else if (c->json)
		json_null(c->json, key);
}

/* A bare stream describes no buffers, so the summary says what its tasks need of each. */
static int write_stream_ports(const struct report_request *a)
{
	struct flow *flow = flow_new(a->p, a->arena);
	struct ports ports;
	struct columns c;

	if (!flow)
		return -1;
	ports_find(&ports, a->p, a->p->procedures, flow, &(struct ranges){ 0 });
	c = columns_begin(a->json, "stream_buffers", "rlrlll",
			  "slot\trole\tbytes\ttype\tshape\tstrides");
	ARRAY_EACH(const struct port_layout, port, ports.at, ports.n) {
		const struct buffer_layout *l = &port->layout;

		columns_row(&c);
		columns_uint(&c, "slot", STYLE_VALUE, (uint64_t)port->buffer->slot);
		columns_text(&c, "role", STYLE_PLAIN, role_name(port->buffer->role), NULL);
		columns_uint(&c, "size", STYLE_PLAIN, port->size);
		columns_text(&c, "type", STYLE_PLAIN, l->flat ? NULL : element_type(l->format), "");
		add_axes(&c, "shape", layout_axes(l), !l->flat);
		add_axes(&c, "strides", layout_strides(l), !l->flat);
	}
	if (a->out && ports.n)
		out_char(a->out, '\n');
	columns_print(&c, a->out, "  ");
	return 0;
}

static int write_summary(const struct report_request *a)
{
	if (summary_report(a) < 0)
		return -1;
	return a->p->container == CONTAINER_TD && a->p->ntasks ? write_stream_ports(a) : 0;
}

int reports_write_chosen(struct report_request a, const struct report_choice *choice)
{
	const struct {
		bool chosen;
		const char *argument;
		int (*write)(const struct report_request *a);
	} reports[] = {
		{ choice->summary, NULL, write_summary },
		{ choice->cost, choice->chip, cost_report },
		{ choice->weights_folder, choice->weights_folder, weights_report },
		{ choice->check, choice->loader, check_report },
	};
	int status = 0;

	for (size_t i = 0; i < ARRAY_LEN(reports) && program_is_decoded(a.p); i++) {
		a.argument = reports[i].argument;
		status |= reports[i].chosen ? reports[i].write(&a) : 0;
	}
	return status;
}

int reports_write(const struct report_request *a, const struct report_choice *choice)
{
	if (!report_is_chosen(choice))
		return listing_write(a->out, a->p, a->options, a->arena->diag);
	overview_write_title(a->out, a->p);
	return reports_write_chosen(*a, choice);
}

int reports_write_json(const struct report_request *a, const struct report_choice *choice)
{
	struct report_request as_json = *a;
	struct json j = json_begin(a->out);
	int status = listing_write_json(&j, a->p, a->options, a->arena->diag);

	as_json.out = NULL;
	as_json.json = &j;
	status |= reports_write_chosen(as_json, choice);
	json_messages(&j, a->arena->diag);
	json_end(&j);
	return status;
}
