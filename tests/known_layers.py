"""Other people's programs whose operation is known, each beside the same operation as layers."""

import collections
import math
import re

from support import CORPUS, SHARED, read_table

KNOWN = SHARED / "known"
TARGETS = "h13", "h14", "h16", "h17"

Known = collections.namedtuple("Known", "path gen source")


def source(gen, inputs, layers, out_slot):
    """`inputs` maps each name to its shape and slot. The layers are parted by semicolons."""
    lines = [f".target {gen}"]
    for name, (shape, slot, *kind) in inputs.items():
        lines.append(f".input {name} {kind[0] if kind else 'fp16'} {list(shape)} slot={slot}")
    lines += [f"layer {layer.strip()}" for layer in layers.split(";")]
    return "\n".join([*lines, f".output out slot={out_slot}", ""])


def filled(*shape, value=0.5, kind="fp16"):
    """In place of an array that was not published."""
    return f"{list(shape)}{{ repeat {math.prod(shape)} {kind} {value} }}"


def conv(outputs, inputs, size, options="", bias=False, of="x"):
    biases = f"bias={{ repeat {outputs} fp16 1 }}" if bias else ""
    return f"conv {of} kernel={filled(outputs, inputs, size, size)} {biases} {options}"


# By the `operation` in cases.tsv. {kernel} and {constant} are the published arrays.
OPERATIONS = {
    "np.pad(x,((0,0),(0,0),(0,0),(1,0)))*kernel.reshape(1,8,1,1)":
        "p = pad x pad=[0,1,0,0]; out = conv p kernel={kernel} groups=8",
    "x*y": "out = mul x y",
    "x+y": "out = add x y",
    "x-0.5": "out = sub x 0.5",
    "x*constant": "out = mul x {constant}",
    "np.abs(x)": "out = abs x",
    "np.maximum(x+y,0)": "out = add x y act=relu",
    "x+np.maximum(x,0)": "r = relu x; out = add x r",
    "np.where(x<0,x*0.125,x)": "out = leaky_relu(0.125) x",
    "x.repeat(2,2).repeat(2,3)": "out = upsample x factor=2",
    "upsample_bilinear scale=2x2 align_corners=False (half-pixel centres, edges replicated)":
        "out = upsample x factor=2 mode=bilinear",
    "x.max((2,3),keepdims=True)": "out = reduce_max x axis=hw",
    "x.sum(1,keepdims=True)": "out = sum x axis=c",
    "x.reshape(1,375,64,16)": "out = reshape x shape=[1,375,64,16]",
    "x[...,:375]": "out = slice x w=0:375",
    "np.tile(x,(1,1,1,64))": "out = broadcast x shape=[1,1,64,64]",
    "x.transpose(0,2,1,3)": "out = transpose x order=nhcw",
    "x.transpose(0,1,3,2)": "out = transpose x order=ncwh",
    "x@y.transpose(0,1,3,2)": "t = transpose y order=ncwh; out = matmul x t",
    "(x-x.mean(1,keepdims=True))/np.sqrt(x.var(1,keepdims=True)+1e-5)": "out = layer_norm x axis=c",
    "(x-x.mean())/np.sqrt(x.var()+1e-5)": "out = layer_norm x axis=chw",
    "np.exp(x-x.max())/np.exp(x-x.max()).sum()": "out = softmax x axis=c",
    "x.astype(np.float16)": "out = cast x to=fp16",
    "np.clip(np.rint(x/0.125),-128,127).astype(np.int8)": "s = mul x 8; out = cast s to=int8",
}


def layers_of_case(row, path):
    arrays = {part: f'"{path.with_suffix(f".{part}.npy")}"'
              for part in ("kernel", "bias", "constant")}
    match = re.fullmatch(r"conv k=\w+ s=(\d)x\d pad=(\d),(\d),(\d),(\d) groups=(\d+)(.*)",
                         row["operation"])
    if not match:
        return OPERATIONS[row["operation"]].format(**arrays)
    stride, top, bottom, left, right, groups, rest = match.groups()
    return (f"out = conv x kernel={arrays['kernel']} stride={stride} groups={groups} "
            f"pad=[{top},{left},{bottom},{right}]" + f" bias={arrays['bias']}" * ("bias" in rest)
            + " act=relu" * ("relu" in rest))


