"""No argument and no order of calls may crash or hang the interpreter. Each test has its own."""

import ctypes
import re
import subprocess
import textwrap

from package import PYTHON, anekit

from support import BIN, ROOT, TARGET_CC, Case, output_of

PRELUDE = f"""
import copy, gc, os, pickle, signal, sys, threading, time, traceback, warnings
import numpy as np
import anekit
warnings.simplefilter("ignore")
p = anekit.load({str(BIN.parent / "dumps/add.hwx")!r})
INPUTS = {{"a": 2, "b": 3}}

def total(program, *args, **options):
    return program.run(INPUTS, *args, **options)["sum"].max()

def refused(function, *args):
    try:
        function(*args)
    except anekit.Error as error:
        return str(error)
"""


class Safety(Case):
    def output(self, code):
        result = subprocess.run([PYTHON, "-c", PRELUDE + textwrap.dedent(code)], cwd=self.dir,
                                capture_output=True, text=True, timeout=60)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        return result.stdout

    def test_odd_arguments_are_errors(self):
        self.assertEqual(self.output(r"""
            odd = [None, -1, 1 << 70, 1.5, float("nan"), "", "x\0y", "\ud800", "\udcff", b"\xff",
                   [], [[1], [1, 2]], {1: None}, object(), np.ones(3), np.array(["x"]), p, ...]
            t, db = p.tasks[0], p.database
            calls = [(anekit.load, bytes(p), "h13"), (anekit.assemble, ".target h13", "h13"),
                     (anekit.diff, p, p), (anekit.diff_text, p, p, "json"), (anekit.Database, ()),
                     (anekit.lookup, "PE.Cfg", 1, "h13"), (anekit.registers, "h13", "PE.*"),
                     (anekit.Device, "sim"), (anekit.Program, None, "", db), (anekit.Task, p, 0),
                     (db.read_file, "x"), (db.write_file, "made", b""), (p.ports, 0),
                     (p.cost, "m1"), (p.check, None),
                     (p.text, "asm"), (p.set, "PE.Bias", 0), (p.patch, "", "x"), (p.layers, 0),
                     (p.run, INPUTS, None), (p.to_bytes, "td"), (p.save, "saved", "td"),
                     (p.tasks.__getitem__, 0), (t.__getitem__, "Cin"), (t.fields, "*"),
                     (t.__setitem__, "PE.Bias", 0), (t.weights.__getitem__, "kernel"),
                     (t.weights.__setitem__, "kernel", [1]), (p.layers().__getitem__, 0),
                     (lambda x: setattr(p, "raw_weights", x), b""),
                     (lambda v: p.run({"a": v, "b": v}), 0),
                     (lambda n, x: anekit.Table(n)(x), np.zeros(43, "f2"), 0)]
            calls += [(lambda x, f=f, key=key: f(**{key: x}), None) for f, keys in [
                (lambda **k: p.run(INPUTS, **k), "outputs procedure repeat force raw"),
                (lambda **k: anekit.load(bytes(p), **k), "first_size database"),
                (lambda **k: anekit.assemble(".target h13", **k), "arrays name database"),
                (lambda **k: anekit.diff(p, p, **k), "only ignore"),
                (p.copy, "procedure database")] for key in keys.split()]
            for n, (function, *good) in enumerate(calls):
                for i in range(len(good)):
                    for value in odd:
                        try:
                            refused(function, *good[:i], value, *good[i + 1:])
                        except Exception as error:
                            print(n, i, ascii(value), repr(error))
            """), "")

    def test_the_library_takes_null_for_any_pointer(self):
        self.assertEqual(self.output("""
            from anekit._library import PROTOTYPES, function
            programs = "set_tensor layers check_for run_with write_for write_sections".split()
            kits = "assemble_with copy_to read_stream read_data write_data".split()
            for name in programs + kits:
                rest = [None if letter in "sp" else 1 for letter in PROTOTYPES[name][2:]]
                for first in None, (p if name in programs else p.database)._handle.pointer:
                    if function(name)(first, *rest) not in (None, -1):
                        print(name, first is None)
            """), "layers False\ncheck_for False\n")

    def test_damaged_files(self):
        self.assertEqual(self.output("""
            content, rng, loaded = p.to_bytes("ane"), np.random.default_rng(1), 0
            used = np.flatnonzero(np.frombuffer(content, np.uint8))
            for _ in range(100):
                damaged = np.frombuffer(content, np.uint8).copy()
                damaged[rng.choice(used, 2)] = rng.integers(256, size=2)
                def use():
                    q = anekit.load(damaged)
                    repr(q), repr(q.tasks), q.check(), q.layers(), dict(q.tasks[0].weights)
                    q.run({port.name: 1 for port in q.inputs})
                loaded += refused(use) is None
            print(0 < loaded < 100)
            """), "True\n")

    def test_use_after_close_and_any_order_of_release(self):
        self.assertEqual(self.output("""
            database = anekit.Database()
            q, device = p.copy(database=database), anekit.Device("sim", database=database)
            task, ports = q.tasks[0], q.inputs
            del database, q.database, device.database, q
            gc.collect()
            print(task["PE.Cfg.OpMode"])
            device.close(), device.close(), task.program.close(), task.program.close()
            for use in (lambda: task["Cin"], lambda: "Cin" in task, lambda: bytes(task.program),
                        lambda: anekit.diff(p, task.program), lambda: len(task.program.tasks)):
                assert refused(use) == "the program is closed"
            print(ports[0].name, task, device, refused(device.recover))
            print(refused(pickle.dumps, device), refused(copy.copy, p._handle), sep="\\n")
            p.cycle, left_open = p, anekit.Device("sim")
            """).splitlines(), [
            "add", "a <Task 0: the program is closed> <Device 'sim', closed> the device is closed",
            "a device cannot be copied or pickled; pass its name instead",
            "an open program cannot be copied or pickled"])

    def test_what_is_dropped_is_freed(self):
        self.assertEqual(self.output("""
            class Late:
                def __del__(self):
                    print(refused(bytes, self.program))
            owned = len(anekit._calls._releases)
            late = Late()
            late.program, late.cycle = p.copy(database=anekit.Database()), late
            del late
            gc.collect(), p.check()
            print(len(anekit._calls._releases) <= owned)
            """), "the program is closed\nTrue\n")

    def test_threads_share_programs_and_devices(self):
        self.assertEqual(self.output("""
            sys.setswitchinterval(1e-5)
            q, device, seen = p.copy(), anekit.Device("sim"), set()
            def work(mode, first, second):
                for i in range(30):
                    first.tasks[0]["PE.Cfg.OpMode"] = mode
                    anekit.diff(first, second), second.tasks[0].fields("PE.*"), first.copy()
                    seen.add(float(total(second, device if i % 10 == 0 else None)))
            threads = [threading.Thread(target=work, args=args)
                       for args in [("max", p, q), ("mul", q, p), ("min", p, p), ("add", q, q)]]
            [t.start() for t in threads], [t.join() for t in threads]
            print(seen and seen <= {2, 3, 5, 6})

            def until_closed():
                while not refused(total, p):
                    started.set()
            started, thread = threading.Event(), threading.Thread(target=until_closed)
            thread.start(), started.wait(), p.close(), thread.join()
            """), "True\n")

    def test_a_long_run_lets_other_threads_go_on_and_ends_on_ctrl_c(self):
        """The thread that presses the key sees the run only if that has let go of the GIL."""
        self.assertEqual(self.output("""
            def press():
                frames, run = sys._current_frames, anekit._library.function("run_with")
                while frames()[threading.main_thread().ident].f_locals.get("entry") is not run:
                    time.sleep(0.01)
                os.kill(os.getpid(), signal.SIGINT)
            for device in None, anekit.Device("sim"):
                threading.Thread(target=press, daemon=True).start()
                try:
                    total(p, device, repeat=10 ** 6)
                except KeyboardInterrupt as error:
                    print(traceback.extract_tb(error.__traceback__)[-1].name, total(p, device))
            """), "raise_if_stopped 5.0\n" * 2)

    def test_signals_at_any_moment(self):
        self.assertEqual(self.output("""
            def handle(*_):
                refused(task.fields, "PE.*") if count % 2 else refused(p.set, "PE.Bias", 0)
                raise KeyboardInterrupt
            task = p.tasks[0]
            signal.signal(signal.SIGALRM, handle)
            for count in range(200):
                try:
                    signal.setitimer(signal.ITIMER_REAL, 1e-5 * (count + 1))
                    while True:
                        p.tasks[0].fields("PE.*"), p.set("PE.Bias", 0), total(p.copy())
                except KeyboardInterrupt:
                    pass
            print(total(p))
            """), "5.0\n")

    def test_fork_and_exit_beside_busy_threads(self):
        self.assertEqual(self.output("""
            def work():
                while True:
                    p.set("PE.Bias", 0), total(p), p.copy()
            device = anekit.Device("sim")
            for _ in range(2):
                threading.Thread(target=work, daemon=True).start()
            for _ in range(10):
                if not os.fork():
                    os._exit(total(p) != 5 or total(p.copy(), "sim") != 5
                             or "closed" not in refused(total, p, device))
                assert os.wait()[1] == 0
            print(total(p, device))
            """), "5.0\n")

    def test_only_the_onnx_functions_need_onnx(self):
        self.assertRegex(self.output("""
            assert "onnx" not in sys.modules
            sys.modules["onnx"] = None
            print(refused(anekit.to_onnx, p), refused(anekit.from_onnx, b""), sep="\\n")
            """), r"^(.*anekit\[onnx\].*\n){2}$")


