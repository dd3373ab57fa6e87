# The words that the tasks of layers have besides their operation, places and tiles. An entry holds
# for the tasks that have all the traits of `when` and none of `unless`. Later entries go over
# earlier ones, and the operation's own fields go over them all.
format: 1

lower:
  h13 h14 h16 h17:
    - sources: [aurora, real]
      doc: A task waits until both engines are done with what came before. An A18 Pro ran a whole
        network so. The compiler does it in a first task, and later waits only where it must.
      set:
        {L2.SourceCfg.AliasConvSrc: 1, L2.SourceCfg.AliasConvRslt: 1,
        L2.SourceCfg.AliasPlanarSrc: 1, L2.SourceCfg.AliasPlanarRslt: 1,
        L2.ResultCfg.AliasConvSrc: 1, L2.ResultCfg.AliasConvRslt: 1,
        L2.ResultCfg.AliasPlanarSrc: 1, L2.ResultCfg.AliasPlanarRslt: 1}
    - sources: [vane, real]
      doc: The L2 is told how the DMA engines interleave channels, even where they are off.
      set:
        L2.SourceCfg.DMAInterleave: $source_interleave
        L2.ResultCfg.DMAInterleave: $result_interleave
        L2.ResultCfg.DMAFmt: 16bit

    - when: source_dma
      sources: [real]
      doc: &fp16 This is how real programs move fp16.
      set: {SrcFmt.FmtMode: 1, SrcFmt.Truncate: 3, SrcFmt.MemFmt: fp16, L2.SourceCfg.DMAFmt: 16bit}
    - when: source_8bit
      sources: [real]
      doc: &bytes This is how real programs move bytes.
      set: {SrcFmt.FmtMode: 0, SrcFmt.Truncate: 0, L2.SourceCfg.DMAFmt: 8bit}
    - when: source_fp32
      sources: [real]
      doc: This is how a real cast reads fp32.
      set: {SrcFmt.FmtMode: 3, SrcFmt.Truncate: 0, SrcFmt.MemFmt: 3, SrcFmt.Shift: 1,
        L2.SourceCfg.DMAFmt: 32bit}
    - when: source2_dma
      sources: [real]
      doc: *fp16
      set: {Src2Fmt.Truncate: 3, Src2Fmt.MemFmt: fp16}
    - when: source2_dma
      unless: source_dma
      sources: [real]
      doc: A real softmax for H13 has this for a first source that lies in L2. No such task is
        published for a later generation.
      set: {SrcFmt.FmtMode: 1, SrcFmt.Interleave: 1}
    - when: result_dma
      sources: [real]
      doc: *fp16
      set:
        {TileDMADst.Fmt.FmtMode: 1, TileDMADst.Fmt.Truncate: 3, TileDMADst.Fmt.MemFmt: fp16,
        TileDMADst.ZeroPadLast: 1, TileDMADst.ZeroPadFirst: 1}
    - when: result_8bit
      sources: [real]
      doc: *bytes
      set: {TileDMADst.Fmt.FmtMode: 0, TileDMADst.Fmt.Truncate: 0, L2.ResultCfg.DMAFmt: 8bit}
    - when: result_int8
      sources: [real]
      doc: The compiler says so of a result that stays in L2 too.
      set: {L2.ResultCfg.DMAFmt: 8bit}
    - when: result_fp32
      sources: [ft]
      doc: No real task writes fp32. This mirrors how one reads it.
      set: {TileDMADst.Fmt.FmtMode: 3, TileDMADst.Fmt.Truncate: 0, TileDMADst.Fmt.MemFmt: 3,
        TileDMADst.Fmt.Shift: 1, L2.ResultCfg.DMAFmt: 32bit}

    - when: result_dma
      sources: [real]
      doc: &hints The compiler's cache hints. Those of a source are the ones for an input, with
        which an A18 Pro read scratch too.
      set: {TileDMADst.CacheHint: 3}
    - {when: result_scratch, sources: [real], doc: *hints, set: {TileDMADst.CacheHint: 15}}
    - when: source_dma
      sources: [aurora, real]
      doc: *hints
      set: {SrcDMAConfig.CacheHint: noalloc}
    - when: source2_dma
      sources: [aurora, real]
      doc: *hints
      set: {Src2DMAConfig.CacheHint: noalloc}
    - {when: kernel, sources: [real], doc: *hints, set: {CoeffDMAConfig.CacheHint: noalloc}}

    - sources: [real]
      doc: Tasks for the cores have 1 here, and the others 0.
      set: {Common.TaskInfo.NID: 0}
    - sources: [ab, real]
      doc: Real tasks have 1 in the counts that they do not use. An M1 hung on zeros.
      set: {Common.UnicastCin: 1, Common.Kd: 1, Common.Sz: 1, Common.Oz: 1}
    - {when: bypass, sources: [real], doc: Real copies are depthwise., set: {Common.UnicastEn: 1}}
    - when: cores
      sources: [real]
      doc: Every real task for the cores has these, with weights of fp16 or with none.
      set:
        {Common.TaskInfo.NID: 1, NE.KernelFmt: fp16, NE.PalettizedBits: 8, NE.BinaryPoint: -4,
        NE.ArgOutputSelect: 1}
    - when: weights
      unless: fp16_weights
      sources: [ab, mil]
      doc: Integers then count at face value.
      set: {NE.BinaryPoint: 0}
    - when: sum
      sources: [vane, real]
      doc: Real sums under a kernel of ones have this. vane takes it for the enable of AccBias.
      set: {Common.Category: 1}
    - when: maximum
      sources: [vane, real]
      doc: &padding The padding then never wins.
      set: {L2.PaddingMode: 1}
    - {when: minimum, sources: [vane], doc: *padding, set: {L2.PaddingMode: 3}}
    - when: replicates
      sources: [real]
      doc: Bilinear upsampling has this bit beside its PaddingMode.
      set: {"NE.MACCfg[18]": 1}

  h13 h14:
    - sources: [real]
      doc: &fetched These bits are 1, but 3 where both sources come by DMA, and 2 for the second alone.
      set: {"Common.Cfg[1:0]": 1}
    - {when: source2_dma, sources: [real], doc: *fetched, set: {"Common.Cfg[1:0]": 3}}
    - when: fetch
      sources: [real]
      doc: The first source's enable and format serve both.
      set: {SrcDMAConfig.En: 1}
    - when: source2_dma
      unless: source_dma
      sources: [real]
      doc: *fetched
      set: {"Common.Cfg[1:0]": 2, L2.SourceCfg.DMAFmt: 16bit}

  h13:
    - sources: [real]
      doc: The compiler fills these in every task.
      set:
        {SrcDMAConfig.CacheHint: noalloc, SrcDMAConfig.CacheHintReuse: noalloc,
        SrcDMAConfig.CacheHintNoReuse: noalloc, Src2DMAConfig.CacheHint: noalloc,
        Src2DMAConfig.CacheHintReuse: noalloc, Src2DMAConfig.CacheHintNoReuse: noalloc,
        SrcFmt.Interleave: 1, "TileDMASrc.Unk13840[8]": 1, TileDMADst.Fmt.Interleave: 1,
        CoeffDMAConfig.CacheHint: noalloc, HeaderDMAConfig.CacheHint: noalloc,
        HeaderBfrSize.MemBfrSize: 64, CoeffBfrSize.MemBfrSize: 64, NE.PalettizedBits: 8,
        NE.ArgOutputSelect: 1}
    - {unless: result_dma, sources: [real], doc: *hints, set: {TileDMADst.CacheHint: 3}}
    - when: source_dma
      sources: [real]
      doc: *hints
      set: {SrcDMAConfig.CacheHintReuse: 14, SrcDMAConfig.CacheHintNoReuse: 12}
    - when: source2_dma
      sources: [real]
      doc: *hints
      set: {Src2DMAConfig.CacheHintReuse: 14, Src2DMAConfig.CacheHintNoReuse: 12}
    - when: overwrites
      sources: [real]
      doc: Real tasks have these where they write over scratch that another has just read. H16 has
        WarWait for that, but vane and a MobileNet that ran rely on the Alias bits there.
      set: {"TileDMADst.DMAConfig[18]": 1, "TileDMADst.DMAConfig[25:22]": $tasks_since_reader}
    - unless: live_before
      sources: [real]
      doc: &switch The compiler lets the queue be switched between two tasks if nothing lies in L2.
      set: {Header.SPL: 1}
    - {unless: live_after, sources: [real], doc: *switch, set: {Header.TSR: 1, Header.TSE: 1}}
    - {when: fetch, sources: [real], doc: &in_memory The header says what lies in memory.,
      set: {Header.SrcLoc: 1}}
    - {when: result_dma, sources: [real], doc: *in_memory, set: {Header.DstLoc: 1}}
    - sources: [aur, real]
      doc: &events The compiler's events. A driver waits for those of the last task.
      set: {Header.LogEvents: 0x400, Header.DebugLogEvents: 0xfff800}
    - {when: first, sources: [real], doc: *events,
      set: {"Header.W2[3]": 1, "Header.W4[7:0]": 0x68}}
    - {when: last, sources: [aur, real], doc: *events,
      set: {"Header.W2[1]": 1, "Header.W2[5]": 1, "Header.W4[7:0]": 0x6a}}

  h14 h16 h17:
    - sources: [real]
      doc: It is clear only in a task that streams its result to the next.
      set: {Header.TSR: 1}
    - when: source_dma
      sources: [real]
      doc: &tags Each DMA engine that works is tagged with the task's id, and has the hints of an
        input.
      set:
        {SrcDMAConfig.UserTag: $task, SrcDMAConfigExt.CacheHintReuse: 14,
        SrcDMAConfigExt.CacheHintNoReuse: 12}
    - when: source2_dma
      sources: [real]
      doc: *tags
      set:
        {Src2DMAConfig.UserTag: $task, Src2DMAConfigExt.CacheHintReuse: 14,
        Src2DMAConfigExt.CacheHintNoReuse: 12, Src2Fmt.FmtMode: 1}
    - {when: result_dma, sources: [real], doc: *tags, set: {TileDMADst.UserTag: $task}}
    - {when: weights, sources: [real], doc: *tags, set: {CoeffDMAConfig.UserTag: $task}}
    - when: kernel
      sources: [vane, real]
      doc: Real tasks that fetch weights or a table have these.
      set: {MasterConfig.KernCfg: 1, MasterConfig.Stage: $number}
    - when: [kernel_scratch, runtime_lane]
      sources: [vane, real]
      doc: *hints
      set: {CoeffDMAConfig.CacheHint: 4}
    - when: last
      sources: [real]
      doc: The kernel DMA engine is told of the last task, whether or not that uses it.
      set: {MasterConfig.IsLast: 1}
    - when: table
      unless: weights
      sources: [real]
      doc: Real tasks that fetch a table by itself have this.
      set: {NE.AlignmentFmt: 1}
    - when: runtime_kernel
      sources: [vane, real]
      doc: Real matrix products have this.
      set: {Common.FillLowerNEFirst: 1}
    - when: transposed_blocks
      sources: [real]
      doc: Real copies have this where each core transposes several channels.
      set: {Common.FillLowerNEFirst: 1, Common.UnicastCin: $block_channels}

  h14:
    - {when: source_dma, sources: [real], doc: &data_set Real tasks name this data set.,
      set: {SrcDMAConfig.DataSetId: 14}}
    - {when: source2_dma, sources: [real], doc: *data_set, set: {Src2DMAConfig.DataSetId: 14}}
    - {when: result_dma, sources: [real], doc: *data_set, set: {TileDMADst.DataSetId: 14}}
    - when: runtime_lane
      sources: [real]
      doc: *data_set
      set: {CoeffDMAConfig.DataSetId: 14}
    - {when: table, unless: weights, sources: [real], doc: *tags,
      set: {"HeaderDMAConfig[3].UserTag": $task}}
    - unless: last
      sources: [real]
      doc: In real tasks it marks the blocks of L2 that hold a live tensor, as LiveL2 does later.
      set: {Header.LiveOuts: $live_blocks}
    - {sources: [real], doc: *events, set: {Header.LogEvents: 0, Header.DebugLogEvents: 0xfff800}}
    - {when: first, sources: [real], doc: *events,
      set: {"Header.W2[3]": 1, Header.DebugLogEvents: 0xfff868}}
    - {when: last, sources: [real], doc: *events,
      set: {"Header.W2[1]": 1, "Header.W2[5]": 1, Header.DebugLogEvents: 0xfff868}}

  h16:
    sources: [vane, real]
    doc: *events
    set: {Header.DebugLogEvents: 0xfff820}

  h17:
    - {sources: [aurora, vane], doc: *events, set: {Header.DebugLogEvents: 0xfff800}}
    - {when: result_dma, sources: [aurora, real], doc: *hints, set: {TileDMADst.CacheHint: noalloc}}
    - {when: result_scratch, sources: [aurora], doc: *hints, set: {TileDMADst.CacheHint: 14}}
    - when: weights
      unless: zero_points
      sources: [vane, real]
      doc: Real tasks with weights have this.
      set: {NE.DetectZeros: 1}
    - when: runtime_kernel
      sources: [vane]
      doc: vane sets it in matrix products.
      set: {KernelDMASrc.H17Dyn: 1}

  h16 h17:
    - sources: [aurora, real]
      doc: The second source has waits of its own, which are set even where there is none.
      set:
        {L2.Source2Cfg.AliasConvSrc: 1, L2.Source2Cfg.AliasConvRslt: 1,
        L2.Source2Cfg.AliasPlanarSrc: 1, L2.Source2Cfg.AliasPlanarRslt: 1,
        L2.Source2Cfg.DMAInterleave: $source2_interleave}
    - {when: source2_dma, sources: [real], doc: *fp16, set: {L2.Source2Cfg.DMAFmt: 16bit}}
    - unless: last
      sources: [vane, real]
      doc: The compiler and vane mark the blocks of L2 that hold a live tensor.
      set: {Header.LiveL2: $live_blocks}
    - when: [int8_weights, source_int8]
      sources: [mil]
      doc: &int8 An M4 ran the compiler's convolutions of int8 with this.
      set: {NE.DoubleInt8En: 1}
    - when: [int8_weights, source_int8, result_int8]
      sources: [mil]
      doc: *int8
      set: {Common.Category: 3}
    - {when: last, sources: [vane, real], doc: *events,
      set: {"Header.W2[26]": 1, Header.DebugLogEvents: 0xfff860}}
    - {when: first, sources: [vane, real], doc: *events,
      set: {"Header.W2[7:0]": 0x68, Header.DebugLogEvents: 0xfff868}}
    - when: last
      sources: [vane, real]
      doc: Every real program ends with these settings of the cache's DMA engine.
      set:
        {CacheDMA.Control.En: 1, CacheDMA.Control.EarlyTerm: 1, CacheDMA.Pre0.BandwidthLimit: 160,
        CacheDMA.Pre0.TelemetryAgeOut: 10, CacheDMA.Pre1.Sieve1: 224, CacheDMA.Pre1.UserTag: $task,
        CacheDMA.DSID.DataSetIdAndSize: 0, CacheDMA.EarlyTermArg34.Arg4: 127,
        CacheDMA.Backoff.En: 1, CacheDMA.Backoff.Min: 7, CacheDMA.Backoff.Max: 1,
        CacheDMA.Backoff.Scale: 32}
