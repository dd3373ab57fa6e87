"""Every real program that the simulator runs computes the same as layers, on any target."""

import json
import re

from joining import JoiningCase, operations, outlines
from networks import TARGETS, np
from support import CORPUS, SHARED, needs_corpus, read_table, stress

KNOWN = SHARED / "known"
SUFFIXES = ".td", ".hwx", ".ane", ".anec", ".json", ".txt"

# Made-up bytes are no sparse kernel, H19's layout is not known, and the last fetches too little.
REFUSED = ["h13/oracle-conv-probe-k3-c64-n64-s16-st2-g4-bias1-same.json",
           "h13/oracle-conv-probe-k3-c64-n64-s16-st2-g4-bias1-same.td",
           "h19/m6-conv-k1x9-c256-first3.td", "m4/aurora-mobilenet-h17.td",
           "m4/mil-conv1x1-c32-n32-s64.td"]


def programs():
    """The arguments that name each, with its generation, and its weights if they are known."""
    generations = {KNOWN / "m4" / row["file"]: row["generation"]
                   for row in read_table(KNOWN / "m4/PROVENANCE.tsv")}
    found = {}
    for path in sorted([*CORPUS.glob("[ht]*/*"), *KNOWN.glob("*/*"), *KNOWN.glob("drivers/*/*")]):
        if path.suffix in SUFFIXES and path.name != "ports.json":
            args = [path]
            if path.suffix == ".td":
                args += ["--gen", generations.get(path, path.parent.name)]
            args += [f"--input=weights={weights}" for kind in ("weights", "table")
                     if (weights := path.with_suffix(f".{kind}.bin")).exists()]
            found[f"{path.parent.name}/{path.name}"] = args
    return found


@needs_corpus
class Moving(JoiningCase):
    def made_up_weights(self, source):
        """Any numbers do for a dense kernel, and the reciprocal stands in for any table."""
        if "table=[43]" in source:
            data = (KNOWN / "m4/mil-recip-128.table.bin").read_bytes()[:128].ljust(128, b"\0") * 2
        else:
            data = np.random.default_rng(2).uniform(-0.06, 0.06, 1 << 19).astype("<f2").tobytes()
        return data

    def with_weights(self, args, source):
        buffers = self.run_json("anedump", "--summary", *args).get("stream_buffers", [])
        size = next((b["size"] for b in buffers if b["role"] == "weights"), 0)
        data = self.made_up_weights(source)[:size].ljust(size, b"\0")
        return [*args, f"--input=weights={self.write('weights.bin', data)}"] if size else args

    def move(self, name, args, targets):
        """False if the simulator does not run it."""
        report = self.run_json("anedump", "--layers", *args, status=(0, 1))
        if report["networks"][0]["lacks_weights"]:
            args = self.with_weights(args, report["source"])
            report = self.run_json("anedump", "--layers", *args, status=(0, 1))
        network = report["networks"][0]
        inputs = self.random_inputs(network, 0.1 if "log" in name or "sqrt" in name else -2)
        expected = self.results(network, *args, *inputs, status=(0, 2))
        for target in targets if expected else []:
            program = self.moved(report["source"], target)
            self.assert_same(self.results(network, program, *inputs), expected)
        return bool(expected)

    def move_all(self, targets_of):
        refused = []
        for i, (name, args) in enumerate(programs().items()):
            with self.subTest(name):
                if not self.move(name, args, targets_of(i)):
                    refused.append(name)
        self.assertEqual(refused, REFUSED)

    def test_each_to_one_target(self):
        self.move_all(lambda i: [TARGETS[i % len(TARGETS)]])

    @stress
    def test_each_to_all_targets(self):
        self.move_all(lambda _: TARGETS)

    def test_mobilenet_with_random_weights(self):
        args = programs()["m4/aurora-mobilenet-h17.td"]
        rng, patch = np.random.default_rng(1), ""
        for layer in self.run_json("anedump", "--layers", *args)["networks"][0]["layers"]:
            shape = json.loads(re.search(r"kernel=(\S+)", layer["text"])[1])
            task, = layer["tasks"]
            spread = (2 / np.prod(shape[1:])) ** 0.5
            np.save(self.dir / f"k{task}.npy", rng.normal(0, spread, shape))
            np.save(self.dir / f"b{task}.npy", rng.normal(0, 0.1, shape[0]))
            patch += f'task {task} {{ .weights kernel="k{task}.npy" bias="b{task}.npy" }}\n'
        self.run_tool("aneasm", "--base", *args, self.write("patch", patch), "-o", "whole.hwx")
        self.assertEqual(len(outlines(self.assert_moves("whole.hwx", "h16"))), 28)


