"""from_onnx() against onnxruntime, on random variants of the operators. make test-onnxruntime"""

from onnx_judge import error_of, evaluate, onnxruntime, run_exported
from onnx_variants import FAMILIES, draw
from package import anekit
from support import Case

assert onnxruntime, "this Python has no onnxruntime"

SEEDS, TOLERANCE = 150, 0.01


class H13(Case):
    generation = "h13"

    def test_variants_there_and_back(self):
        for family in FAMILIES:
            for seed in range(SEEDS):
                with self.subTest(family.__name__, seed=seed):
                    model, inputs = draw(family, seed)
                    program = anekit.from_onnx(model, self.generation)
                    expected = evaluate(model, inputs)
                    self.assertEqual([f for f in program.check() if f.severity == "error"], [])
                    for found in program.run(inputs), run_exported(program, inputs):
                        self.assertLess(error_of(found["y"], expected["y"]), TOLERANCE)


class H16(H13):
    generation = "h16"