def listed_cases():
    for row in read_table(KNOWN / "cases.tsv"):
        if row["generation"] not in TARGETS:
            continue
        path = KNOWN / row["path"]
        slots = dict(re.findall(r"(\w+): slot (\d+)", row["places"]))
        inputs = {name: ([int(n) for n in shape.split(",")], slots[name], *["fp32"] * bool(wide))
                  for name, shape, wide in re.findall(r"(\w)=\[(.*?)\]( float32)?", row["inputs"])}
        yield Known(path, row["generation"], source(
            row["generation"], inputs, layers_of_case(row, path), slots["out"]))


def mobilenet():
    layers, channels = [f"h = {conv(32, 3, 3, 'stride=2 pad=[0,0,1,1] act=relu', True)}"], 32
    for outputs, stride in [(64, 1), (128, 2), (128, 1), (256, 2), (256, 1), (512, 2),
                            *[(512, 1)] * 5, (1024, 2), (1024, 1)]:
        window = f"stride={stride} pad={1 if stride == 1 else [0, 0, 1, 1]} groups={channels}"
        layers += [f"h = {conv(channels, 1, 3, window + ' act=relu', True, 'h')}",
                   f"h = {conv(outputs, channels, 1, 'act=relu', True, 'h')}"]
        channels = outputs
    return ";".join([*layers, f"out = {conv(1024, 1024, 1, '', True, 'h')}"])


def int8_chain():
    def layer(name, of, scale):
        kernel = filled(64, 64, 1, 1, value=1, kind="int8")
        return f"{name} = conv {of} kernel={kernel} format=int8 scale={scale}"
    return ";".join([layer("h", "x", 1), "h = cast h to=int8",
                     *[layer("h", "h", 0.125), "h = cast h to=int8"] * 2, layer("out", "h", 2**-6)])


def numbers(*values):
    return "{ fp16 " + " ".join(map(str, values)) + " }"


# What PROVENANCE.tsv says only in words: the layers, by the file's name less its generation.
M4_LAYERS = {
    "aurora-conv3x3s2-c3-n32-s224":
        "out = conv x stride=2 pad=[0,0,1,1] "
        f'kernel="{KNOWN}/h17/conv-desc-reg-k3-c3-n32-s224-st2.kernel.npy"',
    "aurora-mobilenet": mobilenet(),
    "mil-int8-chain4": int8_chain(),
    "mil-reduce-max-64x64-axisw": "out = reduce_max x axis=w",
    "mil-reduce-max-c32-8x8-axisc": "out = reduce_max x axis=c",
    "mil-reduce-mean-c32-64x16-axish": "out = mean x axis=h",
    "mil-reduce-mean-c32-8x8-axisc": "out = mean x axis=c",
    "rebuilt-avgpool3x3-nopad": "out = avg_pool x size=3 pad=1 count_pad=0",
    "rebuilt-avgpool7x7-cores": "out = avg_pool x size=7 pad=3",
    "rebuilt-maxpool3x3s2": "out = max_pool x size=3 stride=2 pad=same",
    "rebuilt-maxpool7x7-cores": "out = max_pool x size=7 pad=3",
    "rebuilt-conv1x1-int4":
        f"out = conv x kernel={filled(24, 15, 1, 1, value=1, kind='int8')} format=int8 palette=4 "
        f"scale=0.0625 bias={numbers(*range(24))}",
    "rebuilt-conv1x1-int8":
        f"out = conv x kernel={filled(24, 16, 1, 1, value=1, kind='int8')} format=int8 "
        f"scale={numbers(*range(1, 25))} zero_point=3 bias={numbers(*range(24))}",
    "rebuilt-conv1x1-sigmoid": "out = " + conv(16, 8, 1, "act=sigmoid", True),
    "rebuilt-conv1x1-teams": "out = " + conv(3, 8, 1, "", True),
    "rebuilt-conv3x3-pal2": "out = " + conv(16, 3, 3, "pad=1 palette=2", True),
    "rebuilt-conv3x3-uneven": "out = " + conv(20, 4, 3, "pad=1 act=relu", True),
    "rebuilt-dw3x3s2-sparse": "out = " + conv(20, 1, 3, "stride=2 pad=1 groups=20", True),
}


