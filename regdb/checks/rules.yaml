# What each check looks for, where it applies, and on what evidence. A rule's first entry describes
# it, and `make reference` makes docs/reference/registers/rules.md of all this.
#
# Those under `all` need only arithmetic or the container, and apply to every generation. Each
# section that names a generation amends them, in order. They hold for its descendants too, down to
# the next one that is named here. This file is read only when a program is checked.
format: 1

checks:
  all:
    zero-geometry:
      finds: Din, Dout, Kw, Kh, NumGroups or TileHeight is 0.
      level: error
      sources: ["via:h13", real]
      doc: A task with a count of 0 has nothing to finish. Such zeros have hung an M1.
    bypass-channels:
      finds: A bypass has more output channels than input channels.
      remark_if: the bypass is strided
      level: error
      sources: ["via:h13", real]
      doc: A copy cannot make channels. It has hung an M1.
    missing-channels:
      finds: A planar task has more output channels than input channels, or a depthwise task has too
        few inputs for its outputs.
      remark_if: the task sets bits that the model does not read, which could explain the sizes
      level: error
      sources: [real]
      doc: Each output takes input channels of its own. Real tasks have enough.
    window-size:
      finds: The output's width, height or depth, or the padding, puts a window wholly outside the
        input.
      remark_if: every window touches the input, but the output's size implies more padding at the
        far end than at the near one (which is an error if a full convolution pads only there); if a
        pooling's padding is as large as its window; if a bypass is wider than its input; or if the
        task sets bits that the model does not read, which could explain the sizes
      level: error
      sources: [ab, real]
      doc: An M1 that was to copy 77 columns out of 1 gave zeros. In real tasks every window touches
        the input, and the padding is even or keeps the size.
    kernel-dma-off:
      finds: A core needs weights or a table, and its lane or the table's DMA is off.
      remark_if: the task may reuse an earlier kernel, or only MasterConfig.En is off
      level: error
      sources: ["via:h13", real]
      doc: A core cannot work without its kernel. An M1 hung waiting for one.
    kernel-memory:
      finds: The weights of one output do not fit a core's kernel memory.
      remark_if: the kernel is sparse, or SmallSourceMode may let it stream through
      level: remark
      value: 0x10000    # bytes
      sources: ["via:h13"]
      doc: A core of an M1 is reported to hold 64 KiB.
    source-dma-off:
      finds: The L2 expects a source by DMA, and that DMA engine is off.
      level: error
      sources: ["via:h13", real]
      doc: Nothing else brings the source. An M1 hung waiting for it.
    result-not-staged:
      finds: The result's DMA is on, but the result stays in the L2 or is chained.
      level: error
      sources: ["via:h13", real]
      doc: Nothing reaches the DMA engine. An M1 hung waiting for it.
    overlapping-result:
      finds: The result's strides put two elements at one address, in memory or in the L2.
      remark_if: the layout is not known, or the task sets bits that the model does not read, which
        could explain the sizes
      level: error
      sources: [real]
      doc: Of two elements at one address only one is kept. No real task has such strides.
    unordered-read:
      finds: A task does not wait for the one that writes its source or its kernel.
      remark_if: a source's writer lies further back than the compiler is known to wait (1 task, or
        16 on H16 to H18), or if a wait of another kind or that of the other source covers it
      level: remark
      figures: {reach: 1}    # how many tasks back the compiler is known to wait for a writer
      sources: ["via:h16"]
      doc: On an A18 Pro, tasks that did not wait gave racing results. Few real programs show how
        this generation waits.
    unbound-slot:
      finds: A DMA has no slot, or one for which the file has no port, scratch or weights.
      level: error
      sources: ["via:h13", real]
      doc: A slot without a buffer has hung an M1. Real programs bind all theirs.
    buffer-overrun:
      finds: A source or the result ends past the 16 KiB pages of its buffer.
      remark_if: the layout is not known (a transposed source, or a DMA that converts), or the size
        comes from a JSON record or from zeros after a bare stream
      level: error
      sources: ["via:h13", real]
      doc: On an M1 it gave wrong values without a fault. Real programs stay inside their buffers.
    kernel-overrun:
      finds: A kernel or a table ends past the pages of its buffer, or past the weights that the
        file holds.
      remark_if: the size comes from a JSON record or from zeros after a bare stream
      level: error
      sources: ["via:h13", real]
      doc: What follows the weights is not part of the program. Real programs stay inside them.
    port-type:
      finds: A DMA takes a port for another type than the file declares.
      remark_if: the type is assumed, as in an .ane; if the DMA's format is not known; or if the
        task only copies elements of that size
      level: error
      sources: [real]
      doc: The host and the task must agree on what the bytes mean, as they do in real programs.
    port-shape:
      finds: The result's rows are longer than those of its port.
      remark_if: it is a source's rows that are too long, or the task sets bits that the model does
        not read, which could explain the sizes
      level: error
      sources: [real]
      doc: What lies between the rows of a port is no part of its tensor. Real tasks keep to the
        rows.
    task-ids:
      finds: Two tasks have the same id, or DTID names no earlier task.
      level: error
      sources: [real]
      doc: Dependencies and events name a task by its id. In real programs each has its own, and a
        dependency names an earlier task.
    past-size:
      finds: An access ends past its buffer, but inside the buffer's pages.
      level: remark
      sources: [ab]
      doc: An M1 ran such tasks, since the driver maps whole pages of 16 KiB.
    unwritten-source:
      finds: A task reads a source in scratch, or a kernel in scratch or in an output, of which no
        earlier task has written any part.
      remark_if: only a part is unwritten, the source is in the L2 or in an output, or the file is a
        bare stream
      level: error
      sources: [ab, real]
      doc: Real tasks read only what was written. An M1 ran a task whose source nothing had put in
        the L2, on what earlier runs left there.
    layout-mismatch:
      finds: A source has another type, interleave or stride than its writer gave it, or takes in
        the padding of its rows.
      level: remark
      sources: [real]
      doc: Real tasks may see a tensor in another shape, but keep its type and its interleave, and
        stay out of its padding.
    overwritten-source:
      finds: A window or a result has gone over a tensor before a task reads it.
      level: remark
      sources: [vane, real]
      doc: The compiler and vane keep results and windows clear of a tensor that is still needed.
    covered-source:
      finds: Two operands of a task overlap in the L2. A planar result may replace a source exactly.
      level: remark
      sources: [ab, vane, real]
      doc: Real tasks keep their operands apart, but that a planar result may replace a source
        exactly. An M1 ran a task of one row whose two windows overlapped.
    last-task:
      finds: EON or LastTask is set before the last task, or is clear in it.
      level: remark
      sources: [real]
      doc: The compiler marks the last task, and no other. What the engine does at the mark is not
        known.
    lost-result:
      finds: An output is never written, or a result goes over the weights or the tasks.
      remark_if: an output is partly written, a result goes over an input, a staged result is never
        fetched, or the last task leaves its result in the L2 instead of an output
      level: error
      sources: [real]
      doc: The compiler writes every output and no input, and fetches every result that it stages.
    broken-chain:
      finds: A chained result and the next task's source do not pair up.
      remark_if: the two ends only differ in their base, their strides or TileHeight
      level: error
      sources: [real]
      doc: Neither end of a chain can finish alone. In real programs a chained result is always the
        source of the very next task.
    short-kernel:
      finds: A lane is shorter than its core's weights, or than the table.
      remark_if: the lanes of a team together hold its weights, the task is not understood, or a
        bare stream's first lane is short but not empty
      level: error
      sources: [real]
      doc: In real programs each lane covers its core's share of the weights.
    zero-kernel:
      finds: Every weight that a task uses is 0, or its table is all zeros.
      level: remark
      sources: [ab]
      doc: On an M1 such a task silently gave zeros. The weights may have been left out, or put
        where the task does not look.
    kernel-padding:
      finds: Bytes other than 0 lie in a lane's padding.
      level: remark
      sources: [ab, real]
      doc: An M1 passed over weights that lay in the padding, and gave wrong sums. The compiler
        leaves zeros there.
    sparse-mismatch:
      finds: The SparseFmt bits of the cores and of the kernel DMA differ.
      level: remark
      sources: [aurora, real]
      doc: The compiler sets both bits. An A18 Pro ran sparse kernels with only that of the cores.
    empty-shape:
      finds: A width, a height, a channel count, a stride or an upsampling factor is 0.
      level: error
      sources: [real]
      doc: The compiler never writes 0 there. Zeros in other counts have hung an M1.
    not-understood:
      finds: A field keeps the task from being understood, so other rules may miss something.
      level: remark
      doc: The model does not read these bits, and the database does not declare them harmless. The
        other rules may miss something in such a task.

  h13 h14 h15 h16 h17 h18:
    unordered-write:
      finds: A task does not wait before it writes over what an earlier one uses.
      level: remark
      sources: [vane, real]
      doc: The compiler and vane wait before they write over what a task of the other engine uses.
        No failure has been published.
    first-task:
      finds: The first task lacks an Alias bit.
      level: remark
      sources: [vane, real]
      doc: The compiler and vane always set them.
    core-count:
      finds: ENE is not 1 + ActiveNE + FatTileEn + WUStack, ENE exceeds 5, or WUStack exceeds 3.
      level: remark
      figures: {most: 5, most_stacked: 3}    # ENE, and WUStack
      sources: [vane, real]
      doc: The compiler and vane keep them in step.
    direct-result:
      finds: The two L2BfrMode bits differ. On H16 and H17 the rule also looks for a task that sets
        them although its strips are narrower than both the result and 32 pixels (64 for pooling on
        H16), and for an elementwise H16 task with strips of 32 and a last one of 24.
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
      finds: A task for the cores has a patch size.
      level: error
      hangs: true
      sources: [ab]
      doc: An M1 hung on a relu with PatchWidth=4.
    planar-with-cores:
      finds: A task for the planar engine has an ENE other than 0.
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
      finds: The format word of the first source or of the result is 0, and its DMA is in use.
      level: error
      hangs: true
      sources: [ab]
      doc: An M1 hung when the format word of the source or of the result was zeroed.
    narrow-window:
      finds: A fetched source's channel stride in the L2 is less than one strip. A strip has 128 <<
        FatTileEn >> ShMin pixels on the cores and 2^PatchWidth on the planar engine, or is the row
        if that is shorter. It is rounded up to 16 bytes. From H14 on, a source of one channel needs
        no channel stride.
      remark_if: the window holds 8-bit, interleaved, broadcast, pooled or upsampled data
      level: error
      hangs: true
      sources: [ab, real]
      doc: For 77 pixels an M1 ran with 0xa0, and hung with 0x9f, 0x10 and 0, once until the driver
        was reloaded. The width of a strip is fitted to real programs.
    l2-overrun:
      finds: An operand is larger than the L2, or starts past it. A tensor may wrap at the end.
      remark_if: a window runs over the end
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
      finds: A procedure has more than the 65,535 tasks that one job holds.
      level: error
      value: 65535    # tasks
      sources: [eiln]
      doc: The task manager takes the number of tasks in 16 bits.
    wrapper-slots:
      finds: The tasks of an .ane write one of its inputs, or never write one of its outputs.
      level: error
      sources: [ab, real]
      doc: An M1 silently gave zeros where the buffers were not in the slots that the tasks use.
    first-size:
      finds: An .ane misstates the size of its first task. If that size cuts a packet, the file is
        also damaged, and the exit status is 2.
      level: error
      sources: [lx]
      doc: An M1 hung when a task of 0x1f8 bytes was submitted as a larger one. With too small a
        size the end of the task is not submitted.
    task-count:
      finds: An .ane misstates the length of its chain. The file is then also damaged, and the exit
        status is 2.
      level: error
      sources: [ab]
      doc: With a count of 1 for two tasks, an M1 silently skipped the second.
    weights-offset:
      finds: The weights of an .ane are not at the first multiple of 16 after the tasks.
      level: error
      sources: [ab, eiln]
      doc: The Linux driver takes the weights from the next multiple of 16 after the tasks. An M1
        computed with shifted weights when they were elsewhere.
    core-count:
      sources: [ab, real]
      doc: The compiler keeps the two in step. An M1 ran a task of one channel in which they
        differed.
    last-id:
      finds: The last task's id is not the count of tasks less 1, which a Linux driver waits for.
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
      finds: A task leaves its width at the reset value, which is more than its source's rows hold.
      level: error
      sources: ["via:h16"]
      doc: A task starts from the reset values. An H17 stalled on one that left out its widths.

  h15:
    fatal-packet:
      finds: A packet is of a kind that stops the firmware.
      level: error
      mask: 0xc0000000    # of the word that opens a packet
      value: 0x40000000
      sources: [hitori]
      doc: By a reading of the t603x firmware, the kinds 010 and 011 in bits 31:29 fail an
        assertion.
    preamble-size:
      finds: The first task is not where the preamble says.
      level: error
      mask: 0x4    # of the preamble
      value: 0x30    # bytes
      sources: [hitori]
      doc: By a reading of the t603x firmware, bit 2 of the preamble makes it 0x30 bytes long. The
        firmware hangs on a stream that it cannot follow.
    last-header:
      finds: The last task has LiveOuts, although the preamble forbids it.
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
      finds: A kernel at stride 2 is not sparse.
      remark_if: the stride differs by axis, or the kernel is not stored as plain fp16
      level: remark
      sources: ["via:h17", real]
      doc: It has hung an H17. The compiler stores every kernel at stride 2 sparse.
    live-blocks:
      finds: LiveL2 leaves out a 64 KiB block that holds a tensor, anywhere from its writer to its
        last reader. The last task is exempt, and so is one that chains its result.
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
      finds: A task for the cores does not keep to ShMin = ShPref <= ShMax <= 4.
      level: remark
      figures: {most: 4}    # ShMax
      sources: [vane, real]
      doc: The compiler and vane keep strips from 8 to 256 pixels wide, and ShMin equal to ShPref.
    patch-width:
      finds: A task for the planar engine has a PatchWidth outside 4 to 9.
      level: remark
      figures: {least: 4, most: 9}
      sources: [vane, real]
      doc: The compiler and vane stay within these limits.
    channel-blocks:
      finds: OCGSize is too large. The most is 5 with SmallSourceMode, 3 with Winograd1D, 0 in a
        depthwise task, and otherwise 4.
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
      finds: A Linux driver would refuse the program. It does so if a register for cropping,
        wrapping, compression, textures or metadata is set, or a DMA for biases, scales or a
        palette; if a register is written twice with different values; if an address has no slot; if
        the last 64-byte line of an access leaves its buffer; or if the tasks exceed 384 KiB.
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
