"""Seeded random programs: they survive the text, and a patch turns each into its mutant."""

import random

import programs
from assembly import AssemblyCase
from programs import ADD_PORTS

SEEDS = range(25)
SUBTYPES = {"h13": 4, "h14": 5, "h16": 7, "h18": 10}
H13_ADDRESSES = [base + 4 * i for base, count in programs.H13_BLOCKS for i in range(count)]


def random_value(rng):
    return rng.choice([0, 1, rng.getrandbits(8), rng.getrandbits(32), 1 << rng.randrange(32)])


def random_packet(rng):
    address = rng.choice([0, 0x500, 0x900, 0x1100, 0x4100, 0x4500, 0x4d00]) + 4 * rng.randrange(24)
    if rng.random() < 0.3:
        return programs.masked({address + 4 * i: random_value(rng)
                                for i in [0, *rng.sample(range(1, 17), 3)]})
    return programs.run(address, *(random_value(rng) for _ in range(rng.randint(1, 4))),
                        slot=rng.choice([None, None, 1, 6, 7]))


def random_task(rng, generation, index):
    depends_on = rng.randrange(index) if index and rng.random() < 0.3 else None
    if generation != "h13":
        packets = [random_packet(rng) for _ in range(rng.randint(1, 10))]
        return programs.sized_task(generation, packets, depends_on)
    registers = {address: random_value(rng) for address in rng.sample(H13_ADDRESSES, 12)}
    return programs.h13_task(registers, kernel=rng.choice([None, 1]), depends_on=depends_on,
                             blocks=rng.choice([programs.H13_BLOCKS, programs.H13_SHORT_BLOCKS]))


class Program:
    def __init__(self, rng):
        self.rng, self.generation = rng, rng.choice(list(SUBTYPES))
        self.tasks = [random_task(rng, self.generation, i) for i in range(rng.randint(1, 6))]
        self.ports, self.weights = list(ADD_PORTS), rng.randbytes(64 * rng.randint(1, 8))

    def mutate(self):
        rng, index = self.rng, self.rng.randrange(len(self.tasks))
        task = random_task(rng, self.generation, index)
        self.tasks[index:index + rng.randint(0, 2)] = [task]
        if rng.random() < 0.3:
            self.ports[0] = self.ports[0]._replace(shape=[1, rng.randint(1, 99), 2, 40])
        if rng.random() < 0.3:
            self.weights = rng.randbytes(6) + self.weights[6:] + bytes(64 * rng.randint(0, 1))

    def hwx(self):
        return programs.hwx({"net": (self.tasks, self.ports)}, SUBTYPES[self.generation],
                            self.weights)


class Properties(AssemblyCase):
    def test_dump_and_assemble(self):
        for seed in SEEDS:
            with self.subTest(seed=seed):
                self.assert_round_trip(Program(random.Random(seed)).hwx())

    def test_assemble_dump_and_assemble(self):
        for seed in SEEDS:
            rng = random.Random(seed)
            generation = rng.choice(["h11", "h13", "h14", "h15", "h17", "h18"])
            registers = [
                m for m in self.run_json("anereg", "lookup", "--gen", generation, "*")["matches"]
                if not m["header"]
            ]
            tasks = [{r["address"]: random_value(rng) for r in rng.sample(registers, 20)}
                     for _ in range(rng.randint(1, 5))]
            source = f".target {generation}\n.output y [1,{rng.randint(1, 999)},3,5]\n"
            for task in tasks:
                source += f"task {{ {' '.join(f'@{a:#x}={v:#x}' for a, v in task.items())} }}\n"
            with self.subTest(seed=seed):
                program = self.assemble(source + f".weights hex {rng.randbytes(64).hex()}")
                for task, decoded in zip(tasks, self.decode(program)["tasks"], strict=True):
                    self.assertEqual({a: v for a, v in decoded["writes"] if v or a in task}, task)
                self.assertNotIn(".exact", self.assert_round_trip(program))

    def test_diff_patch_and_equal(self):
        for seed in SEEDS:
            program = Program(random.Random(seed))
            old = program.hwx()
            for _ in range(1 + seed % 3):
                program.mutate()
            with self.subTest(seed=seed):
                patch = self.run_tool("anediff", "--patch", self.write("old", old),
                                      self.write("new", program.hwx()), status=1).out
                self.patch(old, patch)
                result = self.run_tool("anediff", "out", "new", status=(0, 1))
                self.assertEqual(result.returncode, 0, result.out)
