#include "device/guard.h"

#include "base/text.h"

struct attempt {
	struct device *dev;
	struct site site; /* as the device's own database has it */
	enum intent intent;
	struct out reason;
};

static const char *lead(const char *hint)
{
	return hint ? "; " : "";
}

static const char *or_nothing(const char *hint)
{
	return hint ? hint : "";
}

/* Force overrides every guard at once, so a refusal gives every reason. */
static struct out *next_reason(struct attempt *a)
{
	out_str(&a->reason, a->reason.len ? "; also, " : "");
	return &a->reason;
}

static int refuse(const struct device *dev, const char *action, const char *reason)
{
	const char *hint = dev->options.force_hint;

	if (!dev->force)
		return diag_error(dev->diag, LOC_NONE, "refused %s: %s%s%s", action, reason,
				  lead(hint), or_nothing(hint));
	diag_remark(dev->diag, LOC_NONE, "forced the attempt %s, though %s", action, reason);
	return 0;
}

int guard_consent(const struct device *dev, const char *action)
{
	const struct backend *backend = dev->backend;
	const char *hint = dev->options.write_hint;

	if (!backend->write && !dev->driver)
		return diag_error(dev->diag, LOC_NONE, "refused %s: a %s is read-only", action,
				  backend->name);
	if (dev->options.write || backend->writes_are_safe)
		return 0;
	return diag_error(dev->diag, LOC_NONE, "refused %s: the device is read-only%s%s", action,
			  lead(hint), or_nothing(hint));
}

static bool is_power_word(const struct site *s)
{
	return s->ref.reg && s->ref.reg->block->in_power_manager;
}

/* A name from a trace proves no access safe. Users are told to name only what they have read. */
static bool is_only_named(const struct site *s)
{
	return !s->window && s->ref.reg->mmio->access == ACCESS_UNKNOWN &&
	       !item_is_from_overlay(&s->ref.reg->item);
}

/* Why no access at all is safe, or NULL. */
static const char *standing_danger(const struct unit *u, const struct site *s)
{
	if (s->hazards & HAZARD_HANG)
		return hazard_meaning(HAZARD_HANG);
	if (!site_is_known(s))
		return s->in_aperture ? "it is outside the known windows, where an access may hang "
					"the machine"
				      : "it is outside the engine and its known windows";
	if (is_only_named(s))
		return "only its name is known, and an access may hang the machine";
	if (s->in_aperture && !u->soc->npower)
		return "the power words of this chip are unknown, so its domain may be off";
	return NULL;
}

const char *device_avoids(const struct device *dev, const struct site *site)
{
	struct site s = unit_site(&dev->unit, site->addr);
	const struct backend *backend = dev->backend;
	const char *danger = standing_danger(&dev->unit, &s);

	if (backend->holds && !backend->holds(dev, site->addr))
		return "it was not saved";
	if (backend->reads_are_safe)
		return NULL;
	if (danger)
		return danger;
	if (s.hazards & HAZARD_POP)
		return hazard_meaning(HAZARD_POP);
	if (!s.window && s.ref.reg->mmio->access == ACCESS_WRITE)
		return "nobody is known to have read it";
	return NULL;
}

/*
 * What is right for another chip is the likeliest mistake, so name that chip. With `same_base`, it
 * is the offset that counts, and not the address.
 */
static bool name_other_layout(struct attempt *a, bool same_base)
{
	struct regdb *db = a->dev->db;
	const struct unit *own = &a->dev->unit;
	char name[FULL_NAME_SIZE];

	for (size_t i = 0; i < db->nsocs; i++) {
		struct soc *soc = db->socs[i];
		struct unit u = soc->units[0];
		struct site there;

		if (soc == own->soc || soc_load(db, soc) < 0)
			continue;
		if (same_base)
			u.base = own->base;
		there = unit_site(&u, a->site.addr);
		if (!there.ref.reg || there.hazards & HAZARD_HANG)
			continue;
		out_printf(&a->reason, " (this is %s in the layout of %s, but the chip is a %s)",
			   site_name(&there, name), soc->name, own->soc->name);
		return true;
	}
	return false;
}

static bool name_as_offset(struct attempt *a)
{
	const struct unit *u = &a->dev->unit;
	struct site meant = unit_site(u, u->base + a->site.addr);
	char name[FULL_NAME_SIZE];

	if (a->site.addr >= u->soc->aperture || !meant.ref.reg || meant.skew)
		return false;
	out_printf(&a->reason, " (addresses are physical; at this offset is %s, at 0x%" PRIx64 ")",
		   site_name(&meant, name), meant.addr);
	return true;
}