def m4_case(row):
    gen, name = row["generation"], re.sub(r"-h1\d|\.\w+$", "", row["file"])
    shapes = [[1, *map(int, found)]
              for found in re.findall(r"\[(\d+),(\d+),(\d+)\]", row["operation"])]
    word, last = name.split("-")[1], name.split("-")[-1]
    if word == "matmul":
        shape = [1, 1, int(last), int(last)]
        return source(gen, {"x": (shape, 6), "y": (shape, 7)}, "out = matmul x y", 8)
    if word in ("add", "mul", "max"):
        return source(gen, {"x": (shapes[0], 6), "y": (shapes[0], 8)}, f"out = {word} x y", 7)
    if word == "int8":
        return source(gen, {"x": (shapes[0], 7)}, M4_LAYERS[name], 6)
    if name in M4_LAYERS:
        layers = M4_LAYERS[name]
    elif word == "dw3x3":
        layers = "out = " + conv(shapes[0][1], 1, 3, f"pad=1 groups={shapes[0][1]}")
    elif word.startswith("conv"):
        layers = "out = " + conv(shapes[1][1], shapes[0][1], int(word[-1]),
                                 f"pad={int(word[-1]) // 2}" + " act=relu" * (last == "relu"))
    elif word in ("recip", "rsqrt", "log"):  # the compiler keeps their argument away from 0
        layers = f"out = add x {17 * 2**-24} act={word.replace('recip', 'reciprocal')}"
    else:
        layers = f"out = {word} x"
    return source(gen, {"x": (shapes[0], 6)}, layers, 7)


def m4_cases():
    for row in read_table(KNOWN / "m4/PROVENANCE.tsv"):
        if not row["file"].endswith(".bin"):
            yield Known(KNOWN / "m4" / row["file"], row["generation"], m4_case(row))


VECTOR, PLANE = (1, 64, 1, 1), (1, 1, 2560, 1600)
NORM = ("a = abs x; a = mul a a; a = sum a axis=w; a = sqrt a; a = relu a; out = div x a")

