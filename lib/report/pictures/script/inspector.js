// The pane that shows the chosen task with its registers, or the chosen layer.

const shortName = line => line.name.replace(/^.*?\./, "");
const notice = (severity, ...parts) => element("p", { className: `notice ${severity}` }, ...parts);
const definitions = (className, pairs) => element("dl", { className },
	pairs.map(([name, ...value]) => element("div", {}, element("dt", {}, name), element("dd", {}, ...value))));

function describe(item, name, place) {
	const values = item.values?.filter(([, , alias]) => !alias) ?? [];
	return element("li", {},
		element("div", {}, code(name), element("code", { className: "aside" }, place),
			element("span", { className: `badge ${item.guess ? "guess" : "aside"}` }, item.confidence),
			element("span", { className: "aside" }, item.sources.join(", "))),
		item.doc && element("p", {}, item.doc),
		values.length && aside(values.map(([number, name]) => `${number} ${name}`).join(" · ")));
}

function docsOf({ register, address, word, values }, { terms }) {
	const items = [register, ...values.map(v => v.field)].filter(item => item);
	const words = new Set([...items.map(item => item.confidence), ...items.flatMap(item => item.sources)]);
	const place = `${register?.header ? `header +${hex(address)}` : hex(address, 5)}` +
		(word === undefined ? "" : ` = ${hex(word, 8)}`);
	return element("div", { className: "docs" },
		element("ul", {}, register && describe(register, register.name, place), values.map(({ key, field }) =>
			field ? describe(field, key, `${field.bits} ${field.type}`)
			: (key || !register) && element("li", { className: "aside" }, code(key), " Nobody has named this yet."))),
		definitions("terms", [...words].filter(word => terms.has(word)).map(word => [word, terms.get(word)])));
}

// Zeros tell something where they replace a reset value or start a buffer, and in a field such as OpMode.
function withoutZeros(line, isWanted) {
	const values = line.values.filter(v => !v.zero || isWanted(v));
	if (values.length)
		return [{ ...line, values }];
	return !line.values.length || line.slot || line.register?.reset ? [line] : [];
}

class Inspector {
	constructor(pane, lines, prefix, zeros) {
		this.pane = pane;
		this.lines = lines;
		this.prefix = prefix; // of the program's ids
		this.zeros = element("input", { type: "checkbox", checked: zeros, onchange: () => this.listRegisters() });
		this.list = element("div", { className: "registers" });
		this.opened = new Set(); // the registers whose docs stay open from task to task
		pane.tabIndex = -1;
	}

	// What the arrow keys step through.
	stops() {
		return [...this.pane.querySelectorAll(this.task ? "summary" : "a")];
	}

	// A neighbour that --task left out has only its number.
	links(kind, label, items) {
		const link = item => element("li", {},
			element("a", { href: `#${this.prefix}${kind[0]}${item.index}` }, `${kind} ${item.index}`),
			" ", item.title ?? element("span", { className: "aside" }, "is not on this page"));
		return items.length ? [[label, element("ul", {}, items.map(link))]] : [];
	}

	heading(kind, item) {
		return [element("h2", {}, element("small", {}, `${kind} ${item.index}`), " ", item.title), code(item.operands)];
	}

	showLayer(layer) {
		this.task = null;
		this.pane.replaceChildren(...this.heading("Layer", layer),
			layer.why ? notice("remark", layer.why) : "",
			definitions("links", [...this.links("task", "Tasks", layer.tasks),
				...this.links("layer", "Fed by", layer.feeders), ...this.links("layer", "Feeds", layer.readers)]));
	}

