# What else answers on t8103, as found by trial, and what must not be touched on M2 chips.
format: 1
soc: t8103

blocks:
  perf:
    base: 0x1900000
    doc: Performance counters. They do not tell weights from tiles.
    registers:
      ENABLE:
        offset: 0x8000
        access: w
        needs: PS_SYS
        confidence: unknown
        sources: [e22]
        doc: Written 0 and then 1 before the other power words are raised.
      CONTROL:
        offset: 0xc000
        width: 64
        access: rw
        confidence: reported
        sources: [e22]
        doc: 0xfff00000fff turns the counters on, and 0xfff off.
      DMA_READ_WRITE:
        offset: 0xc0b8
        width: 64
        access: r
        confidence: reported
        sources: [e22]
        doc: The bytes read and written so far.
      DMA_READ:
        offset: 0xc0c0
        width: 64
        access: r
        confidence: reported
        sources: [e22]
        doc: The bytes read so far.
  engine:
    base: 0x1c00000
    doc: The last task's registers, with buffer addresses resolved. Each unit has a copy of Common,
      which cannot be read at its own address. The lengths are those that tasks usually write.
    registers:
      L2_COMMON: {offset: 0x4000, count: 16, mirrors: 0, access: window,
        confidence: reported, sources: [e22, eiln]}
      L2: {offset: 0x4800, count: 18, mirrors: 0x4800, access: window,
        confidence: reported, sources: [e22, eiln]}
      PE_COMMON: {offset: 0x8000, count: 16, mirrors: 0, access: window,
        confidence: reported, sources: [e22, eiln]}
      PE: {offset: 0x8800, count: 4, mirrors: 0x8800, access: window,
        confidence: reported, sources: [e22, eiln]}
      NE_COMMON: {offset: 0xc000, count: 16, mirrors: 0, access: window,
        confidence: reported, sources: [e22, eiln]}
      NE: {offset: 0xc800, count: 5, mirrors: 0xc800, access: window,
        confidence: reported, sources: [e22, eiln]}
      TILE_SRC_COMMON: {offset: 0x13000, count: 16, mirrors: 0, access: window,
        confidence: reported, sources: [e22, eiln]}
      TILE_SRC: {offset: 0x13800, count: 28, mirrors: 0x13800, access: window,
        confidence: reported, sources: [e22, eiln]}
      TILE_DST_COMMON: {offset: 0x17000, count: 16, mirrors: 0, access: window,
        confidence: reported, sources: [e22, eiln]}
      TILE_DST: {offset: 0x17800, count: 7, mirrors: 0x17800, access: window,
        confidence: reported, sources: [e22, eiln]}
      WEIGHT_DMA_COMMON: {offset: 0x1f000, count: 16, mirrors: 0, access: window,
        confidence: reported, sources: [e22, eiln]}
      WEIGHT_DMA: {offset: 0x1f800, count: 62, mirrors: 0x1f800, access: window,
        confidence: reported, sources: [e22, eiln]}
      DMA_CONFIG: {offset: 0x20000, count: 4096, access: window, confidence: unknown, sources: [e22]}
  sram:
    base: 0x1c00000
    doc: The engine's own memories.
    registers:
      WEIGHTS: {offset: 0x34000, count: 16384, access: window, confidence: reported,
        sources: [e22, eiln], doc: Kernel memory.}
      TILES: {offset: 0x100000, count: 524288, access: window, confidence: reported,
        sources: [e22, eiln], doc: The 2 MiB of L2.}

# The gaps between these are not safe.
windows:
  bridge: {base: 0x0, size: 0x1000, needs: PS_SYS, confidence: reported, sources: [e22]}
  asc: {base: 0x1000000, size: 0x10020, confidence: reported, sources: [e22]}
  timers: {base: 0x1050000, size: 0x1afffc, confidence: reported, sources: [e22]}
  asc_control: {base: 0x1400000, size: 0x57100, confidence: reported, sources: [e22]}
  dart0: {base: 0x1800000, size: 0x8000, needs: PS_SYS, confidence: reported, sources: [e22]}
  dart1: {base: 0x1810000, size: 0x4000, needs: PS_SYS, confidence: reported, sources: [e22]}
  dart2: {base: 0x1820000, size: 0x4000, needs: PS_SYS, confidence: reported, sources: [e22]}
  ctrl: {base: 0x1840000, size: 0x14000, confidence: reported, sources: [e22]}
  handshake: {base: 0x1860000, size: 0x10000, confidence: reported, sources: [e22]}
  power_estimation: {base: 0x18ec000, size: 0x8000, confidence: reported, sources: [e22]}
  perf: {base: 0x1900000, size: 0xc200, confidence: reported, sources: [e22]}
  engine: {base: 0x1c04000, size: 0x1c000, confidence: reported, sources: [e22]}

sequences:
  counters_enable:
    confidence: reported
    sources: [e22]
    doc: After the tunables, and before the other power words are raised.
    steps:
      - perf.ENABLE: 0
      - perf.ENABLE: 1
  counters_start:
    confidence: reported
    sources: [e22]
    doc: Once all power words are on.
    steps:
      - perf.CONTROL: 0xfff00000fff
---
soc: t602x
blocks:
  forbidden:
    base: 0x1854000
    doc: Where a read has aborted, or hung the machine.
    registers:
      FATAL_READ:
        {offset: 0, count: 966656, access: window, hazard: hang, confidence: reported, sources: [aur2]}
      M1_ENGINE:
        offset: 0x3b0000
        count: 36864
        access: window
        hazard: hang
        confidence: reported
        sources: [aur2, omf]
        doc: M1 chips have their engine and task manager here, and those addresses abort on this one.
---
soc: t8112
blocks:
  forbidden:
    base: 0x1854000
    registers:
      ASSUMED_FATAL:
        offset: 0
        count: 1003520
        access: window
        hazard: hang
        confidence: inferred
        sources: [aur2]
        doc: Untried. Reads here hang t602x, and M1 chips have their task manager here.
