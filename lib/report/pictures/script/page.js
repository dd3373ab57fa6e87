// The address and the keys, which belong to the whole page. An address has the id of a task or a
// layer, and may add a field and each program's search: #t4&field=Common.Din&q=conv&f2-q=Kw%3D3

const programs = [...document.querySelectorAll("[data-tasks]")]
	.map(script => new Program(script.closest("article"), script));
const lacking = element("p", { className: "notice error", role: "alert" });
let active = programs[0]; // the one that was used last
let retry;

function addressOf(id, field) {
	const pairs = [["field", field], ...programs.map(p => [`${p.prefix}q`, p.query])];
	return `#${id}` + pairs.map(([key, value]) => value ? `&${key}=${encodeURIComponent(value)}` : "").join("");
}

// Browsers limit how often the address may change, so one that is refused is given again later.
function setAddress(address, replace) {
	const isSet = () => location.href === new URL(address, location.href).href;
	clearTimeout(retry);
	try {
		if (!isSet())
			history[replace ? "replaceState" : "pushState"](null, "", address);
	} catch {
		// Chromium ignores the call, and others throw.
	}
	if (!isSet())
		retry = setTimeout(setAddress, 500, address, replace);
}

function show(program, item, field) {
	active = program;
	lacking.remove();
	program.choose(item, field);
	item.list.scroll();
}

function visit(program, item, replace) {
	if (!item)
		return;
	show(program, item);
	setAddress(addressOf(item.row.id), replace);
}

// Typing a search is one step for Back, however many keys it takes.
function searchFor(program, query) {
	const [short, long] = [program.query, query].sort((a, b) => a.length - b.length);
	program.search(query);
	const { chosen, matches } = program.list;
	visit(program, chosen.row.hidden && matches[0] || chosen, short && long.slice(0, -1) === short);
}

function reportLack(id) {
	const program = programs.findLast(p => id.startsWith(p.prefix));
	const article = program?.article ?? document.querySelector("article");
	lacking.textContent = program?.lack(id.slice(program.prefix.length)) ?? `This page has nothing called #${id}.`;
	article.querySelector("header").after(lacking);
	article.scrollIntoView();
}

function readAddress(address) {
	const [id, ...pairs] = address.slice(1).split("&");
	const parameters = new URLSearchParams(pairs.join("&")), target = document.getElementById(id);
	const program = programs.find(p => p.itemOf(target));
	return { id, parameters, field: parameters.get("field"), target, program, item: program?.itemOf(target) };
}

function goTo({ id, field, target, program, item }) {
	lacking.remove();
	if (!item)
		return target ? target.scrollIntoView() : id && reportLack(id);
	show(program, item, field);
	program.article.scrollIntoView();
	item.list.graph.focus({ preventScroll: true });
	program.inspector.goToTarget();
}

function followLink(href) {
	const place = readAddress(href);
	if (place.item?.row.hidden)
		place.program.search("");
	goTo(place);
	setAddress(addressOf(place.id, place.field));
}

function followAddress() {
	const place = readAddress(location.hash);
	clearTimeout(retry);
	for (const program of programs) {
		program.search(place.parameters.get(`${program.prefix}q`) ?? "");
		const list = place.id ? program.list : program.firstList;
		const stays = place.id && !list.chosen.row.hidden;
		if (program !== place.program)
			show(program, !stays && list.matches[0] || list.chosen);
	}
	active = programs[0];
	goTo(place);
}

function isInView(program) {
	const { top, bottom } = program.panes.getBoundingClientRect();
	return bottom > 80 && top < innerHeight - 80;
}

function backToList(program, from) {
	if (program.query && !program.inspector.pane.contains(from))
		searchFor(program, "");
	program.list.graph.focus({ preventScroll: true });
}

// What the key does, or nothing if it is the browser's. With no list in view, the arrows scroll.
function actionOf({ key, target, repeat }, program) {
	const arrow = { ArrowDown: 1, ArrowUp: -1 }[key];
	const move = step => () => visit(program, program.list.neighbour(step), repeat);
	const stops = program.inspector.stops(), at = stops.indexOf(target);
	if (key === "Escape")
		return () => backToList(program, target);
	if (target === program.input)
		return arrow ? move(arrow) : key === "Enter" && (() => program.list.graph.focus());
	if (arrow && at >= 0)
		return () => stops[at + arrow]?.focus();
	if (key === "Enter")
		return !target.matches("a, button, input, summary") && (() => stops[0]?.focus());
	const step = arrow ?? { PageDown: 10, PageUp: -10, End: Infinity, Home: -Infinity }[key];
	if (step)
		return isInView(program) && !target.matches("pre") && move(step);
	const other = program.lists.find(list => list !== program.list);
	return {
		j: move(1),
		k: move(-1),
		l: other && (() => visit(program, program.counterpart(other))),
		z: () => program.inspector.zeros.isConnected && program.inspector.zeros.click(),
		"/": () => program.input.select() ?? program.input.focus(),
	}[key];
}

addEventListener("keydown", event => {
	const owner = programs.find(p => p.article.contains(event.target)) ?? active;
	const program = [owner, ...programs].find(p => p && isInView(p)) ?? owner;
	const action = program && !event.ctrlKey && !event.metaKey && !event.altKey && !event.isComposing &&
		actionOf(event, event.target === owner.input ? owner : program);
	if (!action)
		return;
	event.preventDefault();
	action();
	if (!isInView(program))
		program.article.scrollIntoView();
});

addEventListener("click", event => {
	const link = event.target.closest("a");
	if (!link || event.ctrlKey || event.metaKey || event.shiftKey)
		return;
	event.preventDefault();
	followLink(link.getAttribute("href"));
});

const articles = [...document.querySelectorAll("article")];
if (articles.length > 1)
	document.body.prepend(element("nav", { ariaLabel: "Files" }, articles.map(article =>
		element("a", { href: `#${article.id}`, className: article.className && "error" },
			article.querySelector("h1").textContent, article.className && " (not read)"))));
addEventListener("hashchange", followAddress);
addEventListener("load", () => location.hash && followAddress()); // after the browser's own jump
