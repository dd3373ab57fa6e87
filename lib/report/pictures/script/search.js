// Names and values as the command line takes them, and what each word of a search means.

const quoteRegExp = text => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
const globRegExp = glob =>
	new RegExp(`^${quoteRegExp(glob).replace(/(\\\*)+/g, ".*").replaceAll("\\?", ".")}$`, "i");

function roundToHalf(x) {
	const unit = 2 ** (Math.max(Math.floor(Math.log2(Math.abs(x))), -14) - 10);
	return Math.round(x / unit) * unit;
}

// Hex and binary are the bits of a float or of a signed field.
function fieldHasValue({ field, value }, word, text) {
	const bits = bitsOf(word, field), number = Number(text);
	const named = field.values.find(([, name]) => name.toLowerCase() === text);
	const round = { fp16: roundToHalf, fp32: Math.fround }[field.type];
	if (named)
		return named[0] === bits;
	if (/^0[xb]/.test(text) || field.type === "enum")
		return number === bits * 2 ** field.shift;
	return round ? round(number) === round(Number(value)) : number === Number(value);
}

// What a name, a glob or an address stands for, in some registers: their fields, or each as a whole.
class Name {
	constructor(text, database) {
		const [, high, low] = /\[(\d+):(\d+)\]$/.exec(text) ?? [];
		const [, first, last = first] = /\[(\d+)(?:\.\.(\d+))?\]/.exec(text) ?? [];
		const plain = text.replace(/\[.*?\]/g, ""), pattern = globRegExp(plain);
		const fits = item => item.paths.some(path => pattern.test(path));
		this.bits = high && { lsb: Number(low), width: high - low + 1 };
		this.index = first && { first: Number(first), last: Number(last) };
		this.fields = new Map(); // by the register's name; with none, all of it is meant
		if (/^(@|0x)/.test(plain))
			this.addAddress(Number(plain.replace("@", "")), database);
		for (const register of database.registers.values()) {
			const fields = this.bits ? [] : register.fields.filter(fits);
			if (fields.length || fits(register))
				this.fields.set(register.name, fields);
		}
	}

	addAddress(address, database) {
		for (const { name, header, count, stride, address: start } of database.registers.values()) {
			const element = count > 1 ? (address - start) / stride : address - start;
			if (header || !Number.isInteger(element) || element < 0 || element >= count)
				continue;
			this.fields.set(name, []);
			this.element = element;
		}
		if (!this.fields.size && !isNaN(address))
			this.fields.set(`@${hex(address)}`, []);
	}

	fullNames() {
		return [...this.fields].flatMap(([name, fields]) =>
			fields.length ? fields.map(field => `${name}.${field.names[0]}`) : [name]);
	}

	// The values of the line that it means; with `text`, only if they are equal to that.
	valuesIn(line, text) {
		const fields = this.fields.get(registerName(line.name));
		const indexed = line.register?.count > 1 && this.element === undefined;
		const { first = this.element, last = first } = indexed && this.index || {};
		const bits = this.bits || !indexed && this.index && { lsb: this.index.first, width: 1 };
		if (!fields || first > line.last || last < line.first)
			return [];
		if (fields.length)
			return line.values.filter(v =>
				fields.includes(v.field) && (!text || fieldHasValue(v, line.word, text)));
		if (text && Number(text) !== (bits ? bitsOf(line.word, bits) : line.word))
			return [];
		const overlapping = line.values.filter(v => {
			const [, high, low = high] = /(\d+)(?::(\d+))?\]$/.exec(v.field?.bits ?? v.key) ?? [0, 31, 0];
			return !bits || (low < bits.lsb + bits.width && high >= bits.lsb);
		});
		return overlapping.length ? overlapping : line.values;
	}
}

