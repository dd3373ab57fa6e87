// One program's article: its lists of tasks and of layers, its search, and its figures.

// The rows beside one graph. `members` has the data of each, in the order of html_data.c.
class List {
	constructor(graph, kind, members, read) {
		const rows = graph.querySelectorAll(`.rows .${kind}`);
		this.graph = Object.assign(graph, { role: "listbox", ariaLabel: `The ${kind}s` });
		this.items = this.matches = members.map(([feeders, ...rest], position) => {
			const row = Object.assign(rows[position], { role: "option" });
			const text = selector => row.querySelector(selector).textContent;
			return { list: this, row, position, index: Number(text("i")), title: text("b"),
				operands: text("small"), feeders, readers: [], ...read(rest) };
		});
		this.byRow = byKey(this.items, "row");
		this.byIndex = byKey(this.items, "index");
		for (const item of this.items) {
			item.feeders = item.feeders.map(index => this.at(index));
			item.feeders.forEach(feeder => feeder.readers?.push(item));
		}
		graph.querySelector(".rows").role = "none";
	}

	at(index) {
		return this.byIndex.get(index) ?? { index };
	}

	filter(matches) {
		const matching = new Set(this.matches = matches), filtered = matching.size < this.items.length;
		for (const item of this.items)
			if (item.row.hidden === matching.has(item))
				item.row.hidden = !item.row.hidden;
		for (const group of this.graph.querySelector(".rows").children) {
			const rows = [...group.children];
			const shown = filtered ? rows.filter(row => matching.has(this.byRow.get(row))) : rows;
			group.hidden = !shown.length;
			group.style.setProperty("--rows", shown.length);
		}
		this.graph.classList.toggle("filtered", filtered);
	}

	// The match that lies so many after the chosen one, if there are any.
	neighbour(step) {
		const at = this.matches.indexOf(this.chosen) + step;
		return this.matches[Math.max(0, Math.min(at, this.matches.length - 1))];
	}

	choose(item) {
		this.chosen?.row.removeAttribute("aria-selected");
		this.chosen = item;
		item.row.setAttribute("aria-selected", true);
		this.graph.setAttribute("aria-activedescendant", item.row.id);
	}

	scroll() {
		const row = this.chosen.row.getBoundingClientRect(), view = this.graph.getBoundingClientRect();
		if (!this.chosen.row.hidden)
			this.graph.scrollTop += Math.min(0, row.top - view.top - row.height) ||
				Math.max(0, row.bottom - view.bottom + row.height);
	}
}

// Shows where the chosen task is, on the roofline and in L2.
class Figures {
	constructor(article, tasks) {
		this.marks = article.querySelectorAll(".roofline a circle");
		this.halo = article.querySelector(".halo");
		this.cursor = article.querySelector(".cursor");
		if (!this.cursor)
			return;
		const plot = this.cursor.ownerSVGElement;
		const [left, width] = this.cursor.dataset.span.split(" ").map(Number);
		this.left = left;
		this.step = width / tasks.length;
		if (this.step < 4) {
			this.cursor.classList.add("thin");
			plot.append(this.cursor);
		}
		plot.onclick = event => {
			const { x } = new DOMPoint(event.x, event.y).matrixTransform(plot.getScreenCTM().inverse());
			const task = tasks[Math.floor((x - left) / this.step)];
			if (task)
				followLink(`#${task.row.id}`);
		};
	}

	pointAt(task) {
		const mark = this.marks[task?.mark - 1];
		this.halo?.setAttribute("r", mark ? mark.r.baseVal.value + 3 : 0);
		for (const name of mark ? ["cx", "cy"] : [])
			this.halo.setAttribute(name, mark.getAttribute(name));
		this.cursor?.setAttribute("x", this.left + (task?.position ?? 0) * this.step);
		this.cursor?.setAttribute("width", task ? Math.max(this.step, 1.5) : 0);
	}
}

