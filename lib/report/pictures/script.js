// The search, the keys and the inspector. Text from the file only ever becomes text nodes, and
// names are looked up in Maps, where no name is special.
"use strict";

function element(tag, properties, ...children) {
	const e = Object.assign(document.createElement(tag), properties);
	e.append(...children.filter(child => child));
	return e;
}

const aside = text => element("p", { className: "aside" }, text);
const shortName = line => line.name.replace(/^.*?\./, "");
const registerName = text => /[^\s[]*/.exec(text.trimStart())[0];
const mentions = (item, word) => item?.doc?.toLowerCase().includes(word);
const byKey = (items, key) => new Map(items.map(item => [item[key], item]));

// What the database says, for each generation on the page.
const databases = new Map([...document.querySelectorAll("[data-registers]")].map(script => {
	const { registers, sources } = JSON.parse(script.textContent);
	return [script.dataset.registers,
		{ registers: byKey(registers, "name"), sources: byKey(sources, "key") }];
}));

// A line of the listing: `Block.Register[0..3] Field=1 [5:4]=0x2 in slot 6  # comment`.
function readLine(text, database) {
	const parts = text.split("\n").map(part => /^ {2}# (\S+) is ()(not written.*)/.exec(part) ??
		/^\s*([^\s#]*)([^#]*)(?:# ?(.*))?$/s.exec(part));
	const name = parts[0][1], rest = parts.map(part => part[2]).join(" ");
	const register = database.registers.get(registerName(name));
	const values = [...rest.matchAll(/(\S*)= ?(\S+)/g)].map(([, key, value]) => {
		const field = register?.fields.find(f => f.name === key);
		const tail = `${field ? "." : ""}${key}=${value}`;
		const names = [name, register?.name, field && name.split(".")[0]].filter(n => n);
		return {
			key, value, field,
			zero: field?.type !== "task" && (/^(0x)?0(\.0)?$/.test(value) || field?.values.includes(`0 ${value}`)),
			names: names.map(n => n + tail).join(" ").toLowerCase() + " ",
			item: field ?? register,
		};
	});
	if (values.some(v => !v.zero))
		values.forEach(v => v.zero &&= !v.field?.always);
	const slot = /in slot \d+/.exec(rest)?.[0];
	const notes = parts.flatMap(part => part[3]?.split("; ") ?? [])
		.filter(note => !/^guess($|: )/.test(note)); // guesses have a colour instead
	return { name, register, values, slot, notes: [...new Set(notes)] };
}

// Zeros tell something where they replace a reset value or start a buffer, and in a field such as OpMode.
function withoutZeros(line, found) {
	if (line.values.some(v => !v.zero || found.has(v)))
		return [{ ...line, values: line.values.filter(v => !v.zero || found.has(v)) }];
	return !line.values.length || line.slot || line.register?.reset ? [line] : [];
}

// The order is that of write_task() in html_data.c. A line is a new text, or the number of an earlier one.
function readTask(members, row, position, texts) {
	const [given, mark, offset, damaged, cores, operations, source, kernel, result, bound] = members;
	const lines = given.map(line => typeof line === "string" ? texts.push(line) - 1 : line);
	return { row, position, lines, mark, offset, damaged, cores, operations, source, kernel, result,
		bound, index: Number(row.firstChild.textContent), findings: [] };
}

function describe(item, title, place, database) {
	const sources = item.sources.flatMap((key, i) => {
		const source = database.sources.get(key);
		const title = [source?.repository, source?.doc].filter(text => text).join(": ");
		return [i && ", ", element("abbr", { title }, key)];
	});
	return element("li", {},
		element("div", {}, title, element("code", { className: "aside" }, place),
			element("span", { className: `badge ${item.guess ? "guess" : "aside"}` }, item.confidence),
			element("span", { className: "aside" }, ...sources)),
		item.doc && element("p", {}, item.doc),
		item.values?.length && aside(item.values.join(" · ")));
}

function docsOf({ register, values }, database) {
	const code = text => element("code", {}, text);
	const list = element("ul", { className: "docs" });
	if (register)
		list.append(describe(register, code(register.name), `0x${register.address.toString(16)}`, database));
	for (const { key, field } of values) {
		if (field)
			list.append(describe(field, code(key), `${field.bits} ${field.type}`, database));
		else if (key || !register)
			list.append(element("li", { className: "aside" }, code(key), " Nobody has named this yet."));
	}
	return list;
}

class Program {
	constructor(article, script) {
		const data = JSON.parse(script.textContent);
		const rows = article.querySelectorAll(".rows .task");
		this.article = article;
		this.graph = article.querySelector(".graph");
		this.inspector = article.querySelector(".inspector");
		this.database = databases.get(script.dataset.tasks);
		this.zeros = element("input", { type: "checkbox", checked: data.zeros, onchange: () => this.listRegisters() });
		this.registerList = element("div", { className: "registers" });
		this.texts = [];
		this.tasks = this.matches = data.tasks.map((members, i) => readTask(members, rows[i], i, this.texts));
		this.lines = new Array(this.texts.length);
		this.byRow = byKey(this.tasks, "row");
		this.byIndex = byKey(this.tasks, "index");
		this.found = new Set(); // the values that the search matches
		this.opened = new Set(); // the registers whose docs stay open from task to task
		for (const finding of data.findings) {
			const task = this.byIndex.get(finding.task);
			task.findings.push(finding);
			if (task.row.dataset.finding !== "error")
				task.row.dataset.finding = finding.severity;
		}
		this.addList();
		this.addSearch();
		this.addFigures();
		this.choose(this.tasks[0], false);
	}

	line(number) {
		return this.lines[number] ??= readLine(this.texts[number], this.database);
	}

	addList() {
		Object.assign(this.graph, { role: "listbox", ariaLabel: "Tasks" });
		this.graph.querySelector(".rows").role = "none";
		for (const task of this.tasks)
			task.row.role = "option";
		this.inspector.tabIndex = -1;
		this.graph.onclick = event => this.visit(this.byRow.get(event.target.closest(".task")));
		this.graph.onkeydown = event => {
			const step = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1, PageDown: 10, PageUp: -10,
				End: Infinity, Home: -Infinity }[event.key];
			if (event.ctrlKey || event.metaKey || event.altKey || (!step && event.key !== "Enter"))
				return;
			event.preventDefault();
			if (step)
				this.move(step);
			else
				this.inspector.querySelector("summary")?.focus();
		};
		this.inspector.onkeydown = event => {
			const summaries = [...this.inspector.querySelectorAll("summary")];
			const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
			const next = step && summaries[summaries.indexOf(event.target) + step];
			if (next || event.key === "Escape") {
				event.preventDefault();
				(next || this.graph).focus();
			}
		};
		this.graph.parentNode.parentNode.onkeydown = event => {
			if (event.key === "z" && event.target !== this.input && !event.ctrlKey && !event.metaKey)
				this.zeros.click();
		};
	}

	addSearch() {
		this.count = element("output");
		this.input = element("input", { type: "search", spellcheck: false, autocomplete: "off",
			placeholder: "Search tasks and fields  ( / )", ariaLabel: "Search tasks and fields" });
		this.input.oninput = () => this.search(this.input.value);
		this.input.onkeydown = event => {
			const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
			if (step)
				this.move(step);
			else if (event.key === "Escape")
				this.search(this.input.value = "");
			else if (event.key !== "Enter")
				return;
			event.preventDefault();
			if (!step)
				this.graph.focus();
		};
		this.article.querySelector(".bar").append(this.count, this.input);
	}

	addFigures() {
		this.marks = this.article.querySelectorAll(".roofline a circle");
		this.cursor = this.article.querySelector(".cursor");
		if (this.marks.length) {
			this.halo = document.createElementNS(this.marks[0].namespaceURI, "circle");
			this.halo.setAttribute("class", "halo");
			this.marks[0].ownerSVGElement.append(this.halo);
		}
		if (!this.cursor)
			return;
		const plot = this.cursor.ownerSVGElement;
		const [left, width] = this.cursor.dataset.span.split(" ").map(Number);
		this.usage = { left, step: width / this.tasks.length };
		if (this.usage.step < 4) {
			this.cursor.classList.add("thin");
			plot.append(this.cursor);
		}
		plot.onclick = event => {
			const { x } = new DOMPoint(event.x, event.y).matrixTransform(plot.getScreenCTM().inverse());
			follow(`#${this.tasks[Math.floor((x - left) / this.usage.step)]?.row.id}`);
		};
	}

	// Reading all lines of a long program takes a while, so their text is sifted first.
	valuesWhere(mayHave, wanted) {
		return this.texts.flatMap((text, number) => mayHave(text) ? this.line(number).values.filter(wanted) : []);
	}

	// A word looks among the operations, operands and findings; if none has it, among the fields'
	// names and values; and failing that, in their docs. A name alone prefers fields that are set.
	tasksWith(word) {
		if (/^\d+$/.test(word))
			return task => task.index === Number(word);
		const inHeading = task => (task.heading ??= [task.row.textContent,
			...task.findings.map(f => `${f.severity} ${f.rule}`)].join(" ").toLowerCase()).includes(word);
		if (this.tasks.some(inHeading))
			return inHeading;
		const whole = /=./.test(word) ? `${word} ` : word; // Kw=1 is not Kw=15
		const lastName = word.split("=")[0].split(".").pop();
		const named = this.valuesWhere(text => text.toLowerCase().includes(lastName), v => v.names.includes(whole));
		const described = new Set([...this.database.registers.values()]
			.filter(r => [r, ...r.fields].some(item => mentions(item, word))).map(r => r.name));
		const meant = named.length ? named
			: this.valuesWhere(text => described.has(registerName(text)), v => mentions(v.item, word));
		const set = meant.filter(v => !v.zero), found = new Set(set.length ? set : meant);
		const lines = this.lines.map(line => line.values.some(v => found.has(v))); // false where unread
		found.forEach(v => this.found.add(v));
		return task => task.lines.some(number => lines[number]);
	}

	search(query) {
		const words = query.toLowerCase().split(/\s+/).filter(word => word);
		this.found.clear();
		this.matches = words.reduce((tasks, word) => tasks.filter(this.tasksWith(word)), this.tasks);
		const matching = new Set(this.matches), filtered = matching.size < this.tasks.length;
		for (const task of this.tasks)
			if (task.row.hidden === matching.has(task))
				task.row.hidden = !task.row.hidden;
		for (const group of this.graph.querySelector(".rows").children) {
			const rows = [...group.children];
			const shown = filtered ? rows.filter(row => matching.has(this.byRow.get(row))) : rows;
			group.hidden = !shown.length;
			group.style.setProperty("--rows", shown.length);
		}
		this.graph.classList.toggle("filtered", filtered);
		this.count.value = words.length ? `${matching.size} of ${this.tasks.length}` : "";
		this.choose(matching.has(this.chosen) ? this.chosen : this.matches[0] ?? this.chosen);
	}

	move(step) {
		const at = this.matches.indexOf(this.chosen) + step;
		this.visit(this.matches[Math.max(0, Math.min(at, this.matches.length - 1))]);
	}

	// The address names the task, so that it can be passed on.
	visit(task) {
		if (!task)
			return;
		if (task.row.hidden)
			this.search(this.input.value = "");
		this.choose(task);
		clearTimeout(this.timer); // browsers limit how often the address may change
		this.timer = setTimeout(() => history.replaceState(null, "", `#${task.row.id}`), 200);
	}

	choose(task, scroll = true) {
		this.chosen?.row.removeAttribute("aria-selected");
		this.chosen = task;
		task.row.setAttribute("aria-selected", true);
		this.graph.setAttribute("aria-activedescendant", task.row.id);
		this.pointAt(task);
		this.inspect(task);
		if (scroll && !task.row.hidden) {
			const row = task.row.getBoundingClientRect(), view = this.graph.getBoundingClientRect();
			this.graph.scrollTop += Math.min(0, row.top - view.top - row.height) ||
				Math.max(0, row.bottom - view.bottom + row.height);
		}
	}

	pointAt(task) {
		const mark = this.marks[task.mark - 1];
		this.halo?.setAttribute("r", mark ? mark.r.baseVal.value + 3 : 0);
		for (const name of mark ? ["cx", "cy"] : [])
			this.halo.setAttribute(name, mark.getAttribute(name));
		this.cursor?.setAttribute("x", this.usage.left + task.position * this.usage.step);
		this.cursor?.setAttribute("width", Math.max(this.usage.step, 1.5));
	}

	register(line, open) {
		const notes = [line.slot, ...line.notes].filter(note => note).join("; ");
		const values = line.values.map(v => element("span",
			{ className: `${!v.field ? "unnamed" : v.field.guess ? "guess" : ""} ${this.found.has(v) ? "found" : ""}` },
			v.key && `${v.key}=`, element("b", {}, v.value)));
		const summary = element("summary", {}, element("span", {}, shortName(line)),
			element("span", { className: "values" }, ...values, notes && element("i", {}, notes)));
		const details = element("details", { open: open || this.opened.has(line.name) }, summary);
		const fill = () => details.children.length > 1 || details.append(docsOf(line, this.database));
		summary.onclick = () => {
			fill();
			this.opened[details.open ? "delete" : "add"](line.name);
		};
		if (details.open)
			fill();
		return details;
	}

	listRegisters() {
		const all = this.chosen.lines.map(number => this.line(number))
			.flatMap(line => this.zeros.checked ? [line] : withoutZeros(line, this.found));
		const found = all.filter(line => line.values.some(v => this.found.has(v)));
		const parts = [];
		let block;
		for (const line of found.length ? found : all) {
			const own = line.register ? line.name.split(".")[0] : "Not in the database";
			if (line.name && own !== block)
				parts.push(element("h3", {}, block = own));
			parts.push(line.name ? this.register(line, found.length > 0 && found.length <= 4)
				: aside(line.notes.join("; ")));
		}
		if (found.length)
			parts.push(aside(`The search matches ${found.length} of ${all.length} registers.`));
		const hadFocus = this.registerList.contains(document.activeElement);
		this.registerList.replaceChildren(...parts);
		this.registerList.style.setProperty("--names", `${Math.max(0, ...all.map(line => shortName(line).length))}ch`);
		if (hadFocus)
			this.registerList.querySelector("summary")?.focus();
	}

	inspect(task) {
		const text = selector => task.row.querySelector(selector)?.textContent;
		const notice = (severity, ...parts) => element("p", { className: `notice ${severity}` }, ...parts);
		const facts = [["Operations", task.operations], ["Source", task.source], ["Kernel", task.kernel],
			["Result", task.result], ["Cores", `${task.cores}`], ["Bound", task.bound],
			["In the file", `0x${task.offset.toString(16)}`]];
		this.inspector.replaceChildren(
			element("h2", {}, element("small", {}, `Task ${task.index}`), " ", text("b")),
			element("code", {}, text("small")),
			element("dl", {}, ...facts.map(([name, value]) =>
				element("div", {}, element("dt", {}, name), element("dd", {}, value)))),
			...(task.damaged ? [notice("error", "This task is incomplete.")] : []),
			...task.findings.map(f => notice(f.severity, element("b", {}, `${f.rule} `),
				f.field && element("code", {}, `${f.field} `), f.reason)),
			element("p", { className: "keys" }, element("span", { className: "guess" }, "a guess"),
				element("span", { className: "unnamed" }, "unnamed"), element("label", {}, this.zeros, "Show zeros")),
			this.registerList);
		this.listRegisters();
	}
}

const programs = [...document.querySelectorAll("[data-tasks]")]
	.map(script => new Program(script.closest("article"), script));

// Whether the fragment names a task, which is then shown.
function follow(fragment) {
	const row = document.getElementById(fragment.slice(1));
	const program = programs.find(p => p.byRow.has(row));
	program?.visit(program.byRow.get(row));
	program?.graph.focus({ preventScroll: true });
	program?.article.scrollIntoView();
	return Boolean(program);
}

addEventListener("hashchange", () => follow(location.hash));
addEventListener("click", event => {
	const link = event.target.closest("a");
	if (link && follow(link.getAttribute("href")))
		event.preventDefault();
});
addEventListener("keydown", event => {
	if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.matches("input"))
		return;
	event.preventDefault();
	(programs.find(p => p.article.contains(event.target)) ??
		programs.find(p => p.article.getBoundingClientRect().bottom > innerHeight / 3))?.input.select();
});

const articles = [...document.querySelectorAll("article")];
if (articles.length > 1)
	document.body.prepend(element("nav", { ariaLabel: "Files" }, ...articles.map(article =>
		element("a", { href: `#${article.id}` }, article.querySelector("h1").textContent))));
addEventListener("load", () => follow(location.hash)); // after the browser's own jump
