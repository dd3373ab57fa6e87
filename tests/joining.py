"""What the tests of anedump --layers share."""

import re

from networks import NetworkCase, TYPES, np


def operations(text):
    """The operation of each layer, and after it its `act`."""
    found = []
    for line in text.splitlines():
        if line.startswith("layer "):
            found += [re.match(r"\w+", line.split()[3])[0], *re.findall(r" act=(\w+)", line)]
    return found


def outlines(text):
    """The layers without their names and the numbers of their arrays."""
    return [re.sub(r"\{[^}]*\}", "", line.split(" = ", 1)[1])
            for line in text.splitlines() if line.startswith("layer ")]


class JoiningCase(NetworkCase):
    def layers(self, *args, **options):
        return self.run_tool("anedump", "--layers", *args, **options).out

    def moved(self, text, target):
        self.run_tool("aneasm", "--gen", target, "-", "-o", "moved.hwx", stdin=text.encode())
        return "moved.hwx"

    def random_inputs(self, network, low=-2):
        """Saves an array for each input of a network's JSON, and gives anerun's arguments."""
        rng = np.random.default_rng(1)
        for i, port in enumerate(network["inputs"]):
            values = rng.uniform(low, 2, port["shape"]) * (20 if "int" in port["type"] else 1)
            np.save(self.dir / f"in{i}.npy", values.astype(TYPES[port["type"]]))
        return [f"--input={port['name']}=in{i}.npy" for i, port in enumerate(network["inputs"])]

    def results(self, network, *args, status=0):
        """Of a run, or None if it was refused."""
        names = [port["name"] for port in network["outputs"]]
        saves = [f"--output={name}=out{i}.npy" for i, name in enumerate(names)]
        if self.run_tool("anerun", *args, *saves, status=status).returncode:
            return None
        return [np.load(self.dir / f"out{i}.npy") for i in range(len(names))]

    def assert_same(self, found, expected):
        """But for a few roundings to fp16."""
        for a, b in zip(found, expected, strict=True):
            self.assertEqual((a.dtype, np.squeeze(a).shape), (b.dtype, np.squeeze(b).shape))
            a, b = (x.astype(np.float32).ravel() for x in (a, b))
            np.testing.assert_allclose(a, b, 4e-3, 1e-3 * min(np.abs(b).max(), 100) + 2 ** -24)

    def assert_moves(self, program, *targets, force=False):
        """Its layers compute what it does, on each target. Gives them."""
        report = self.run_json("anedump", "--layers", program)
        network, = report["networks"]
        inputs = self.random_inputs(network)
        expected = self.results(network, program, *inputs, *["--force"] * force)
        self.assertGreater(np.ptp(expected[0]), 0)
        for target in targets:
            self.assert_same(self.results(network, self.moved(report["source"], target), *inputs),
                             expected)
        return report["source"]