# The files; the shape and slot of each input; the layers; the slot of the output.
CORPUS_LAYERS = [
    ("h13/allbilly-anetools-inst0.td", [((1, 1, 1, 1), 4), ((1, 1, 1, 1), 5)], "out = add x y", 6),
    ("h13/allbilly-mul-macos*", [(VECTOR, 4), (VECTOR, 5)], "out = mul x y", 6),
    ("h13/allbilly-mul.*", [(VECTOR, 5), (VECTOR, 6)], "out = mul x y", 4),
    ("h13/*-sum.*", [(VECTOR, 6), (VECTOR, 5)], "out = add x y", 4),
    ("h13/*-gemm*", [((1, 512, 1, 1), 5)], "out = " + conv(512, 512, 1), 4),
    ("h13/*-conv.*", [((1, 3, 1, 1), 5)], "out = " + conv(3, 3, 1), 4),
    ("h13/*-golden.*", [((1, 3, 1, 1), 5)], "out = " + conv(3, 3, 1), 4),
    ("h13/*[yd]-relu.*", [((1, 1, 1, 77), 5)], "out = relu x", 4),
    ("h13/*-sigmoid.[ah]*", [((1, 1, 1, 77), 5)], "out = sigmoid x", 4),
    ("h13/*-concat.*", [((1, 16384, 1, 1), 6), ((1, 16, 1, 1), 5)], "out = concat x y axis=c", 4),
    ("h1[34]/altea-matmul.hwx", [((1, 1, 2, 3), 4), ((1, 1, 3, 2), 5)], "out = matmul x y", 6),
    *[(f"h13/eiln-*-{name}.td", [(PLANE, 5)], f"out = {name} x", 4)
      for name in "gelu relu relu6 silu exp2 log log2 sigmoid sign sqrt tanh".split()],
    *[(f"h13/eiln-binary-{name}.td", [(PLANE, 5), (PLANE, 6)], f"out = {name} x y", 4)
      for name in ("add", "max", "mul", "sub")],
    *[(f"h13/eiln-*-{name}.td", [(PLANE, 5)], layers, 4) for name, layers in {
        "leakyrelu": "out = leaky_relu(0.01) x",
        "rrelu": "out = leaky_relu(0.229) x",
        "softmax": "out = softmax x axis=w",
        "softmin": "n = mul x -1; out = softmax n axis=w",
        "ceil": "f = fraction x; f = step f; t = trunc x; out = add t f",
        "inv": "out = add x 0.0001 act=reciprocal",
        "norm": NORM,
        "square": "out = mul x x"}.items()],
    ("h13/eiln-unary-frac.td", [(PLANE, 6), (PLANE, 5)],
     "s = sign x; s = mul y s; out = sub x s", 4),
    ("h13/eiln-m1n1-matmul.td", [((1, 1, 5, 8), 5), ((1, 1, 8, 3), 6)], "out = matmul x y", 4),
    ("h13/eiln-m1n1-matmul3d-base.td", [((1, 1, 5, 7), 5), ((1, 5, 7, 1), 6)],
     "out = matmul x y", 4),
    ("h13/oracle-*-st1-g64-*.td", [((1, 64, 16, 16), 4)],
     "out = " + conv(64, 1, 3, "pad=1 groups=64"), 5),
    ("h13/oracle-*-st2-g4-*.td", [((1, 64, 16, 16), 4)],
     "out = " + conv(64, 16, 3, "stride=2 pad=[0,0,1,1] groups=4", True), 5),
    ("h14/oracle-conv-*.td", [((1, 64, 8, 8), 4)], "out = " + conv(64, 64, 3, "pad=1"), 5),
    ("h14/template-rmsnorm-c128.td", [((1, 128, 1, 1), 5)],
     "m = abs x; m = reduce_max m axis=c; s = div x m; r = mul s s; r = mean r axis=c;"
     "r = add r 0.00000763 act=sqrt; r = mul r m; out = div s r", 4),
    ("h1[34]/oracle-binary-add-*.td", [(VECTOR, 4), (VECTOR, 6)], "out = add x y", 5),
    ("h1[67]/oracle-binary-add-*.td", [(VECTOR, 6), (VECTOR, 8)], "out = add x y", 7),
    ("h14/oracle-binary-real-div-*.td", [(VECTOR, 4), (VECTOR, 6)], "out = div x y", 5),
    ("h1[67]/oracle-binary-real-div-*.td", [(VECTOR, 6), (VECTOR, 8)], "out = div x y", 7),
    ("h16/oracle-matmul-*.td", [((1, 1, 1, 256), 7)],
     f"out = matmul x {filled(1, 1, 256, 256)}", 6),
]


def atan2_cases():
    """Its seven inputs are parts of the function that the compiler left to the host."""
    inputs = {name: ((1, 1, 1024, 2048), 4 + i) for i, name in enumerate("abcdefg")}
    layers = (f"s = concat c b a axis=c; s = {conv(1, 3, 1, of='s')}; s = mul s f; s = add s d;"
              "s = mul s g; out = add s e")
    for path in sorted(CORPUS.glob("h13/allbilly-atan2-*")):
        yield Known(path, "h13", source("h13", inputs, layers, 11))


def corpus_cases():
    yield from atan2_cases()
    for pattern, inputs, layers, out_slot in CORPUS_LAYERS:
        for path in sorted(CORPUS.glob(pattern)):
            gen = path.parent.name
            yield Known(path, gen, source(gen, dict(zip("xy", inputs)), layers, out_slot))


def all_cases():
    return [*listed_cases(), *m4_cases(), *corpus_cases()]
