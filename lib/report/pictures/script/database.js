// The page's script is these files in the order of mk/page.mk. Text from the program only ever
// becomes text nodes, and names are looked up in Maps, where no name is special.
//
// This part reads what the database says of the registers, and the lines of the listing.
"use strict";

function element(tag, properties, ...children) {
	const e = Object.assign(document.createElement(tag), properties);
	e.append(...children.flat().filter(child => child));
	return e;
}

const aside = (...parts) => element("p", { className: "aside" }, ...parts);
const code = text => element("code", {}, text);
const hex = (number, digits = 1) => `0x${number.toString(16).padStart(digits, "0")}`;
const byKey = (items, key) => new Map(items.map(item => [item[key], item]));
const registerName = text => /[^\s[]*/.exec(text.replace(/^\s*(# )?/, ""))[0];
const bitsOf = (word, { lsb, width }) => Math.floor(word / 2 ** lsb) % 2 ** width;

// Every way to name the registers and their fields: a tail of the full name, or Block.Field.
function addPaths(register) {
	const join = (heads, tails) => heads.flatMap(head => tails.map(tail => `${head}.${tail}`));
	const own = [...register.names, ...join(register.block, register.names)];
	register.paths = [...own, ...register.block];
	for (const field of register.fields)
		field.paths = [...field.names, ...join([...own, ...register.block], field.names)];
	return register;
}

// One for each generation on the page. `terms` explains confidence words and the keys of sources.
const databases = new Map([...document.querySelectorAll("[data-registers]")].map(script => {
	const { registers, terms } = JSON.parse(script.textContent);
	return [script.dataset.registers,
		{ registers: byKey(registers.map(addPaths), "name"), terms: new Map(terms) }];
}));

// `Block.Register[0..3] Field=1 [5:4]=0x2 in slot 6  # comment`, which may be wrapped. A line with
// no `word` is a remark, or says that a register's value is unknown.
function readLine([text, address, word], database) {
	const parts = text.split("\n").map(part => /^ {2}# (\S+) is ()(not written.*)/.exec(part) ??
		/^\s*([^\s#]*)([^#]*)(?:# ?(.*))?$/s.exec(part));
	const name = parts[0][1], rest = parts.map(part => part[2]).join(" ");
	const register = database.registers.get(registerName(name));
	const values = [...rest.matchAll(/(\S*)= ?(\S+)/g)].map(([, key, value]) => {
		const field = register?.fields.find(f => f.names[0] === key);
		const zero = field ? field.type !== "task" && !bitsOf(word, field) : !Number(value);
		return { key, value, field, zero };
	});
	if (values.some(v => !v.zero))
		values.forEach(v => v.zero &&= !v.field?.always);
	const [, first = 0, last = first] = /\[(\d+)(?:\.\.(\d+))?\]/.exec(name) ?? [];
	const notes = parts.flatMap(part => part[3]?.split("; ") ?? [])
		.filter(note => !/^guess($|: )/.test(note)); // guesses have a colour instead
	return { name, register, address, word, values, first: Number(first), last: Number(last),
		slot: /in slot \d+/.exec(rest)?.[0], notes: [...new Set(notes)] };
}

// The lines of one program. Tasks share most of them, and each is read when it is first needed.
class Lines {
	constructor(database) {
		this.database = database;
		this.stored = [];
		this.read = [];
	}

	// A task gives a new line, or the number of an earlier one.
	number(line) {
		return Array.isArray(line) ? this.stored.push(line) - 1 : line;
	}

	at(number) {
		return this.read[number] ??= readLine(this.stored[number], this.database);
	}

	// The numbers of the lines about the registers whose names `wanted` accepts.
	about(wanted) {
		if (!this.byName) {
			this.byName = new Map();
			this.stored.forEach(([text], number) => {
				const name = registerName(text);
				this.byName.get(name)?.push(number) ?? this.byName.set(name, [number]);
			});
		}
		return [...this.byName].flatMap(([name, numbers]) => wanted(name) ? numbers : []);
	}
}
