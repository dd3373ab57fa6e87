# Which checks apply, and on what evidence. docs/reference/checks.md says what each one looks for.
#
# Those under `all` need only arithmetic or the container, and apply to every generation. Each
# section that names a generation amends them, in order. They hold for its descendants too, down to
# the next one that is named here. This file is read only when a program is checked.
format: 1

checks:
  all:
    zero-geometry:
      level: error
      sources: ["via:h13", real]
      doc: A task with a count of 0 has nothing to finish. Such zeros have hung an M1.
    bypass-channels:
      level: error
      sources: ["via:h13", real]
      doc: A copy cannot make channels. It has hung an M1.
    missing-channels:
      level: error
      sources: [real]
      doc: Each output takes input channels of its own. Real tasks have enough.
    window-size:
      level: error
      sources: [ab, real]
      doc: An M1 that was to copy 77 columns out of 1 gave zeros. In real tasks every window touches
        the input, and the padding is even or keeps the size.
    kernel-dma-off:
      level: error
      sources: ["via:h13", real]
      doc: A core cannot work without its kernel. An M1 hung waiting for one.
    kernel-memory:
      level: remark
      value: 0x10000    # bytes
      sources: ["via:h13"]
      doc: A core of an M1 is reported to hold 64 KiB.
    source-dma-off:
      level: error
      sources: ["via:h13", real]
      doc: Nothing else brings the source. An M1 hung waiting for it.
    result-not-staged:
      level: error
      sources: ["via:h13", real]
      doc: Nothing reaches the DMA engine. An M1 hung waiting for it.
    overlapping-result:
      level: error
      sources: [real]
      doc: Of two elements at one address only one is kept. No real task has such strides.
    unordered-read:
      level: remark
      figures: {reach: 1}    # how many tasks back the compiler is known to wait for a writer
      sources: ["via:h16"]
      doc: On an A18 Pro, tasks that did not wait gave racing results. Few real programs show how
        this generation waits.
    unbound-slot:
      level: error
      sources: ["via:h13", real]
      doc: A slot without a buffer has hung an M1. Real programs bind all theirs.
    buffer-overrun:
      level: error
      sources: ["via:h13", real]
      doc: On an M1 it gave wrong values without a fault. Real programs stay inside their buffers.
    kernel-overrun:
      level: error
      sources: ["via:h13", real]
      doc: What follows the weights is not part of the program. Real programs stay inside them.
    port-type:
      level: error
      sources: [real]
      doc: The host and the task must agree on what the bytes mean, as they do in real programs.
    port-shape:
      level: error
      sources: [real]
      doc: What lies between the rows of a port is no part of its tensor. Real tasks keep to the
        rows.
    task-ids:
      level: error
      sources: [real]
      doc: Dependencies and events name a task by its id. In real programs each has its own, and a
        dependency names an earlier task.
    past-size:
      level: remark
      sources: [ab]
      doc: An M1 ran such tasks, since the driver maps whole pages of 16 KiB.
    unwritten-source:
      level: error
      sources: [ab, real]
      doc: Real tasks read only what was written. An M1 ran a task whose source nothing had put in
        the L2, on what earlier runs left there.
    layout-mismatch:
      level: remark
      sources: [real]
      doc: Real tasks may see a tensor in another shape, but keep its type and its interleave, and
        stay out of its padding.
    overwritten-source:
      level: remark
      sources: [vane, real]
      doc: The compiler and vane keep results and windows clear of a tensor that is still needed.
    covered-source:
      level: remark
      sources: [ab, vane, real]
      doc: Real tasks keep their operands apart, but that a planar result may replace a source
        exactly. An M1 ran a task of one row whose two windows overlapped.
    last-task:
      level: remark
      sources: [real]
      doc: The compiler marks the last task, and no other. What the engine does at the mark is not
        known.
    lost-result:
      level: error
      sources: [real]
      doc: The compiler writes every output and no input, and fetches every result that it stages.
    broken-chain:
      level: error
      sources: [real]
      doc: Neither end of a chain can finish alone. In real programs a chained result is always the
        source of the very next task.
    short-kernel:
      level: error
      sources: [real]
      doc: In real programs each lane covers its core's share of the weights.
    zero-kernel:
      level: remark
      sources: [ab]
      doc: On an M1 such a task silently gave zeros. The weights may have been left out, or put
        where the task does not look.
    kernel-padding:
      level: remark
      sources: [ab, real]
      doc: An M1 passed over weights that lay in the padding, and gave wrong sums. The compiler
        leaves zeros there.
    sparse-mismatch:
      level: remark
      sources: [aurora, real]
      doc: The compiler sets both bits. An A18 Pro ran sparse kernels with only that of the cores.
    empty-shape:
      level: error
      sources: [real]
      doc: The compiler never writes 0 there. Zeros in other counts have hung an M1.
    not-understood:
      level: remark
      doc: The model does not read these bits, and the database does not declare them harmless. The
        other rules may miss something in such a task.

  h13 h14 h15 h16 h17 h18:
    unordered-write:
      level: remark
      sources: [vane, real]
      doc: The compiler and vane wait before they write over what a task of the other engine uses.
        No failure has been published.
    first-task:
      level: remark
      sources: [vane, real]
      doc: The compiler and vane always set them.
    core-count:
      level: remark
      figures: {most: 5, most_stacked: 3}    # ENE, and WUStack
      sources: [vane, real]
      doc: The compiler and vane keep them in step.
    direct-result:
      level: remark
      sources: [real]
      doc: The compiler gives the two bits one value.

  h13:
    zero-geometry:
      level: error
      hangs: true
      sources: [ab]
      doc: An M1 hung when any one of InDepth, OutDepth, ConvCfg, GroupConvCfg and TileCfg was
        zeroed.
    bypass-channels:
      level: error
      hangs: true
      sources: [ab]
      doc: An M1 hung making 64 channels out of 1; making 1 out of 64 did no harm.
    patch-on-cores:
      level: error
      hangs: true
      sources: [ab]
      doc: An M1 hung on a relu with PatchWidth=4.
    planar-with-cores:
      level: error
      hangs: true
      sources: [ab]
      doc: An M1 hung on a relu made into a planar task, though the cause was not isolated. The
        compiler always writes 0.
    kernel-dma-off:
      level: error
      hangs: true
      sources: [ab]
      doc: An M1 hung when a task without kernel DMA was given a table, and when it was made a
        convolution.
    kernel-memory:
      level: error
      sources: [yoon, guide, real]
      doc: A core of an M1 is reported to hold 64 KiB. The compiler splits a layer to stay within
        that, unless the source is small.
    source-dma-off:
      level: error
      hangs: true
      sources: [ab]
      doc: An M1 hung when SrcDMAConfig was zeroed.
    result-not-staged:
      level: error
      hangs: true
      sources: [ab]
      doc: An M1 hung when ResultCfg was zeroed in a task that writes to memory.
    zero-format:
      level: error
      hangs: true
      sources: [ab]
      doc: An M1 hung when the format word of the source or of the result was zeroed.
    narrow-window:
      level: error
      hangs: true
      sources: [ab, real]
      doc: For 77 pixels an M1 ran with 0xa0, and hung with 0x9f, 0x10 and 0, once until the driver
        was reloaded. The width of a strip is fitted to real programs.
    l2-overrun:
      level: error
      sources: [eiln, guide, real]
      doc: The L2 of an M1 is reported to have 2 MiB. In real programs a tensor may wrap at its end,
        but none is larger.
    unordered-read:
      level: error
      sources: ["via:h16", real]
      doc: On an A18 Pro, tasks that did not wait gave racing results. The compiler always waits for
        the task just before, and uses DTID only for a kernel.
    unbound-slot:
      level: error
      hangs: true
      sources: [lx]
      doc: An M1 hung on a program that was submitted without its scratch buffer.
    buffer-overrun:
      level: error
      sources: [ab, mil]
      doc: An M1 checks no bounds. A read past a buffer gave the bytes of the next mapping, and a
        scratch buffer that was too small gave wrong values, without a fault.
    kernel-overrun:
      level: error
      sources: [ab]
      doc: On an M1 a read past a buffer gave the bytes of the next mapping, without a fault. That
        was a source; a kernel has not been tried.
    job-size:
      level: error
      value: 65535    # tasks
      sources: [eiln]
      doc: The task manager takes the number of tasks in 16 bits.
    wrapper-slots:
      level: error
      sources: [ab, real]
      doc: An M1 silently gave zeros where the buffers were not in the slots that the tasks use.
    first-size:
      level: error
      sources: [lx]
      doc: An M1 hung when a task of 0x1f8 bytes was submitted as a larger one. With too small a
        size the end of the task is not submitted.
    task-count:
      level: error
      sources: [ab]
      doc: With a count of 1 for two tasks, an M1 silently skipped the second.
    weights-offset:
      level: error
      sources: [ab, eiln]
      doc: The Linux driver takes the weights from the next multiple of 16 after the tasks. An M1
        computed with shifted weights when they were elsewhere.
    core-count:
      sources: [ab, real]
      doc: The compiler keeps the two in step. An M1 ran a task of one channel in which they
        differed.
    last-id:
      level: remark
      sources: [aur, real]
      doc: The driver takes a job for finished when an event names that task. Whether the engine
        counts the tasks or reports their ids is not known; the compiler numbers them from 0.

  h14 h15 h16 h17 h18:
    patch-on-cores:
      level: remark
      sources: ["via:h13", real]
      doc: It has hung an M1. The compiler always leaves it at 0.
    planar-with-cores:
      level: error
      sources: ["via:h13", vane, real]
      doc: It has hung an M1, though the cause was not isolated. The compiler always leaves it at 0.
    zero-format:
      level: error
      sources: ["via:h13", real]
      doc: It has hung an M1. The compiler always gives a format.
    narrow-window:
      level: error
      figures: {least: 2}    # channels; the stride of a single one is often left at 0
      sources: ["via:h13", vane, real]
      doc: It has hung an M1, and vane reports a hang on later chips. Every real task has room.
    reset-size:
      level: error
      sources: ["via:h16"]
      doc: A task starts from the reset values. An H17 stalled on one that left out its widths.

  h15:
    fatal-packet:
      level: error
      mask: 0xc0000000    # of the word that opens a packet
      value: 0x40000000
      sources: [hitori]
      doc: By a reading of the t603x firmware, the kinds 010 and 011 in bits 31:29 fail an
        assertion.
    preamble-size:
      level: error
      mask: 0x4    # of the preamble
      value: 0x30    # bytes
      sources: [hitori]
      doc: By a reading of the t603x firmware, bit 2 of the preamble makes it 0x30 bytes long. The
        firmware hangs on a stream that it cannot follow.
    last-header:
      level: error
      mask: 0x1    # of the preamble
      value: 6    # the word, LiveOuts
      sources: [hitori]
      doc: By a reading of the t603x firmware, such a program fails to load, and the firmware then
        hangs until it is restarted.

  h16 h17 h18:
    unordered-read:
      figures: {reach: 16}
    unordered-write:
      figures: {same_engine: 1}    # a DMA waits for the tasks of its own engine too
      doc: The compiler and vane wait before they write over what an earlier task uses. No failure
        has been published.
    dense-stride:
      level: remark
      sources: ["via:h17", real]
      doc: It has hung an H17. The compiler stores every kernel at stride 2 sparse.
    live-blocks:
      level: remark
      figures: {unit: 0x10000}    # bytes for each bit
      sources: [vane, real]
      doc: The compiler and vane mark every block that holds a live tensor. Extra bits did no harm
        on an A18 Pro; what missing ones do is not known.

  h16 h17:
    kernel-memory:
      level: error
      sources: [vane, real]
      doc: vane allows a core 64 KiB. The compiler splits a layer to stay within that, unless the
        source is small.
    unordered-read:
      level: error
      figures: {batch_mode: 1}    # vane's DependencyMode where the writer or the reader has groups
      sources: [aurora, vane, real]
      doc: On an A18 Pro, a chain through memory without its dependency fields gave racing results.
        The compiler waits for every source.
    reset-size:
      sources: [aurora]
      doc: A task starts from the reset values. An H17 stalled on one that left out its widths, and
        an H16 ran it 256 wide.
    dense-stride:
      level: error
    l2-overrun:
      level: error
      sources: [vane, real]
      doc: The L2 has 2 MiB. In real programs a tensor may wrap at its end, but none is larger, and
        vane keeps every window inside.
    strip-width:
      level: remark
      figures: {most: 4}    # ShMax
      sources: [vane, real]
      doc: The compiler and vane keep strips from 8 to 256 pixels wide, and ShMin equal to ShPref.
    patch-width:
      level: remark
      figures: {least: 4, most: 9}
      sources: [vane, real]
      doc: The compiler and vane stay within these limits.
    channel-blocks:
      level: remark
      figures: {most: 4, most_small_source: 5, most_winograd: 3}    # OCGSize
      sources: [aurora, vane, real]
      doc: The compiler and vane stay within these limits.
    direct-result:
      figures:
        least: 32     # pixels in a strip, unless the result is narrower
        unit: 512     # bytes of the ring for each channel that the cores have in hand
      sources: [vane, real]
      doc: The two bits always agree, and vane stages a result whose strips are narrow. So does the
        compiler, unless the result is transposed or interleaved.
    driver-refuses:
      level: remark
      figures: {most: 0x60000}    # bytes of tasks
      registers: ["*Crop*", "*Wrap*", "*Compress*", "*.Texture*", "*MetaData*", "*.BiasDMAConfig",
        "*.PostScaleDMAConfig", "*.PaletteLUTDMAConfig"]
      sources: [aurora]
      doc: The Linux driver for these chips checks a program before it runs it, and refuses this.
        The engine itself may take it.

  h16:
    direct-result:
      figures: {least_pooling: 64, bad_last_strip: 24}    # the latter in an elementwise task

  h17:
    dense-stride:
      hangs: true
      sources: [aurora, real]
      doc: An H17 hung on a dense kernel at stride 2. The compiler stores them all sparse.
    direct-result:
      figures: {least_pooling: 32, fat_tiles: 1}    # a fat tile makes a strip twice as wide

  h19: {}
