"""Networks as layer text, together with what NumPy makes of them.

    net = Network(seed)
    x = net.input([1, 3, 8, 8])
    net.output(net.conv(x, 4, 3, pad=1, act="relu"))

random_network(seed) gives one with any of the operations, and NetworkCase runs them. Each tensor is
worked out exactly, and several more times with errors as large as the engine's in every layer. How
far those stray is the tolerance.
"""

import math
import unittest

from support import Case

try:
    import numpy as np
except ImportError:
    raise unittest.SkipTest("NumPy is not installed")

TARGETS = ["h13", "h14", "h16", "h17"]
AXES = "nchw"
TYPES = {"fp16": np.float16, "fp32": np.float32, "int8": np.int8, "uint8": np.uint8}
HALF_STEP = 2 ** -11
TRIALS = 3

erf = np.vectorize(math.erf, otypes=[float])


def sigmoid(x):
    return (1 + np.tanh(x / 2)) / 2


def softplus(x):
    return np.logaddexp(0, x)


# With the absolute and the relative error that a table may have.
FUNCTIONS = {
    "identity": (lambda x: x, 0, 0),
    "relu": (lambda x: np.maximum(x, 0), 0, 0),
    "relu6": (lambda x: np.clip(x, 0, 6), 0, 0),
    "leaky_relu(0.1)": (lambda x: np.where(x < 0, x / 10, x), 0, 5e-4),
    "clamp(-0.5, 0.75)": (lambda x: np.clip(x, -0.5, 0.75), 0, 0),
    "abs": (np.abs, 0, 0),
    "elu(1)": (lambda x: np.where(x < 0, np.expm1(np.minimum(x, 0)), x), 6e-3, 0),
    "selu": (lambda x: 1.050701 * np.where(x < 0, 1.673263 * np.expm1(np.minimum(x, 0)), x),
             1e-2, 1e-3),
    "sigmoid": (sigmoid, 3.4e-3, 0),
    "centred_sigmoid": (lambda x: sigmoid(x) - 0.5, 1e-3, 0),
    "hard_sigmoid": (lambda x: np.clip(x / 6 + 0.5, 0, 1), 5e-4, 0),
    "tanh": (np.tanh, 1.7e-3, 0),
    "erf": (erf, 1e-3, 0),
    "gelu": (lambda x: x * (1 + erf(x / math.sqrt(2))) / 2, 6.2e-3, 0),
    "silu": (lambda x: x * sigmoid(x), 1.5e-2, 0),
    "mish": (lambda x: x * np.tanh(softplus(x)), 1.5e-2, 0),
    "hard_swish": (lambda x: x * np.clip(x / 6 + 0.5, 0, 1), 3e-3, 0),
    "softplus": (softplus, 7e-3, 0),
    "softsign": (lambda x: x / (1 + np.abs(x)), 2.2e-2, 0),
    "atan": (np.arctan, 2.5e-2, 0),
    "sin": (lambda x: np.sin(np.clip(x, -6.4, 6.4)), 4.5e-3, 0),
    "cos": (lambda x: np.cos(np.clip(x, -6.4, 6.4)), 4.5e-3, 0),
    "exp": (np.exp, 1e-7, 3e-3),
    "exp2": (np.exp2, 1e-7, 1e-3),
    "log": (np.log, 1e-3, 1e-3),
    "log2": (np.log2, 1e-3, 0),
    "sqrt": (np.sqrt, 0, 1e-3),
    "rsqrt": (lambda x: 1 / np.sqrt(x), 0, 1.5e-3),
    "reciprocal": (lambda x: 1 / x, 1e-7, 1e-3),
    "sign": (np.sign, 0, 0),
    "step": (lambda x: (x > 0) * 1.0, 0, 0),
    "floor": (np.floor, 0, 0),
    "ceil": (np.ceil, 0, 0),
    "trunc": (np.trunc, 0, 0),
    "fraction": (lambda x: x - np.trunc(x), 0, 0),
}
CONTINUOUS = sorted(FUNCTIONS.keys() - {"sign", "step", "floor", "ceil", "trunc", "fraction"})
BINARY = {"add": np.add, "sub": np.subtract, "mul": np.multiply, "max": np.maximum,
          "min": np.minimum, "div": lambda a, b: a / np.where(np.abs(b) > 2 ** -16, b, 0)}
REDUCTIONS = {"sum": np.sum, "mean": np.mean, "reduce_max": np.max, "reduce_min": np.min}