class Declarations(Case):
    """ctypes cannot read the header, so the C compiler says whether the two agree."""

    def test_structures_and_constants(self):
        library = anekit._library
        facts = [f"ANEKIT_{name} == {getattr(library, name)}u" for name in
                 "WHOLE_PROGRAM MAX_RANK TABLE_SIZE FORCE STOPPED IN OUT RAW_IN RAW_OUT".split()]
        facts += [f"ANEKIT_{ {'asm': 'source', None: 'same'}.get(name, name).upper()} == {value}"
                  for name, value in (library.FORMS | library.CONTAINERS).items()]
        for name, kind in vars(library).items():
            if isinstance(kind, type) and ctypes.Structure in kind.__bases__:
                tag = "struct anekit" + re.sub("([A-Z])", r"_\1", name).lower()
                facts.append(f"sizeof({tag}) >= {ctypes.sizeof(kind)}")
                facts += [f"offsetof({tag}, {member}) == {getattr(kind, member).offset} && "
                          f"sizeof((({tag} *)0)->{member}) == {ctypes.sizeof(of)}"
                          for member, of in kind._fields_]
        output_of(TARGET_CC, "-fsyntax-only", "-include", ROOT / "lib/api/anekit.h", "-xc", "-",
                  input="".join(f'_Static_assert({fact}, "");\n' for fact in facts))

    def test_prototypes(self):
        def letter(declaration):
            if "*" in declaration:
                return "s" if re.fullmatch(r" ?const char \*\w*", declaration) else "p"
            return {"void": "v", "size_t": "z", "double": "d"}.get(declaration.split()[0], "i")

        header = (ROOT / "lib/api/anekit.h").read_text()
        declared = {name: "".join(letter(" ".join(part.split())) for part in
                                  [result, *arguments.split(",")] if part != "void")
                    for result, name, arguments in
                    re.findall(r"^(\w[\w *]*?)anekit_(\w+)\(([^)]*)\);", header, re.M)}
        self.assertLessEqual(anekit._library.PROTOTYPES.items(), declared.items())
