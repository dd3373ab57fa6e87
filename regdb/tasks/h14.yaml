# H14: A15 and M2.
#
# A task now states its own size, names buffer slots in its packets, and starts from reset values;
# the compiler omits words that equal them. Every block but Common moves. OCGSize gets a register,
# NECfg, which pushes the rest of Common up a word. Addresses take two words, and the DMA config
# words are repacked.
#
# Where a reset value is unknown, the compiler writes the register whenever its engine is used.
format: 1
generation: h14
extends: h13
lacks: [L2.Source2Cfg.*, Header.NID, Common.WUStack, "*.DependencyInterval",
  "*.NonlinearLUTBfrSize.*", Header.LiveL2, "*.WarDistance"]
stream:
  container: seen_without_weights
  known_kernels: [dense, strided, grouped, uint8, quantised, palette, upsampled, table, sparse16]
  probed: false
  implied_debug_events: 1
  l2_bytes: unknown
reset:
  value: 0
  confidence: inferred
  sources: ["via:h16"]
  doc: A working assumption, untested for features that no known program uses.

blocks:
  Header:
    replace: true
    registers:
      W0: {offset: 0x0, fieldset: sized_id, confidence: seen, sources: [ft, real]}
      W1:
        offset: 0x4
        confidence: seen
        sources: [ft, real]
        fields:
          ExeCycles:
            bits: [15, 0]
            doc: The compiler's estimate of the time. Bit 16 may belong to it.
      W2:
        offset: 0x8
        confidence: seen
        sources: [ft, real]
        fields:
          LogEvents: {bits: [31, 0], type: raw, doc: On H14 it is 0x2a in a program of one task.}
      W3:
        offset: 0xc
        confidence: reported
        sources: [ft]
        fields:
          Exceptions: {bits: [23, 0], type: raw, doc: The compiler leaves 0.}
      W4:
        offset: 0x10
        confidence: seen
        sources: [ft, real]
        fields:
          DebugLogEvents: {bits: [23, 0], type: raw, doc: It is 0xfff868 in a program of one task.}
      W5:
        offset: 0x14
        confidence: reported
        sources: [ft]
        fields:
          DebugExceptions: {bits: [23, 0], type: raw, doc: The compiler leaves 0.}
      W6:
        offset: 0x18
        confidence: seen
        sources: [ft, real]
        fields:
          LiveOuts: {bits: [31, 0], doc: A bit for each 64 KiB of L2 that holds a live tensor.}
      W7:
        offset: 0x1c
        fieldset: sized_control
        confidence: seen
        sources: [ft, real]
        fields:
          TDE: {confidence: seen, sources: [ft, mil, real]}
      W8:
        offset: 0x20
        present_if: TDE
        fieldset: dependency
        confidence: seen
        sources: [ft, mil, real]

  Common:
    registers:
      InDim: {reset: {value: 0x01000100, doc: 256 by 256. No real task omits the word.}}
      InDepth: {reset: 1}
      ChCfg: {reset: 0x2a}
      Cin: {reset: 16}
      Cout: {reset: 16}
      OutDim: {reset: {value: 0x01000100, doc: 256 by 256. No real task omits the word.}}
      OutDepth: {reset: 1}
      NECfg:
        offset: 0x1c
        reset: 3
        confidence: seen
        sources: [ft, real]
        fields:
          OCGSize: {bits: [2, 0], type: log2, doc: Output channels that a core takes at a time.}
      ConvCfg:
        offset: 0x20
        reset: 0x5000a041
        confidence: seen
        sources: [ft, real]
        fields:
          Kw: {bits: [5, 0]}
          Kh: {bits: [11, 6]}
          OCGSize: {remove: true}
      ConvCfg3d:
        offset: 0x24
        reset: 0x2041
        doc: ConvCfg for the depth axis, in H16's layout. The H14 map of ft has other widths.
      GroupConvCfg: {offset: 0x28, reset: 0x00010001}
      TileCfg: {offset: 0x2c, reset: unknown}
      PatchCfg: {offset: 0x30}
      PECfg: {offset: 0x34, reset: 0}
      Cfg:
        offset: 0x38
        reset:
          value: 0
          confidence: seen
          sources: [real]
          doc: Some tasks for one core omit it.
        confidence: seen
        sources: [ft, guide, real]
        fields:
          SmallSourceMode:
            bits: [3, 2]
            enum: small_source
            doc: In guide, 2 is tiny. The modes np2_6 and np2_10 in str have no numbers.
          FillLowerNEFirst:
            bits: 29
            confidence: seen
            sources: ["via:h16", real]
            doc: Set in some matrix products and copies. It changes no value.
          ContextSwitchIn: {remove: true}
          ContextSwitchOut: {remove: true}
          AccDoubleBufEn: {remove: true}
      TaskInfo: {offset: 0x3c, reset: unknown}
      DPE: {offset: 0x40}
      Spare0: {offset: 0x44, confidence: reported, sources: [ft]}
      Spare1: {offset: 0x48, confidence: reported, sources: [ft]}

  L2:
    base: 0x500
    registers:
      L2Cfg:
        confidence: seen
        sources: [ft, real]
        fields:
          Input2ReLU:
            bits: 4
            confidence: reported
            sources: [ft]
            doc: Applies relu to the second source.
          Barrier:
            bits: 16
            confidence: reported
            sources: [ft]
            doc: It is 0 in every real task, and what it does is not known.
      SourceCfg:
        reset: 0x100
        confidence: seen
        sources: [ft, real]
        fields:
          Source2Dependent:
            aliases: [Compression]
            bits: [26, 25]
            enum: {0: none, 1: on_ne, 2: on_pe}
            confidence: inferred
            sources: [real]
            doc: Dependent, for the second source. Called Compression by ft, but real tasks set it
              where that source is the result of the task before.
      SourceBase: {reset: 0}
      Source2Base: {reset: 0}
      ResultCfg:
        reset: {value: 0x100, doc: "A first task writes 0x500130, which adds the four wait bits."}
      ResultBase: {reset: 0}
      # The H14 list of ft is a word late from SourceBase on, so the wrap words may be too.
      WrapCfg:
        offset: 0x4c
        fieldset: wrap
        confidence: disputed
        sources: [ft]
        doc: In ft, this and the next two words have one layout under three names.
      SourceWrapStart: {offset: 0x50, fieldset: wrap, confidence: disputed, sources: [ft]}
      Source2WrapStart: {offset: 0x54, fieldset: wrap, confidence: disputed, sources: [ft]}
      ResultWrapIndex:
        offset: 0x5c
        confidence: disputed
        sources: [ft]
        fields:
          WrapIndex:
            bits: [15, 0]
            doc: It is 0 in every real task, and what it does is not known.
      ResultWrapStartOffset:
        offset: 0x60
        confidence: disputed
        sources: [ft]
        fields:
          StartOffset:
            bits: [15, 0]
            doc: It is 0 in every real task, and what it does is not known.

  PE:
    base: 0x900
    registers:
      Cfg: {reset: 0}
      BiasScale: {reset: 0x3c000000}
      PreScale: {reset: 0x3c000000}
      FinalScale: {reset: 0x3f800000}
      Quant:
        offset: 0x10
        fieldset: pe_quant
        confidence: disputed
        sources: [ft]
        doc: Listed by ft, though ft2 says that it arrives with H16. The signs are unknown.

  NE:
    base: 0xd00
    registers:
      KernelCfg: {reset: 0x82, doc: The format of the weights.}
      MACCfg: {reset: unknown}
      PostScale: {reset: {value: unknown, doc: "Not 1.0, which is always written."}}

  TileDMASrc:
    base: 0x1100
    registers:
      SrcDMAConfig:
        replace: true
        offset: 0x0
        fieldset: dma_config
        reset: {value: 0x20, doc: That En is 0 is seen; the cache hint is a guess.}
        confidence: seen
        sources: [ft, real]
        fields:
          CrH:
            bits: [3, 2]
            confidence: reported
            sources: [ft]
            doc: It is 0 in every real task, and what it does is not known.
          UserTag: {confidence: seen, sources: ["via:h16", real]}
          DependencyMode:
            bits: [29, 28]
            confidence: disputed
            sources: [ft]
            doc: "Waits for the task that wrote this source to memory: 1 on H13, and 2 from H16 on,
              or 1 there with a batch."
      Src2DMAConfig:
        replace: true
        offset: 0x4
        fieldset: dma_config
        reset: 0x20
        confidence: seen
        sources: [ft, real]
        fields:
          En:
            confidence: disputed
            sources: [ft]
            doc: On H14 it stays 0 while the second source is read.
          CrH:
            bits: [3, 2]
            confidence: reported
            sources: [ft]
            doc: It is 0 in every real task, and what it does is not known.
          UserTag: {confidence: reported, sources: ["via:h16"]}
          DependencyMode:
            bits: [29, 28]
            confidence: disputed
            sources: [ft]
            doc: "Waits for the task that wrote this source to memory: 1 on H13, and 2 from H16 on,
              or 1 there with a batch."
      SrcDMAConfigExt:
        offset: 0x8
        fieldset: reuse_hints
        reset: unknown
        confidence: seen
        sources: [ft, real]
      Src2DMAConfigExt:
        offset: 0xc
        fieldset: reuse_hints
        reset: unknown
        confidence: seen
        sources: [ft, real]
      SrcBaseAddr: {rename: SrcBaseAddrLo, offset: 0x10, points_into: ~}
      SrcBaseAddrHi: {offset: 0x14, fieldset: dma_addr_hi, confidence: seen, sources: [ft, real]}
      SrcRowStride: {offset: 0x18, reset: 0}
      SrcPlaneStride: {offset: 0x1c}
      SrcDepthStride: {offset: 0x20}
      SrcGroupStride: {offset: 0x24}
      Src2BaseAddr: {rename: Src2BaseAddrLo, offset: 0x28, points_into: ~}
      Src2BaseAddrHi: {offset: 0x2c, fieldset: dma_addr_hi, confidence: seen, sources: [ft, real]}
      Src2RowStride: {offset: 0x30}
      Src2PlaneStride: {offset: 0x34}
      Src2DepthStride: {offset: 0x38}
      Src2GroupStride: {offset: 0x3c}
      SrcFmt: {offset: 0x50, reset: unknown}
      Src2Fmt:
        replace: true
        offset: 0x54
        fieldset: tile_format
        reset: unknown
        confidence: seen
        sources: [ft, real]
        fields:
          Truncate: {confidence: seen, sources: [alex, real]}
          Shift: {confidence: reported, sources: [alex]}
          MemFmt: {confidence: seen, sources: [alex, real]}
          OffsetCh: {confidence: reported, sources: [ft]}
          CmpVec: {confidence: reported, sources: [ft]}
      PixelOffset: {offset: 0x68}
      Spare0: {offset: 0xcc, confidence: reported, sources: [ft]}
      Spare1: {offset: 0xd0, confidence: reported, sources: [ft]}
      Unk13830: {remove: true}
      Unk13834: {remove: true}
      Unk13840: {remove: true}
      Unk13844: {remove: true}
      Unk13848: {remove: true}
      Unk1384C: {remove: true}
      Unk13860: {remove: true}
      Unk13864: {remove: true}
      Unk13868: {remove: true}
      Unk1386C: {remove: true}

  TileDMADst:
    base: 0x1500
    registers:
      DMAConfig:
        replace: true
        offset: 0x0
        fieldset: dma_config
        reset: {value: 0x20, doc: That En is 0 is seen; the cache hint is a guess.}
        confidence: seen
        sources: [ft, real]
        fields:
          CrH:
            bits: [3, 2]
            confidence: reported
            sources: [ft]
            doc: It is 0 in every real task, and what it does is not known.
          UserTag: {confidence: seen, sources: ["via:h16", real]}
          L2BfrMode: {bits: 24, doc: Repeats the bit in L2.ResultCfg.}
          BypassEOW:
            bits: 25
            confidence: reported
            sources: [ft]
            doc: It is 0 in every real task, and what it does is not known.
      BaseAddr: {rename: BaseAddrLo, offset: 0x8, points_into: ~, reset: 0}
      BaseAddrHi:
        offset: 0xc
        fieldset: dma_addr_hi
        reset: 0
        confidence: seen
        sources: [ft, real]
      RowStride: {offset: 0x10, reset: 0}
      PlaneStride: {offset: 0x14}
      DepthStride: {offset: 0x18}
      GroupStride: {offset: 0x1c}
      Fmt: {offset: 0x20, reset: unknown}
      Spare0:
        offset: 0x24
        confidence: seen
        sources: [ft, real]
        doc: The compiler writes 0xdead here.

  KernelDMASrc:
    base: 0x1900
    registers:
      MasterConfig:
        replace: true
        offset: 0x0
        fieldset: kernel_master
        reset: 0
        confidence: seen
        sources: ["via:h16", real]
        fields:
          GroupKernelReuse: {confidence: reported, sources: [ft]}
          SparseFmt: {confidence: reported, sources: [ft]}
          En: {confidence: seen, sources: [ft, real]}
          KernCfg: {confidence: reported, sources: ["via:h16", real]}
      AlignedCoeffSizePerCh:
        offset: 0x4
        confidence: reported
        sources: [ft]
        fields:
          Size:
            bits: [27, 0]
            type: raw
            doc: It is 0 in every real task, and what it does is not known.
      BaseAddrLo:
        offset: 0x8
        fieldset: dma_addr
        confidence: seen
        sources: ["via:h16", real]
        doc: Start of the task's kernel data. The bits are assumed from the tile engines.
      BaseAddrHi: {offset: 0xc, fieldset: dma_addr_hi, confidence: seen, sources: ["via:h16", real]}
      GroupStride:
        offset: 0x10
        fieldset: dma_stride
        confidence: inferred
        sources: ["via:h16"]
        doc: From one group's run-time kernel to the next.
      OCGStride:
        offset: 0x14
        fieldset: dma_stride
        confidence: seen
        sources: ["via:h16", real]
        doc: From one round of a run-time kernel's blocks to the next.
      CoeffDMAConfig:
        replace: true
        offset: 0x18
        count: 16
        fieldset: dma_config
        reset: {value: 0x20, doc: An idle engine's word is written only if its tag is not 0.}
        confidence: seen
        sources: [ft, alex, real]
        fields:
          UserTag: {confidence: seen, sources: [ft, real]}
      CoeffBaseAddr:
        offset: 0x58
        points_into: BaseAddrLo
        reset: {value: 0, doc: Seen for element 0.}
      CoeffBfrSize: {offset: 0x98, reset: 0x40}
      HeaderDMAConfig:
        offset: 0xd8
        reset: 0x20
        confidence: seen
        sources: [alex, real]
        fields:
          CacheHint: {bits: [7, 4]}
          UserTag:
            bits: [23, 16]
            confidence: seen
            sources: ["like:CoeffDMAConfig", real]
            doc: The compiler puts the task's index here.
      Unk19F4:
        offset: 0xf4
        confidence: seen
        sources: [real]
        doc: Relocated, and equal to NonlinearLUTBaseAddrLo.
      NonlinearLUTBaseAddrLo:
        offset: 0x100
        fieldset: dma_addr
        confidence: seen
        sources: ["via:h16", real]
        doc: The activation table. The bits are assumed from the tile engines.
      NonlinearLUTBaseAddrHi:
        offset: 0x104
        fieldset: dma_addr_hi
        confidence: seen
        sources: ["via:h16", real]
      HeaderBfrSize: {offset: 0x108, reset: 0x40}
      Unk1F804: {remove: true}
      Unk1F8D8: {remove: true}
      Unk1F8DC: {remove: true}
      Unk1F8E0: {remove: true}
      Unk1F8E4: {remove: true}

evidence:
  - confidence: seen
    sources: [ft, real]
    fields:
      Common: [InDepth, OutDepth, ConvCfg.Sx, ConvCfg.Sy, ConvCfg.Px, ConvCfg.Py, ConvCfg.Ox,
        ConvCfg.Oy, GroupConvCfg, TileCfg, Cfg.ShPref, Cfg.ShMin, Cfg.ShMax, Cfg.ActiveNE, TaskInfo,
        DPE]
      L2: [L2Cfg.PaddingMode]
      PE: [Cfg, BiasScale, PreScale, FinalScale]
      NE: [AccBias]
      TileDMASrc: [SrcBaseAddrLo, SrcRowStride, SrcPlaneStride, SrcDepthStride, SrcGroupStride,
        Src2BaseAddrLo, Src2RowStride, Src2PlaneStride, SrcFmt]
      TileDMADst: [BaseAddrLo, RowStride, PlaneStride, DepthStride, GroupStride, Fmt]
      KernelDMASrc: [CoeffBaseAddr, CoeffBfrSize]
  - confidence: seen
    sources: [alex, real]
    fields:
      L2: [SourceCfg.AliasPlanarSrc, SourceCfg.AliasPlanarRslt, ResultCfg]
      NE: [MACCfg]
      TileDMASrc: [SrcFmt.Truncate, SrcFmt.MemFmt]
      TileDMADst: [Fmt.Truncate, Fmt.MemFmt, Fmt.Interleave]
      KernelDMASrc: [HeaderDMAConfig.En, HeaderBfrSize]
  - confidence: seen
    sources: [ft, alex, real]
    fields:
      Common: [InDim, Cin, Cout, OutDim]
      L2: [SourceCfg.SourceType, SourceCfg.Dependent, SourceCfg.AliasConvSrc,
        SourceCfg.AliasConvRslt, SourceCfg.DMAFmt, SourceCfg.DMAInterleave]
      NE: [KernelCfg, MACCfg.OpMode, MACCfg.KernelMode, MACCfg.NonlinearMode, PostScale]
  - confidence: seen
    sources: ["via:h16", real]
    fields:
      Common: [PatchCfg, PECfg, Cfg.OutputTranspose]
      NE: [KernelCfg.AlignmentFmt, MACCfg.ArgOutputSelect]
  - confidence: seen
    sources: ["via:h15", real]
    fields:
      Common: [Cfg.TaskType]
      L2: [SourceBase, SourceChannelStride, SourceRowStride, SourceDepthStride, SourceGroupStride,
        Source2Base, Source2ChannelStride, Source2RowStride, Source2DepthStride, Source2GroupStride,
        ResultBase, ResultChannelStride, ResultRowStride, ResultDepthStride, ResultGroupStride]
      PE: [Cfg.FirstSource, Cfg.SecondSource, PreScale.FinalScaleEpsilon]
  - confidence: seen
    sources: [ft, mil, real]
    fields: {PE: [Cfg.OpMode]}
  - confidence: seen
    sources: ["via:h13", real]
    fields:
      L2: [SourceCfg.DualInput]
      PE: [Cfg.Condition]
  - confidence: reported
    sources: [ft]
    fields:
      Common: [ChCfg, TaskInfo.TaskID, TaskInfo.TaskQ]
      L2: [L2Cfg.InputReLU]
      NE: [MatrixVectorBias, AccBias.AccBiasShift]
      TileDMASrc: [Src2DepthStride, Src2GroupStride, SrcFmt.OffsetCh, SrcFmt.CmpVec, PixelOffset]
      TileDMADst: [Fmt.OffsetCh, Fmt.CmpVecFill, Fmt.CmpVec]
  - confidence: reported
    sources: [alex]
    fields:
      L2: [SourceCfg.DMACmpVec, SourceCfg.DMAOffsetCh, ResultCfg.DMACmpVec, ResultCfg.DMAOffsetCh]
      TileDMASrc: [SrcFmt.Shift]
      TileDMADst: [Fmt.Shift]
  - confidence: reported
    sources: [alex, ft]
    fields:
      NE: [KernelCfg.PalettizedEn, KernelCfg.SparseFmt, KernelCfg.GroupKernelReuse, MACCfg.BiasMode,
        MACCfg.MatrixBiasEn, MACCfg.PostScaleMode, PostScale.PostRightShift]
  - confidence: reported
    sources: ["via:h16"]
    fields:
      Common: [PECfg.Src1BroadcastC, PECfg.Src2BroadcastH, PECfg.Src2BroadcastD,
        PECfg.Src1Transpose]
  - confidence: reported
    sources: ["via:h13", real]
    fields: {PE: [Cfg.ReluEn]}
  - confidence: disputed
    sources: ["via:h16"]
    fields: {Common: [ConvCfg3d]}

  # Reset values
  - confidence: seen
    sources: [real]
    resets:
      Common: [InDepth, ChCfg, Cout, OutDepth, NECfg, ConvCfg, GroupConvCfg, PECfg]
      L2: [SourceBase, Source2Base, ResultBase]
      PE: [Cfg, BiasScale, PreScale, FinalScale]
      NE: [KernelCfg]
      KernelDMASrc: [MasterConfig, CoeffDMAConfig, CoeffBaseAddr, CoeffBfrSize, HeaderDMAConfig]
  - confidence: inferred
    sources: ["like:CoeffDMAConfig"]
    resets:
      TileDMASrc: [SrcDMAConfig, Src2DMAConfig]
      TileDMADst: [DMAConfig]
  - confidence: inferred
    sources: ["like:ResultCfg"]
    resets: {L2: [SourceCfg]}
  - confidence: inferred
    sources: [real]
    resets: {L2: [ResultCfg]}
  - confidence: inferred
    sources: ["via:h13"]
    resets:
      Common: [ConvCfg3d]
      KernelDMASrc: [HeaderBfrSize]
  - confidence: inferred
    sources: ["via:h16"]
    resets: {Common: [InDim, Cin, OutDim]}
  - confidence: inferred
    sources: ["via:h17"]
    resets:
      TileDMASrc: [SrcRowStride]
      TileDMADst: [BaseAddrLo, BaseAddrHi, RowStride]
  - confidence: unknown
    sources: [real]
    resets:
      Common: [TileCfg, TaskInfo]
      NE: [MACCfg, PostScale]
      TileDMASrc: [SrcDMAConfigExt, Src2DMAConfigExt, SrcFmt, Src2Fmt]
      TileDMADst: [Fmt]

harmless:
  - otherwise: another filler
    confidence: seen
    sources: [real]
    doc: The compiler fills this word to keep a packet whole.
    values:
      TileDMADst: {Spare0: [0, 0xdead]}
  - otherwise: a table that never arrives
    when: table
    unless: weights
    confidence: seen
    sources: [real]
    doc: A table without weights comes by a DMA channel of its own.
    values:
      KernelDMASrc: {"HeaderDMAConfig[3].En": 1, "HeaderBfrSize[3].MemBfrSize": 128}
  - reason: a copy of the table's address
    when: table
    confidence: seen
    sources: [real]
    doc: Real tasks have the same value here.
    fields:
      KernelDMASrc: [Unk19F4]
