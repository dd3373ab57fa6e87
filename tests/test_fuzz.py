"""Each input that once made a fuzz target fail is run through it again, without libFuzzer."""

from support import BIN, ROOT, Case

FUZZ = ROOT / "fuzz"


class Replay(Case):
    def test_every_target_survives_its_regressions_and_an_empty_input(self):
        for target in sorted(path.stem for path in FUZZ.glob("targets/*.c")):
            inputs = [self.write("empty", b""), *sorted(FUZZ.glob(f"regressions/{target}/*"))]
            with self.subTest(target):
                result = self.run_tool(BIN.parent / "fuzz" / target, *inputs)
                self.assertEqual(result.out, "".join(f"ran {path}\n" for path in inputs))

    def test_no_regression_lacks_a_target(self):
        self.assertLessEqual({path.name for path in FUZZ.glob("regressions/*")},
                             {path.stem for path in FUZZ.glob("targets/*.c")})