const KEYWORDS = new Map([
	["input", ["tasks that read an input", task => task.roles.includes("input")]],
	["output", ["tasks that write an output", task => task.roles.includes("output")]],
	["scratch", ["tasks that use the scratch buffer", task => task.roles.includes("scratch")]],
	["weights", ["tasks that read stored weights or a table", task => task.roles.includes("weights")]],
	["memory", ["tasks whose bound is memory", task => task.bound === "memory"]],
	["compute", ["tasks whose bound is compute", task => task.bound === "compute"]],
	["cores", ["tasks of the cores", task => task.row.classList.contains("cores")]],
	["planar", ["tasks of the planar engine", task => task.row.classList.contains("planar")]],
	["error", ["tasks with an error", task => task.findings.some(f => f.severity === "error")]],
	["remark", ["tasks with a remark", task => task.findings.some(f => f.severity === "remark")]],
]);

const TEXTS = [
	["operations and operands", task => `${task.title} ${task.operands}`],
	["the rules of findings", task => task.findings.map(f => f.rule).join(" ")],
];
const LAYERS = ["layers", task => task.layers.map(layer => layer.title).join(" ")];

function fewOf(names) {
	return names.length > 3 ? `${names.slice(0, 2).join(", ")} and ${names.length - 2} more` : names.join(", ");
}

// Each word has one meaning for all tasks: {against, test}, and the `values` that it found.
class Search {
	constructor(query, tasks, lines) {
		const words = query.replace(/\s*=+\s*/g, "=").split(/\s+/).filter(word => word);
		this.tasks = tasks;
		this.lines = lines;
		this.meanings = words.map(word => ({ word, ...this.meaningOf(word.toLowerCase()) }));
		this.matches = tasks.filter(task => this.meanings.every(meaning => meaning.test(task)));
		this.values = new Set(this.meanings.flatMap(meaning => meaning.values ?? []));
	}

	meaningOf(word) {
		const [name, value] = word.split(/=(.*)/), quoted = quoteRegExp(word);
		const whole = new RegExp(`(^|\\W)${quoted}($|\\W)`, "i");
		const [against, test] = KEYWORDS.get(word) ?? [];
		if (test)
			return { against, test };
		if (/^\d+$/.test(word))
			return { against: "the task's number", test: task => task.index === Number(word) };
		if (value !== undefined)
			return this.inNames(name, value, "") ??
				{ against: "nothing, since no field has that name", test: () => false };
		return this.inTexts(whole, TEXTS) ??
			this.inNames(word, "", "") ??
			this.inTexts(whole, [LAYERS]) ??
			this.inTexts(new RegExp(quoted, "i"), [...TEXTS, LAYERS]) ??
			this.inNames(`*${word}*`, "", "part of the name of ") ??
			this.inDocs(word) ??
			{ against: "nothing: it is in no operation, finding, name or doc", test: () => false };
	}

	inTexts(pattern, texts) {
		for (const [against, textOf] of texts) {
			const test = task => pattern.test(textOf(task));
			if (this.tasks.some(test))
				return { against, test };
		}
	}

	inNames(text, value, lead) {
		const name = new Name(text, this.lines.database);
		if (name.fields.size)
			return this.inLines(lead + fewOf(name.fullNames()), register => name.fields.has(register),
				line => name.valuesIn(line, value), !value);
	}

	inDocs(word) {
		const mentions = item => item?.doc?.toLowerCase().includes(word);
		const registers = [...this.lines.database.registers.values()]
			.filter(r => [r, ...r.fields].some(mentions)).map(r => r.name);
		if (registers.length)
			return this.inLines(`the docs of ${fewOf(registers)}`, name => registers.includes(name),
				line => line.values.filter(v => mentions(v.field) || mentions(line.register)), true);
	}

	// Nearly every task has every field, so without a value those that are set are preferred.
	inLines(against, wanted, valuesIn, preferSet) {
		const hits = this.lines.about(wanted).flatMap(number =>
			valuesIn(this.lines.at(number)).map(value => ({ number, value })));
		const set = hits.filter(hit => !hit.value.zero), found = preferSet && set.length ? set : hits;
		const numbers = new Set(found.map(hit => hit.number));
		return {
			against: against + (found === set ? ", where it is set" : ""),
			test: task => task.lines.some(number => numbers.has(number)),
			values: found.map(hit => hit.value),
		};
	}
}
