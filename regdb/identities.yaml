# A field's identity is its key in JSON, and is the same in every generation. It follows from the
# field's name, except for these.
format: 1
identities:
  # The first source keeps the plain name in the generations that have the field for others too.
  L2.SourceCfg.SourceType: L2.SourceType
  L2.SourceCfg.Dependent: L2.Dependent
  TileDMASrc.SrcDMAConfig.En: TileDMASrc.En
  TileDMASrc.SrcDMAConfig.CrH: TileDMASrc.CrH
  TileDMASrc.SrcDMAConfig.CacheHint: TileDMASrc.CacheHint
  TileDMASrc.SrcDMAConfig.CacheHintReuse: TileDMASrc.CacheHintReuse
  TileDMASrc.SrcDMAConfig.CacheHintNoReuse: TileDMASrc.CacheHintNoReuse
  TileDMASrc.SrcDMAConfig.DependencyMode: TileDMASrc.DependencyMode
  TileDMASrc.SrcFmt.FmtMode: TileDMASrc.FmtMode
  TileDMASrc.SrcFmt.Truncate: TileDMASrc.Truncate
  TileDMASrc.SrcFmt.Shift: TileDMASrc.Shift
  TileDMASrc.SrcFmt.MemFmt: TileDMASrc.MemFmt
  TileDMASrc.SrcFmt.OffsetCh: TileDMASrc.OffsetCh
  TileDMASrc.SrcFmt.Interleave: TileDMASrc.Interleave
  TileDMASrc.SrcFmt.CmpVec: TileDMASrc.CmpVec

  # From H14 on, an address has two registers.
  TileDMASrc.SrcBaseAddrLo.Addr: TileDMASrc.SrcBaseAddr
  TileDMASrc.Src2BaseAddrLo.Addr: TileDMASrc.Src2BaseAddr
  TileDMADst.BaseAddrLo.Addr: TileDMADst.BaseAddr

  # These have moved to another register, or had another name.
  TileDMASrc.SrcDMAConfigExt.CacheHintReuse: TileDMASrc.CacheHintReuse
  TileDMASrc.SrcDMAConfigExt.CacheHintNoReuse: TileDMASrc.CacheHintNoReuse
  TileDMASrc.Src2DMAConfigExt.CacheHintReuse: TileDMASrc.Src2DMAConfig.CacheHintReuse
  TileDMASrc.Src2DMAConfigExt.CacheHintNoReuse: TileDMASrc.Src2DMAConfig.CacheHintNoReuse
  L2.Source2Cfg.Dependent: L2.Source2Dependent
  Header.W6.KBase: Header.KBase0
  Header.W6.KBE: Header.KBE0
  Header.W6.RBase: Header.RBase0
  Header.W6.RBE: Header.RBE0