@needs_corpus
class Reading(JoiningCase):
    def test_the_published_operations(self):
        every = programs()
        for name, expected in {
            "h13/altea-matmul.hwx": ["matmul A B"],
            "h11/altea-matmul.hwx": ["matmul A B"],
            "h13/tinygrad-concat.hwx": ["concat input_0 input_1 axis=c"],
            "h13/eiln-activation-softmin.td": ["mul slot5 -1.0", "softmax mul1 axis=w"],
            "h13/eiln-unary-log.td": ["log slot5"],
            "h13/eiln-binary-sub.td": ["sub slot5 slot6"],
            "h13/eiln-m1n1-matmul3d-base.td": ["reshape slot5 shape=[1,5,5,7]",
                                               "matmul reshape1 slot6"],
            "h13/encoder-conv-pad-c8-n8-k1x1-s1-g8-bias0-p0010-f4.td": [
                "conv slot4 pad=[0,1,0,0] groups=8 kernel=[8,1,1,1]"],
            "h13/env-bcast-mul-2x64x8x8-runtime-1x64x1x1.td": ["mul slot4 slot6"],
            "h13/layer-upsample-nearest-neighbor-c3-8x8-16x16.td": ["upsample slot4 factor=2"],
            "h13/reshape-1x375x1024-to-1x375x64x16.td": ["reshape slot4 shape=[1,375,64,16]"],
            "h13/tile-r-1x64x1-reps-1164.td": ["broadcast slot4 shape=[1,1,64,64]"],
            "h13/transpose-ch-8x375x128.td": ["transpose slot4 order=nhcw"],
            "h14/binary-mul-c64-constant-blob.td": ["mul slot4 [1,64,1,1]"],
            "h14/chain-add-relu-c512.td": ["add slot4 slot6 act=relu"],
            "h14/layer-norm-ax1-1x32x4x4.td": ["layer_norm slot4 axis=c epsilon=1e-5"],
            "h14/layer-norm-ax1-2-3-1x32x4x4.td": ["layer_norm slot4 axis=chw epsilon=1e-5"],
            "h14/layer-upsample-bilinear-c3-8x8-16x16-half.td": [
                "upsample slot4 factor=2 mode=bilinear"],
            "h14/softmax-a1-1x4096x1x1.td": ["softmax slot4 axis=c"],
            "h15/unary-sigmoid-c64.td": ["sigmoid slot6 table="],
            "h16/boundary-quantize-fp16-to-int8.td": ["mul slot6 8.0", "cast mul1 to=int8"],
            "h18/matmul-m2-k256-n256-ty1.td": ["matmul slot7 [1,1,256,256]"],
            "m4/mil-reduce-max-c32-8x8-axisc.td": ["reduce_max slot6 axis=c"],
            "m4/rebuilt-h16-avgpool7x7-cores.td": ["avg_pool slot6 size=7 pad=3"],
        }.items():
            with self.subTest(name):
                self.assertEqual(outlines(self.layers(*every[name])), expected)

    def test_a_mean_between_transposes(self):
        text = self.layers(*programs()["m4/mil-reduce-mean-c32-64x16-axish.td"])
        self.assertEqual(outlines(text)[0], "mean slot6 axis=h")
        self.assertNotIn("transpose", text)

    def test_mobilenet_without_its_weights(self):
        result = self.run_tool("anedump", "--layers", *programs()["m4/aurora-mobilenet-h17.td"])
        self.assertEqual(operations(result.out), ["conv", "relu"] * 27 + ["conv"])
        self.assertEqual(outlines(result.out)[3], "conv conv3 stride=2 pad=[0,0,1,1] groups=64 "
                         "act=relu kernel=[64,1,3,3] bias=[64]")
        self.assertIn("-i weights=FILE", result.err)

    def test_the_constants_are_the_published_ones(self):
        name = "h14/conv-known-k3-c64-n64-s16-st2-g4-bias1-same"
        self.layers(*programs()[f"{name}.td"], "--weights", "w")
        for part in "kernel", "bias":
            np.testing.assert_array_equal(np.load(self.dir / f"w/layer0-{part}.npy"),
                                          np.load(KNOWN / f"{name}.{part}.npy"))