	// `found` has the values that a search matches, and `field` is a name to go to, if any.
	showTask(task, found, field) {
		const address = name => `#${task.row.id}&field=${encodeURIComponent(name)}`;
		const valuesOf = text => {
			const name = new Name(text, this.lines.database);
			return task.lines.flatMap(number => name.valuesIn(this.lines.at(number)));
		};
		this.task = task;
		this.found = found;
		this.target = new Set(field ? valuesOf(field) : []);
		this.faulty = new Map(); // the severity of each value that a finding names
		for (const finding of task.findings)
			for (const value of finding.field ? valuesOf(finding.field) : [])
				this.faulty.set(value, this.faulty.get(value) === "error" ? "error" : finding.severity);
		this.pane.replaceChildren(...this.heading("Task", task),
			definitions("counts", [["Operations", task.operations], ["Source", task.source],
				["Kernel", task.kernel], ["Result", task.result], ["Cores", `${task.cores}`],
				["Bound", task.bound], ["In the file", hex(task.offset)]]),
			definitions("links", [...this.links("task", "Fed by", task.feeders),
				...this.links("task", "Feeds", task.readers), ...this.links("layer", "Part of", task.layers)]),
			task.damaged ? notice("error", "This task is incomplete.") : "",
			field && !this.target.size ? notice("error", `The page has no value of ${field} for this task.`) : "",
			...task.findings.map(f => notice(f.severity, element("b", {}, `${f.rule} `),
				f.field && [element("a", { href: address(f.field) }, code(f.field)), " "], f.reason)),
			element("p", { className: "keys" }, element("span", { className: "guess" }, "a guess"),
				element("span", { className: "unnamed" }, "unnamed"), element("label", {}, this.zeros, "Show zeros")),
			this.list);
		this.listRegisters();
	}

	goToTarget() {
		const summary = this.list.querySelector(".target")?.closest("summary");
		summary?.focus({ preventScroll: true });
		summary?.parentNode.scrollIntoView({ block: "nearest" });
		summary?.scrollIntoView({ block: "nearest" });
	}

	value(v) {
		const classes = [!v.field && "unnamed", v.field?.guess && "guess", this.found.has(v) && "found",
			this.target.has(v) && "target", this.faulty.has(v) && `faulty ${this.faulty.get(v)}`];
		return element("span", { className: classes.filter(name => name).join(" ") },
			v.key && `${v.key}=`, element("b", {}, v.value));
	}

	register(line, open) {
		const notes = [line.slot, ...line.notes].filter(note => note).join("; ");
		const summary = element("summary", {}, element("span", {}, shortName(line)),
			element("span", { className: "values" }, line.values.map(v => this.value(v)), notes && element("i", {}, notes)));
		const details = element("details",
			{ open: open || this.opened.has(line.name) || line.values.some(v => this.target.has(v)) }, summary);
		const fill = () => details.children.length > 1 || details.append(docsOf(line, this.lines.database));
		summary.onclick = () => {
			fill();
			this.opened[details.open ? "delete" : "add"](line.name);
		};
		if (details.open)
			fill();
		return details;
	}

	listRegisters() {
		const isWanted = v => this.found.has(v) || this.target.has(v) || this.faulty.has(v);
		const all = this.task.lines.map(number => this.lines.at(number))
			.flatMap(line => this.zeros.checked ? [line] : withoutZeros(line, isWanted));
		const found = all.filter(line => line.values.some(v => this.found.has(v)));
		const parts = [];
		let block;
		for (const line of found.length ? all.filter(line => line.values.some(isWanted)) : all) {
			const own = line.register ? line.name.split(".")[0] : "Not in the database";
			if (line.name && own !== block)
				parts.push(element("h3", {}, block = own));
			parts.push(line.name ? this.register(line, found.length <= 4 && found.includes(line))
				: aside(line.notes.join("; ")));
		}
		if (found.length)
			parts.push(aside(`The search matches ${found.length} of ${all.length} registers.`));
		const hadFocus = this.list.contains(document.activeElement);
		this.list.replaceChildren(...parts);
		this.list.style.setProperty("--names", `${Math.max(0, ...all.map(line => shortName(line).length))}ch`);
		if (hadFocus)
			this.stops()[0]?.focus();
	}
}
