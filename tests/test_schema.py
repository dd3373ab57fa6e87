"""docs/regdb.schema.json, held against the shipped files and against the loader."""

import copy
import json
import re
import unittest

from support import ROOT, Case
from test_docs import examples

try:
    import jsonschema
    import yaml
except ImportError:
    raise unittest.SkipTest("jsonschema and PyYAML are not both installed")

SCHEMA = json.loads((ROOT / "docs/regdb.schema.json").read_text())
VALIDATOR = jsonschema.Draft7Validator(SCHEMA)
NONSENSE = "q" * 30  # close to no key, so that the loader lists them all

# Between them these use every kind of map and every choice.
EXAMPLES = """
sources: {me: {doc: Mine.}}
generations: {h99: {framing: sized, linux: {abi: 3, registers: [0x0-0x58], lenient: true}}}
chips: {M4: {figures: {cores: {value: 16, confidence: guess}}}}
generation: h99
extends: h16
inherit_confidence: seen
stream: {container: seen, known_kernels: [all], rules: {l2-overrun: {level: off}}}
blocks:
  Header: {registers: {W0: {fields: {TID: {computed: index, type: uint}}}}}
  PE: {registers: {Cfg: {reset: {value: 0b1}}}}
evidence: [{fields: {PE: [Cfg]}}]
lacks: [PE.*]
arithmetic: {ties_away: {value: false}}
lower: {h16: {when: last, set: {TSR: 1}}}
harmless: [{when: cores, fields: {NE: [RoundCfg]}, doc: Tried.}]
---
socs: {t8103: {dart: t8020, units: {ane: {driven_by: host}}}}
soc: t8103
blocks: {tm: {registers: {ADDR: {width: 32, access: w, hazard: [dma]}}}}
windows: {tm: {doc: Mine.}}
sequences: {mine: {steps: [{tm.ADDR: 0}]}}
constants: {mine: {value: 1}}
---
firmware:
  commands: {MINE: {id: 0x7777, direction: both}}
  patchbay: {MINE: {doc: Mine.}}
  system_registers: {S3_0_C15_C0_0: {name: MINE}}
  files: {mine*: {ids: 0x8103}}
"""

FIELD = "{generation: h13, blocks: {PE: {registers: {Cfg: {fields: {%s}}}}}}"
MISTAKES = [
    "format: 2",
    "blocks: {PE: {doc: Mine.}}",
    "{generation: h13, soc: t8103}",
    "{generation: h13, windows: {w: {base: 0, size: 4}}}",
    "{generation: h13, blocks: {PE: {registers: {Cfg: {hazard: pop}}}}}",
    "{soc: t8103, blocks: {tm: {registers: {ADDR: {spare: true}}}}}",
    "{generation: h13, blocks: {PE: {registers: {New: {offset: 0x42}}}}}",
    "{generation: h13, blocks: {PE: {base: high}}}",
    "{soc: t8103, sequences: {s: {steps: [{tm.ADDR: 0, tm.INFO: 0}]}}}",
    "chips: {M4: {figures: {cores: -1}}}",
    "firmware: {patchbay: {LONGER: {doc: Five.}}}",
    *(FIELD % field for field in (
        "New: {bits: 32}", "New: {bits: [23, 22, 21]}", "New: {bit: 20}", "2nd: {bits: 20}",
        "New: ~", "New: {bits: 20, enum: {one: 1}}", "New: {bits: 20, always_show: perhaps}")),
]


class Loader(yaml.SafeLoader):
    """As editors read YAML: `off` and `no` are text."""


Loader.add_constructor("tag:yaml.org,2002:bool", lambda _, node: {
    "true": True, "false": False}.get(node.value.lower(), node.value))


def documents(text):
    return json.loads(json.dumps(list(yaml.load_all(text, Loader))))


def problems(text):
    return [f"{error.json_path}: {error.message}"[:300]
            for document in documents(text) for error in VALIDATOR.iter_errors(document)]


def fits(schema, value):
    with_definitions = {"allOf": [schema], "definitions": SCHEMA["definitions"]}
    return jsonschema.Draft7Validator(with_definitions).is_valid(value)