class Program {
	constructor(article, script) {
		const data = JSON.parse(script.textContent);
		this.article = article;
		this.panes = article.querySelector(".panes");
		this.prefix = article.id.replace(/top$/, "");
		this.ntasks = data.count;
		this.lines = new Lines(databases.get(script.dataset.tasks));
		this.tasks = this.list = new List(article.querySelector(".graph"), "task", data.tasks,
			([lines, mark, offset, damaged, cores, operations, source, kernel, result, bound, roles]) => ({
				lines: lines.map(line => this.lines.number(line)), mark, offset, damaged, cores,
				operations, source, kernel, result, bound, roles, findings: [], layers: [] }));
		for (const finding of data.findings)
			this.tasks.at(finding.task).findings.push(finding);
		this.lists = [this.tasks];
		if (data.layers.length)
			this.addLayers(data.layers);
		for (const list of this.lists)
			list.graph.onclick = event => visit(this, list.byRow.get(event.target.closest("[role=option]")));
		this.inspector = new Inspector(article.querySelector(".inspector"), this.lines, this.prefix, data.zeros);
		this.figures = new Figures(article, this.tasks.items);
		this.addSearch();
		this.firstList = data.opensAtLayers && this.layers || this.tasks;
		this.choose(this.firstList.items[0]);
	}

	addLayers(members) {
		this.layers = new List(this.article.querySelector(".graph.layers"), "layer", members,
			([tasks, why]) => ({ tasks: tasks.map(index => this.tasks.at(index)), why }));
		for (const layer of this.layers.items)
			layer.tasks.forEach(task => task.layers?.push(layer));
		this.lists.push(this.layers);
		this.tabs = ["Tasks", "Layers"].map((name, i) => element("button",
			{ onclick: () => visit(this, this.counterpart(this.lists[i])) }, name));
		this.article.querySelector(".bar h2").replaceChildren(...this.tabs);
	}

	addSearch() {
		this.query = "";
		this.found = new Set(); // the values that it matches
		this.count = element("output");
		this.matched = element("ul", { className: "matched", ariaLive: "polite" });
		this.input = element("input", { type: "search", spellcheck: false, autocomplete: "off",
			placeholder: "Search tasks and fields  ( / )", ariaLabel: "Search tasks and fields",
			oninput: () => searchFor(this, this.input.value) });
		this.article.querySelector(".bar").append(this.count, this.input);
		this.article.querySelector(".bar").after(this.matched);
	}

	// What the chosen task or layer is in `list`.
	counterpart(list) {
		const { chosen } = this.list;
		const related = (chosen.layers ?? chosen.tasks).filter(item => item.row && !item.row.hidden);
		if (list === this.list || related.includes(list.chosen))
			return list.chosen;
		return related[0] ?? list.matches[0] ?? list.items[0];
	}

	// A layer stays in its list if any of its tasks does. The caller then chooses one.
	search(query) {
		if (query === this.query)
			return;
		const { meanings, matches, values } = new Search(query, this.tasks.items, this.lines);
		if (this.input.value !== query)
			this.input.value = query;
		this.query = query;
		this.found = values;
		this.tasks.filter(matches);
		this.layers?.filter(this.layers.items.filter(layer =>
			!meanings.length || layer.tasks.some(task => task.row && !task.row.hidden)));
		this.matched.replaceChildren(...meanings.map(({ word, against }) =>
			element("li", {}, code(word), ` matches ${against}`)));
	}

	choose(item, field) {
		const { list } = item;
		this.list = list;
		this.field = field;
		this.lists.forEach((other, i) => {
			other.graph.hidden = other !== list;
			this.tabs?.[i].setAttribute("aria-pressed", other === list);
		});
		list.choose(item);
		this.count.value = this.query.trim() && `${list.matches.length} of ${list.items.length}`;
		this.figures.pointAt(list === this.tasks ? item : item.tasks.find(task => task.row));
		if (list === this.tasks)
			this.inspector.showTask(item, this.found, field);
		else
			this.inspector.showLayer(item);
	}

	itemOf(row) {
		return this.tasks.byRow.get(row) ?? this.layers?.byRow.get(row);
	}

	// Why it has no element of that id, which is given without the prefix.
	lack(id) {
		const [, kind, number] = /^([tl])(\d+)$/.exec(id) ?? [];
		if (kind === "l")
			return `There is no layer ${number} on this page.`;
		if (kind && number >= this.ntasks)
			return `There is no task ${number}: the program has ${this.ntasks}, counted from 0.`;
		return kind && `Task ${number} is not on this page, which has only the tasks that --task chose.`;
	}
}