static void check_place(struct attempt *a)
{
	const char *danger = standing_danger(&a->dev->unit, &a->site);

	if (!danger)
		return;
	out_str(next_reason(a), danger);
	if ((!a->site.ref.reg || reg_is_window(a->site.ref.reg)) && !name_as_offset(a) &&
	    !name_other_layout(a, false))
		name_other_layout(a, true);
}

static void check_width(struct attempt *a, unsigned bytes)
{
	const struct site *s = &a->site;

	if (bytes != s->bytes)
		out_printf(next_reason(a),
			   "it takes accesses of %u bits, and %u is the wrong width", 8 * s->bytes,
			   8 * bytes);
	else if (s->skew || s->addr % bytes)
		out_printf(next_reason(a),
			   "it is not aligned to the width of the register, %u bits", 8 * bytes);
}

static void check_hazards(struct attempt *a)
{
	const struct site *s = &a->site;

	if (a->intent == INTENT_CHANGE && s->hazards & HAZARD_POP)
		out_printf(next_reason(a), "the other bits would have to be read, and %s",
			   hazard_meaning(HAZARD_POP));
	else if (a->intent == INTENT_READ || !(s->hazards & HAZARD_RESET))
		return;
	else if (!is_power_word(s))
		out_str(next_reason(a), hazard_meaning(HAZARD_RESET));
	else if (!a->dev->backend->memory)
		out_printf(next_reason(a), "the power words belong to Linux here, and %s",
			   hazard_meaning(HAZARD_RESET));
	else if (!soc_power_is_tried(a->dev->unit.soc))
		out_printf(next_reason(a), "%s, and 'power' knows the safest order",
			   hazard_meaning(HAZARD_RESET));
}

/* False if the site's domain is not known to be on. */
static bool check_power(struct attempt *a, struct bus *b)
{
	const struct soc *soc = a->dev->unit.soc;
	uint32_t off = a->site.needs & ~bus_power_state(b, a->site.needs);
	char name[FULL_NAME_SIZE];

	if (off && !b->failed)
		out_printf(next_reason(a),
			   "its power domain is off (%s), and the access would hang the machine "
			   "unless 'power on' comes first",
			   ref_name(&soc->power[__builtin_ctz(off)].ref, name));
	return !off;
}

static void check_darts(struct attempt *a, struct bus *b)
{
	const struct field *fault = a->dev->fields->dart.fault;
	char name[FULL_NAME_SIZE];
	struct ref error;
	int dart;

	if (a->intent != INTENT_READ && a->site.ref.reg == fault->reg &&
	    bus_field(b, fault, a->site.ref.element))
		out_str(next_reason(a),
			"it reports a fault, and is all that keeps the guards from reading a stalled "
			"engine; 'power off' and 'power on' clear both");
	if (a->intent == INTENT_WRITE || !unit_is_engine(&a->dev->unit, a->site.addr) ||
	    (dart = bus_faulted_dart(b)) < 0)
		return;
	error = ref_of_reg(fault->reg, (unsigned)dart);
	out_printf(next_reason(a),
		   "%s reports a DART fault, after which a read of the engine hangs the machine "
		   "until the power has been off",
		   ref_name(&error, name));
}

/* Adds the reasons that cost an access, and gives the verdict. */
static int conclude(struct attempt *a, const char *action)
{
	struct bus b = { a->dev, false };
	int status;

	if (check_power(a, &b) && a->dev->fields->hosted)
		check_darts(a, &b);
	status = a->reason.error ? diag_no_memory(a->dev->diag) : bus_status(&b);
	if (status == 0 && a->reason.len)
		status = refuse(a->dev, action, out_string(&a->reason));
	out_release(&a->reason);
	return status;
}

int guard_access(struct device *dev, const struct site *site, enum intent intent)
{
	struct attempt a = { dev, unit_site(&dev->unit, site->addr), intent, { 0 } };
	bool consumes = a.site.hazards & HAZARD_POP && intent == INTENT_READ;
	char action[FULL_NAME_SIZE + sizeof("a consuming read of ")];
	const char *verb = consumes ? "a consuming read of " : "to read ";

	if (dev->backend->reads_are_safe && intent == INTENT_READ)
		return 0;
	site_name(site, stpcpy(action, intent == INTENT_READ ? verb : "to write "));
	if ((intent != INTENT_READ || consumes) && guard_consent(dev, action) < 0)
		return -1;
	check_place(&a);
	check_width(&a, site->bytes);
	check_hazards(&a);
	return conclude(&a, action);
}

int guard_refuse(struct device *dev, const struct site *site, const char *action, const char *why)
{
	struct attempt a = { dev, unit_site(&dev->unit, site->addr), INTENT_READ, { 0 } };

	if (dev->backend->reads_are_safe)
		return diag_error(dev->diag, LOC_NONE, "refused %s: %s", action, why);
	out_str(&a.reason, why);
	return conclude(&a, action);
}