def applied(schema, value, path=()):
    """Each part of the schema that applies to a part of the value, with the path to that."""
    yield schema, path
    parts = schema.get("allOf", []) + [s for s in schema.get("anyOf", []) if fits(s, value)]
    if "$ref" in schema:
        parts.append(SCHEMA["definitions"][schema["$ref"].split("/")[-1]])
    if "if" in schema:
        parts.append(schema["then" if fits(schema["if"], value) else "else"])
    for part in parts:
        yield from applied(part, value, path)
    for key in value if isinstance(value, dict) else []:
        if part := schema.get("properties", {}).get(key, schema.get("additionalProperties")):
            yield from applied(part, value[key], (*path, key))
    for index, item in enumerate(value if isinstance(value, list) and "items" in schema else []):
        yield from applied(schema["items"], item, (*path, index))


def choices(schema):
    """The keys or the values that it allows, if it lists them."""
    if schema.get("additionalProperties") is False:
        return set(schema["properties"])
    return set(map(str, schema["enum"])) if isinstance(schema.get("enum"), list) else None


def all_maps(value):
    if isinstance(value, dict):
        yield value
    for child in value.values() if isinstance(value, dict) else value:
        if isinstance(child, (dict, list)):
            yield from all_maps(child)


def spoil(document, path):
    """A copy with an unknown key in that map, or an unknown value in that place."""
    root = parent = [copy.deepcopy(document)]
    *steps, last = (0, *path)
    for step in steps:
        parent = parent[step]
    parent[last] = {**parent[last], NONSENSE: 1} if isinstance(parent[last], dict) else NONSENSE
    return root[0]


class Schema(Case):
    def check(self, text, status):
        return self.run_tool("anereg", "check", "--regdb", self.write("o.yaml", text),
                             status=status)

    def test_shipped_files_and_the_manuals_overlays(self):
        jsonschema.Draft7Validator.check_schema(SCHEMA)
        texts = {path: path.read_text("utf-8") for path in (ROOT / "regdb").rglob("*.yaml")}
        for path in [ROOT / "README.md", *ROOT.glob("docs/*.md"),
                     *ROOT.glob("docs/reference/*.md")]:
            blocks = re.findall(r"^```yaml\n(.*?)^```", path.read_text("utf-8"), re.M | re.S)
            for command, output in examples(path):
                if re.match(r"cat .*\.yaml", command) and "..." not in output:  # written or shown
                    blocks.append(output or "\n".join(command.splitlines()[1:-1]))
            texts.update({(path, i): block for i, block in enumerate(blocks)})
        self.assertGreater(len(texts), 25)
        for place, text in texts.items():
            self.assertEqual(problems(text), [], place)

    def test_the_overlay_that_coverage_writes(self):
        self.run_tool("aneasm", ROOT / "dumps/add.txt", "-o", "add.hwx")
        self.run_tool("aneasm", "--base", "add.hwx", "--set", "PE.Cfg[25:24]=3", "-o", "p")
        overlay = self.run_tool("anereg", "coverage", "p").out
        self.assertIn("bits: [25, 24]", overlay)
        self.assertEqual(problems(overlay), [])

    def test_both_refuse_mistakes(self):
        for text in MISTAKES:
            self.assertTrue(problems(text), text)
            self.check(text, status=2)

    def test_keys_and_choices_are_the_loaders(self):
        self.assertEqual(problems(EXAMPLES), [])
        self.check(EXAMPLES, status=0)
        tried = set()
        for document in documents(EXAMPLES):
            for schema, path in applied(SCHEMA, document):
                if choices(schema) and id(schema) not in tried:
                    tried.add(id(schema))
                    message = self.check(json.dumps(spoil(document, path)), status=2).err
                    listed = re.search("expected one of (.*)", message)[1]
                    self.assertEqual(choices(schema), set(listed.split(", ")), path)
        self.assertEqual([s for s in all_maps(SCHEMA) if choices(s) and id(s) not in tried], [])
