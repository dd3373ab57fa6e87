# The words at the very start of the aperture. Only the values that go into them are known.
format: 1
soc: [t8103, t602x]

blocks:
  bridge:
    base: 0
    doc: Tunables of the bridge to the SoC's fabric.
    registers:
      TUNABLE_000: {offset: 0x0, access: rw, confidence: unknown, sources: [m1ane, aur2]}
      TUNABLE_038: {offset: 0x38, access: rw, confidence: unknown, sources: [m1ane, aur2]}
      TUNABLE_03C: {offset: 0x3c, access: rw, confidence: unknown, sources: [m1ane, aur2]}
      TUNABLE_400: {offset: 0x400, access: rw, confidence: unknown, sources: [m1ane, aur2]}
      TUNABLE_410: {offset: 0x410, access: rw, confidence: unknown, sources: [m1ane, aur2]}
      TUNABLE_420: {offset: 0x420, access: rw, confidence: unknown, sources: [m1ane, aur2]}
      TUNABLE_430: {offset: 0x430, access: rw, confidence: unknown, sources: [m1ane, aur2]}
      TUNABLE_600: {offset: 0x600, access: rw, confidence: unknown, sources: [m1ane, aur2]}
      TUNABLE_738: {offset: 0x738, access: rw, confidence: unknown, sources: [m1ane, aur2]}
      TUNABLE_798: {offset: 0x798, access: rw, confidence: unknown, sources: [m1ane, aur2]}
      TUNABLE_7F8: {offset: 0x7f8, access: rw, confidence: unknown, sources: [m1ane, aur2]}
      TUNABLE_900: {offset: 0x900, access: rw, confidence: unknown, sources: [m1ane, aur2]}

sequences:
  tunables:
    confidence: reported
    sources: [m1ane, aur2]
    doc: Written at power-up. Linux runs t600x without any.
    steps:
      - bridge.TUNABLE_000: 0x10
      - bridge.TUNABLE_038: 0x50020
      - bridge.TUNABLE_03C: 0xa0030
      - bridge.TUNABLE_400: 0x40010001
      - bridge.TUNABLE_600: 0x1ffffff
      - bridge.TUNABLE_738: 0x200020
      - bridge.TUNABLE_798: 0x100030
      - bridge.TUNABLE_7F8: 0x100000a
      - bridge.TUNABLE_900: 0x101
      - bridge.TUNABLE_410: 0x1100
      - bridge.TUNABLE_420: 0x1100
      - bridge.TUNABLE_430: 0x1100
---
soc: t8103
blocks:
  bridge: {needs: PS_SYS}
---
soc: t602x
blocks:
  bridge:
    registers:
      PREBOOT:
        offset: 0xb38
        count: 3
        stride: 0x60
        access: w
        hazard: reset
        confidence: unknown
        sources: [aur2]
        doc: Writing 0x01ff01ff has hung t6021.