def pair(value):
    return [value] * 2 if np.isscalar(value) else list(value)


def sides(pad):
    """Top, left, bottom and right."""
    pad = pair(pad)
    return pad * 2 if len(pad) == 2 else pad


def padded(x, pad, **how):
    top, left, bottom, right = sides(pad)
    return np.pad(x, [(0, 0), (0, 0), (top, bottom), (left, right)], **how)


def windows(x, size, stride, dilation=(1, 1)):
    """[n, c, rows, columns, taps down, taps across]"""
    reach = [(k - 1) * d + 1 for k, d in zip(size, dilation)]
    view = np.lib.stride_tricks.sliding_window_view(x, reach, axis=(2, 3))
    return view[:, :, ::stride[0], ::stride[1], ::dilation[0], ::dilation[1]]


def convolve(x, kernel, stride, dilation, groups):
    taps = windows(x, kernel.shape[2:], stride, dilation)
    n, _, height, width = taps.shape[:4]
    columns = taps.transpose(0, 1, 4, 5, 2, 3).reshape(n, groups, -1, height * width)
    return (kernel.reshape(groups, len(kernel) // groups, -1) @ columns).reshape(
        n, -1, height, width)


def deconvolve(x, kernel, stride, dilation, groups, pad, extra):
    """Each input pixel adds the whole kernel to the result."""
    n, _, height, width = x.shape
    spans = [(i - 1) * s + 1 for i, s in zip((height, width), stride)]
    whole = np.zeros([n, len(kernel)] + [span + (k - 1) * d + e for span, k, d, e in zip(
        spans, kernel.shape[2:], dilation, extra)])
    for i, j in np.ndindex(kernel.shape[2:]):
        whole[:, :, i * dilation[0]:, j * dilation[1]:][
            :, :, :spans[0]:stride[0], :spans[1]:stride[1]] += convolve(
                x, kernel[:, :, i:i + 1, j:j + 1], (1, 1), (1, 1), groups)
    top, left, bottom, right = sides(pad)
    return whole[:, :, top:max(whole.shape[2] - bottom, 0), left:max(whole.shape[3] - right, 0)]


def interpolate(x, axis, factor):
    n = x.shape[axis]
    places = (np.arange(n * factor) + 0.5) / factor - 0.5
    return np.apply_along_axis(lambda line: np.interp(places, np.arange(n), line), axis, x)


def spelled(value):
    if isinstance(value, (list, tuple)):
        return f"[{','.join(map(str, value))}]"
    return str(value)


class Tensor:
    """`values` has the exact ones first."""

    def __init__(self, text, values, kind="fp16"):
        self.text, self.values, self.kind = text, values, kind
        self.exact, self.shape = values[0], list(values[0].shape)

    def __str__(self):
        return self.text

    def tolerance(self):
        stray = max(np.abs(v - self.exact).max() for v in self.values)
        if stray and self.kind in ("int8", "uint8"):
            return stray + 1
        # One element may by chance have strayed little in every trial.
        return (4 if self.exact.size > 16 else 10) * stray


class Network:
    def __init__(self, seed=0):
        self.rng = np.random.default_rng(seed)
        self.lines, self.files, self.inputs, self.outputs = [], {}, [], []

    def text(self, target):
        return "\n".join([f".target {target}", *self.lines,
                          *(f".output {t}" for t in self.outputs), ""])

    def file(self, values):
        name = f"a{len(self.files)}.npy"
        self.files[name] = values
        return f'"{name}"'

    def random(self, shape, spread=1.0):
        return (self.rng.standard_normal(shape, np.float32) * spread).astype(np.float16)

    def input(self, shape, kind="fp16", values=None, options=""):
        if values is None:
            values = self.random(shape)
            if kind in ("int8", "uint8"):
                values = self.rng.integers(-4 if kind == "int8" else 0, 5, shape)
        values = np.asarray(values).astype(TYPES[kind]).reshape(shape)
        t = Tensor(f"x{len(self.inputs)}", [values.astype(float) for _ in range(TRIALS + 1)], kind)
        self.files[f"{t}.npy"] = values
        self.lines.append(f".input {t} {kind} {spelled(shape)} {options}".rstrip())
        self.inputs.append(t)
        return t

    def constant(self, values):
        """A number, or an array of four axes."""
        text = repr(values) if np.isscalar(values) else self.file(values)
        return Tensor(text, [np.array(values, float, ndmin=4)] * (TRIALS + 1))

    def output(self, *tensors):
        self.outputs += tensors

    def blurred(self, x, absolute, relative):
        size = absolute + relative * np.abs(x)
        return x + size * self.rng.choice([-1, 1], x.shape) if absolute or relative else x

    def layer(self, operation, operands, compute, error=(0, HALF_STEP), act=None, kind="fp16",
              **options):
        """`error` is the absolute and the relative one of the engine's `compute`."""
        values = []
        with np.errstate(all="ignore"):
            for trial in range(TRIALS + 1):
                y = compute(*(t.values[trial] for t in operands))
                y = self.blurred(y, *error) if trial else y
                if act:
                    function, absolute, relative = FUNCTIONS[act]
                    y = function(y)
                    y = self.blurred(y, absolute, relative + HALF_STEP) if trial else y
                values.append(y)
        t = Tensor(f"t{len(self.lines)}", values, kind)
        options = [f"{key}={spelled(value)}" for key, value in {**options, "act": act}.items()
                   if value is not None]
        self.lines.append(" ".join([f"layer {t} = {operation}", *map(str, operands), *options]))
        return t

    def move(self, operation, operands, compute, **options):
        return self.layer(operation, operands, compute, (0, 0), **options)

    def function(self, name, x):
        function, absolute, relative = FUNCTIONS[name]
        return self.layer(name, [x], function, (absolute + 1e-7, relative + HALF_STEP))

    def binary(self, name, a, b, **options):
        return self.layer(name, [a, b], BINARY[name], (1e-7, 4 * HALF_STEP), **options)

    def cast(self, x, to):
        """A tie may go either way."""
        if to in ("fp16", "fp32"):
            return self.move("cast", [x], lambda v: v, to=to, kind=to)
        limits = np.iinfo(TYPES[to])
        return self.move("cast", [x], lambda v: np.clip(
            np.round(self.blurred(v, 0.01 * (v is not x.exact), 0)), limits.min, limits.max),
            to=to, kind=to)

    def kernel(self, shape, storage, bias):
        """The weights and biases that result, and the options. `storage` has words for its form."""
        spread, per_output = math.prod(shape[1:]) ** -0.5, (shape[0], 1, 1, 1)
        stored, zero, scale, options = self.random(shape, spread), 0, 1, {}
        for kind in {"int8", "uint8"} & set(storage):
            zero = 0 if kind == "int8" else 120
            stored = (self.rng.integers(-100, 100, shape) + zero).astype(kind)
            options["scale"] = scale = float(np.float16(spread / 60))
            options["zero_point"] = zero or None
            if "zero_points" in storage:
                zero = (zero + self.rng.integers(-9, 9, per_output)).astype(kind)
                options["zero_point"] = self.file(zero.ravel())
        if "scales" in storage:
            scale = (scale * self.rng.uniform(0.5, 1.5, per_output)).astype(np.float16)
            options["scale"] = self.file(scale.ravel())
        if "sparse" in storage:
            options["sparse"] = 1
            stored.reshape(shape[0], -1)[:, 1::3] = 0
        if "palette" in storage:
            options["palette"] = bits = int(self.rng.choice([1, 2, 3, 4, 6, 8]))
            stored = self.rng.choice(self.rng.choice(stored[stored != 0], 2 ** bits), shape)
        biases = np.zeros(per_output)
        if bias:
            biases = np.clip(self.random(per_output) / 4 / np.float64(scale), -6e4, 6e4).astype(
                np.float16)
            options["bias"] = self.file(biases.ravel())
        scale = np.asarray(scale, float)
        return ((stored.astype(float) - zero) * scale, (biases * scale).reshape(1, -1, 1, 1),
                {"kernel": self.file(stored), **options})

    @staticmethod
    def sum_error(x, terms):
        """Weights and partial sums may be rounded, and so is each product, to 2^-16."""
        return HALF_STEP * np.sqrt((x.exact ** 2).mean()) * 2 + terms ** 0.5 * 2 ** -16, HALF_STEP

    def conv(self, x, outputs, size=1, stride=1, pad=0, dilation=1, groups=1, bias=True,
             pad_mode=None, storage=(), **options):
        kernel, biases, given = self.kernel([outputs, x.shape[1] // groups, *pair(size)], storage,
                                            bias)
        return self.layer("conv", [x], lambda v: biases + convolve(
            padded(v, pad, mode="edge" if pad_mode == "edge" else "constant"), kernel,
            pair(stride), pair(dilation), groups), self.sum_error(x, kernel[0].size), **given,
            stride=stride, pad=pad, dilation=dilation, groups=groups, pad_mode=pad_mode, **options)

    def deconv(self, x, outputs, size=2, stride=2, pad=0, dilation=1, groups=1, bias=True,
               output_pad=0, storage=(), **options):
        kernel, biases, given = self.kernel([outputs, x.shape[1] // groups, *pair(size)], storage,
                                            bias)
        return self.layer("deconv", [x], lambda v: biases + deconvolve(
            v, kernel, pair(stride), pair(dilation), groups, pad, pair(output_pad)),
            self.sum_error(x, kernel[0].size), **given, stride=stride, pad=pad, dilation=dilation,
            groups=groups, output_pad=output_pad, **options)

    def matmul(self, a, b, **options):
        terms = a.shape[3]
        size = np.sqrt(terms * (a.exact ** 2).mean() * (b.exact ** 2).mean())
        return self.layer("matmul", [a, b], np.matmul,
                          (HALF_STEP * size + terms ** 0.5 * 2 ** -16, HALF_STEP), **options)

    def linear(self, x, outputs, **options):
        weights = self.random([1, 1, x.shape[3], outputs], x.shape[3] ** -0.5)
        return self.matmul(x, self.constant(weights), **options)

    def pool(self, name, x, size, stride=1, pad=0, count_pad=None, **options):
        def compute(v):
            outside = -np.inf if name == "max_pool" else np.nan if count_pad == 0 else 0
            taps = windows(padded(v, pad, constant_values=outside), pair(size), pair(stride))
            return (np.max if name == "max_pool" else np.nanmean)(taps, axis=(4, 5))
        error = 1e-4 if name == "max_pool" else 1e-3, 3 * HALF_STEP
        return self.layer(name, [x], compute, error, size=size, stride=stride, pad=pad,
                          count_pad=count_pad, **options)

    def reduce(self, name, x, axis, **options):
        """The errors of a table partly share their sign, and so do not cancel in a sum."""
        axes = tuple(map(AXES.index, axis))
        shared = REDUCTIONS[name](np.abs(x.values[1] - x.exact), axes).mean() / 8
        return self.layer(name, [x], lambda v: REDUCTIONS[name](v, axes, keepdims=True),
                          (1e-7 + shared, 2 * HALF_STEP), axis=axis, **options)

    def softmax(self, x, axis, **options):
        def compute(v):
            powers = np.exp(v - v.max(axes, keepdims=True))
            return powers / powers.sum(axes, keepdims=True)
        axes = tuple(map(AXES.index, axis))
        return self.layer("softmax", [x], compute, (1e-6, 3e-3), axis=axis, **options)

    def layer_norm(self, x, axis, **options):
        def compute(v):
            mean = v.mean(axes, keepdims=True)
            centred = v - self.blurred(mean, 0, HALF_STEP * (v is not x.exact))
            return centred / np.sqrt((centred ** 2).mean(axes, keepdims=True) + 1e-5)
        axes = tuple(map(AXES.index, axis))
        return self.layer("layer_norm", [x], compute, (1e-3, 3 * HALF_STEP), axis=axis, **options)

    def concat(self, parts, axis, **options):
        return self.move("concat", parts, lambda *v: np.concatenate(v, AXES.index(axis)),
                         axis=axis, **options)

    def slice(self, x, act=None, **ranges):
        """Each range is (start, stop, step)."""
        index = tuple(slice(*ranges.get(axis, [None])) for axis in AXES)
        return self.move("slice", [x], lambda v: v[index], act=act,
                         **{axis: ":".join(map(str, r)) for axis, r in ranges.items()})

    def reshape(self, x, shape, **options):
        return self.move("reshape", [x], lambda v: v.reshape(shape), shape=shape, **options)

    def transpose(self, x, order, **options):
        return self.move("transpose", [x], lambda v: v.transpose(list(map(AXES.index, order))),
                         order=order, **options)

    def broadcast(self, x, shape, **options):
        return self.move("broadcast", [x], lambda v: np.broadcast_to(v, shape), shape=shape,
                         **options)

    def pad(self, x, pad, pad_mode="zero", **options):
        return self.layer("pad", [x], lambda v: padded(
            v, pad, mode="edge" if pad_mode == "edge" else "constant"), (1e-4, 0), pad=pad,
            pad_mode=pad_mode, **options)

    def upsample(self, x, factor=2, mode="nearest", **options):
        down, across = pair(factor)
        if mode == "nearest":
            return self.move("upsample", [x], lambda v: v.repeat(down, 2).repeat(across, 3),
                             factor=factor, **options)
        return self.layer("upsample", [x],
                          lambda v: interpolate(interpolate(v, 2, down), 3, across),
                          self.sum_error(x, 4), factor=factor, mode=mode, **options)


class RandomNetwork(Network):
    """Each random_ method adds a layer that reads `x`, and may raise ValueError if none fits."""

    def __init__(self, seed, extents):
        super().__init__(seed)
        self.extents, self.tensors = extents, []

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def below(self, n):
        return int(self.rng.integers(n))

    def extent(self):
        return self.pick(*self.extents)

    def both(self, *choices):
        """Mostly one for the height and the width."""
        return self.pick(*choices) if self.below(4) else [self.pick(*choices) for _ in "hw"]

    def padding(self, reach):
        return self.pick(0, [k // 2 for k in reach], [k // 2 for k in reach],
                         [self.below(k) for k in reach * 2])

    def some_axes(self):
        return self.pick("c", "w", "hw", "".join(a for a in AXES if self.below(2)) or "h")

    def act(self):
        return self.pick(None, None, None, "relu", self.pick(*CONTINUOUS))

    def operand(self, shape):
        """An earlier tensor of that shape, a constant, or a new input."""
        earlier = [t for t in self.tensors if t.shape == shape]
        if earlier and self.below(4):
            return self.pick(*earlier)
        return self.input(shape) if self.below(2) else self.constant(self.random(shape))

    def kernel_options(self, x):
        channels = x.shape[1]
        groups = self.pick(1, 1, channels, self.pick(*(
            g for g in range(1, channels + 1) if channels % g == 0)))
        storage = [self.pick("int8", "uint8", "fp16")] + [
            word for word in ("zero_points", "scales", "sparse", "palette") if not self.below(3)]
        return dict(outputs=groups * (self.extent() if groups == 1 else self.pick(1, 1, 2, 3)),
                    groups=groups, bias=self.below(3), storage=[] if self.below(3) else storage,
                    act=self.act())

    def random_conv(self, x):
        size = self.both(1, 1, 1, 2, 3, 3, 3, 4, 5, 7, 11, 16)
        dilation = self.both(1, 1, 1, 1, 2, 5)
        reach = [(k - 1) * d + 1 + (not self.below(9)) for k, d in zip(pair(size), pair(dilation))]
        return self.conv(x, size=size, stride=self.both(1, 1, 1, 1, 2, 2, 3, 4, 16),
                         pad=self.padding(reach), dilation=dilation,
                         pad_mode=self.pick(None, None, None, "edge"), **self.kernel_options(x))

    def random_deconv(self, x):
        size, stride = self.both(1, 2, 3, 4, 5), self.both(1, 2, 2, 2, 3, 4)
        return self.deconv(x, size=size, stride=stride, pad=self.padding(pair(size)),
                           dilation=self.both(1, 1, 1, 2),
                           output_pad=[self.below(s) for s in pair(stride)],
                           **self.kernel_options(x))

    def random_matmul(self, x):
        batch = [self.pick(1, n, n if n > 1 else 2) for n in x.shape[:2]]
        if self.below(2):
            return self.matmul(x, self.operand([*batch, x.shape[3], self.extent()]), act=self.act())
        return self.matmul(self.operand([*batch, self.extent(), x.shape[2]]), x, act=self.act())

    def random_pool(self, x):
        size = self.pick(self.both(1, 2, 2, 3, 3, 5, 7, 13), self.both(2, 3), x.shape[2:])
        name = self.pick("max_pool", "avg_pool")
        return self.pool(name, x, size, self.both(1, 1, 2, 2, 3, 4), self.padding(pair(size)),
                         self.pick(None, 0) if name == "avg_pool" else None, act=self.act())

    def random_binary(self, x):
        shape = self.pick(x.shape, [self.pick(1, n, n if n > 1 else 3) for n in x.shape])
        other = self.operand(shape) if self.below(4) else self.constant(self.pick(0.5, -3, 0.1, 2))
        return self.binary(self.pick(*BINARY), *self.pick((x, other), (other, x)), act=self.act())

    def random_function(self, x):
        exact = all(np.array_equal(v, x.exact) for v in x.values)
        return self.function(self.pick(*(FUNCTIONS if exact else CONTINUOUS)), x)

    def random_cast(self, x):
        if not self.below(4):
            return self.move("copy", [x], lambda v: v)
        return self.cast(self.binary("mul", x, self.constant(20)), self.pick(*TYPES))

    def random_reduction(self, x):
        return self.reduce(self.pick(*REDUCTIONS), x, self.some_axes(), act=self.act())

    def random_normalisation(self, x):
        return self.pick(self.softmax, self.layer_norm)(x, self.some_axes(), act=self.act())

    def random_concat(self, x):
        axis = self.pick(0, 1, 1, 2, 3)
        parts = [self.operand([self.pick(n, self.extent()) if i == axis else n
                               for i, n in enumerate(x.shape)]) for _ in range(self.pick(1, 1, 2))]
        parts.insert(self.below(len(parts) + 1), x)
        return self.concat(parts, AXES[axis], act=self.act())

    def random_slice(self, x):
        ranges = {}
        for axis in self.some_axes():
            n = x.shape[AXES.index(axis)]
            start = self.pick(0, self.below(n), 32 * (n > 32))
            ranges[axis] = start, n - self.below(n - start), self.pick(1, 1, 2, 3)
        return self.slice(x, self.act(), **ranges)

    def random_reshape(self, x):
        shape, left = [], x.exact.size
        for _ in range(3):
            divisors = [d for d in range(1, math.isqrt(left) + 1) if left % d == 0]
            shape.append(self.pick(1, self.pick(*divisors), left // self.pick(*divisors)))
            left //= shape[-1]
        shape = self.rng.permutation([*shape, left]).tolist()
        n, c, h, w = x.shape
        return self.reshape(x, self.pick(shape, [n, 1, c * h, w], [n, c, 1, h * w],
                                         [n, c * h * w, 1, 1]), act=self.act())

    def random_transpose(self, x):
        return self.transpose(x, "".join(self.rng.permutation(list(AXES))), act=self.act())

    def random_broadcast(self, x):
        return self.broadcast(x, [n if n > 1 else self.pick(1, 3, self.extent()) for n in x.shape],
                              act=self.act())

    def random_pad(self, x):
        return self.pad(x, [self.pick(0, 0, 1, 2, 3, 17) for _ in range(4)],
                        self.pick("zero", "edge"), act=self.act())

    def random_upsample(self, x):
        return self.upsample(x, self.both(2, 2, 2, 1, 3, 4), self.pick("nearest", "bilinear"),
                             act=self.act())

    def grow(self, operations, most_elements):
        """Adds a layer, unless it is one whose result would say little or be slow."""
        before = list(self.lines), dict(self.files), list(self.inputs)
        x = self.tensors[-1] if self.below(4) else self.pick(*self.tensors)
        try:
            t = getattr(self, f"random_{self.pick(*operations)}")(x)
            if (0 < t.exact.size <= most_elements and t.shape[0] <= 16 and t.shape[1] <= 4096 and
                    max(t.shape) <= 8192 and all(np.abs(v).max() < 300 for v in t.values) and
                    t.tolerance() <= 0.1 * np.abs(t.exact).max() > 0.01):
                self.tensors.append(t)
                return
        except ValueError:
            pass
        self.lines, self.files, self.inputs = before


OPERATIONS = ["conv", "conv", "conv", "binary", "binary", "deconv", "matmul", "pool", "function",
              "cast", "reduction", "normalisation", "concat", "slice", "reshape", "transpose",
              "broadcast", "pad", "upsample"]


def random_network(seed, nlayers=6, operations=OPERATIONS,
                   extents=(1, 2, 3, 5, 7, 8, 12, 16, 17, 24, 32, 33, 40, 64), most_elements=40000):
    """Whatever no layer reads is an output, and so are a few of the other results."""
    net = RandomNetwork(seed, extents)
    shape = [math.inf]
    while math.prod(shape) > most_elements:
        shape = [net.pick(1, 1, 1, 2, 3), net.extent(), net.extent(), net.extent()]
    net.tensors.append(net.input(shape, net.pick(*TYPES, *["fp16"] * 8)))
    while len(net.tensors) <= nlayers:
        net.grow(operations, most_elements)
    read = {word for line in net.lines for word in line.split()[4:]}
    net.output(*(t for t in net.tensors[1:] if t.text not in read or not net.below(6)))
    return net


def mobilenet_v1(size=224, classes=1000):
    net = Network(1)
    x = net.conv(net.input([1, 3, size, size]), 32, 3, 2, [0, 0, 1, 1], act="relu6")
    for outputs, stride in [(64, 1), (128, 2), (128, 1), (256, 2), (256, 1), (512, 2),
                            *[(512, 1)] * 5, (1024, 2), (1024, 1)]:
        x = net.conv(x, x.shape[1], 3, stride, [2 - stride, 2 - stride, 1, 1], groups=x.shape[1],
                     act="relu6")
        x = net.conv(x, outputs, act="relu6")
    scores = net.conv(net.reduce("mean", x, "hw"), classes)
    net.output(x, scores, net.softmax(scores, "c"))
    return net


def resnet(size=224, width=64, blocks=(3, 4, 6, 3), classes=1000):
    """As it stands, ResNet-50."""
    net = Network(2)
    x = net.conv(net.input([1, 3, size, size]), width, 7, 2, 3, act="relu")
    x = net.pool("max_pool", x, 3, 2, 1)
    for stage, count in enumerate(blocks):
        for block in range(count):
            inner, stride = width << stage, 2 if stage and not block else 1
            y = net.conv(net.conv(x, inner, act="relu"), inner, 3, stride, 1, act="relu")
            y = net.conv(y, 4 * inner)
            x = net.binary("add", y, x if block else net.conv(x, 4 * inner, 1, stride), act="relu")
    net.output(x, net.conv(net.reduce("mean", x, "hw"), classes))
    return net


def transformer(size=224, patch=16, width=768, heads=12, batch=1):
    """As it stands, the patches and the first block of ViT-B/16."""
    net = Network(3)
    patches = net.conv(net.input([batch, 3, size, size]), width, patch, patch)
    patches = net.transpose(net.reshape(patches, [batch, 1, width, -1]), "ncwh")
    x = net.concat([net.constant(net.random([batch, 1, 1, width])), patches], "h")
    tokens = x.shape[2]

    def normalised(t):
        gain, offset = (net.constant(net.random([1, 1, 1, width], 0.1) + mean) for mean in (1, 0))
        return net.binary("add", net.binary("mul", net.layer_norm(t, "w"), gain), offset)

    y = normalised(x)
    q, k, v = (net.transpose(net.reshape(net.linear(y, width), [batch, tokens, heads, -1]), order)
               for order in ("nhcw", "nhwc", "nhcw"))
    scores = net.binary("mul", net.matmul(q, k), net.constant((width / heads) ** -0.5))
    y = net.transpose(net.matmul(net.softmax(scores, "w"), v), "nhcw")
    attended = net.linear(net.reshape(y, x.shape), width)
    x = net.binary("add", x, attended)
    y = net.linear(net.linear(normalised(x), 4 * width, act="gelu"), width)
    net.output(attended, net.binary("add", x, y))
    return net


class NetworkCase(Case):
    def assemble_network(self, net, target):
        """Gives the program's name. Its inputs are beside it, as NAME.npy."""
        for name, values in net.files.items():
            np.save(self.dir / name, values)
        self.remarks = self.run_tool("aneasm", self.write("net.txt", net.text(target)), "-o",
                                     f"{target}.hwx").err
        return f"{target}.hwx"

    def assert_computes(self, program, net):
        self.run_tool("anerun", program, *(f"{t}={t}.npy" for t in net.inputs),
                      *(f"--output={t}=got-{t}.npy" for t in net.outputs))
        for t in net.outputs:
            got = np.load(self.dir / f"got-{t}.npy")
            self.assertEqual((list(got.shape), got.dtype), (t.shape, TYPES[t.kind]), t.text)
            np.testing.assert_allclose(got.astype(float), t.exact, rtol=0, atol=t.tolerance(),
                                       err_msg=f"{t} of {program}\n" + "\n".join(net.lines[:40]))

    def assert_no_finding(self, program):
        report = self.run_tool("anedump", "--check", program, status=(0, 1)).out
        self.assertIn("\n0 errors, 0 remarks;", report, report)

    def assert_network(self, net, targets=TARGETS):
        for target in targets:
            program = self.assemble_network(net, target)
            self.assert_no_finding(program)
            self.assert_computes(program, net)
