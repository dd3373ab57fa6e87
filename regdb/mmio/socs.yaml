# Where each SoC has its engines. A live machine's own device tree counts for more than this.
# M2 chips have the bases of M1 chips and another layout, so an address does not tell the SoC.
format: 1

socs:
  t8103:
    ids: [0x8103]
    chip: M1
    aperture: 0x2000000
    dart: t8020
    compatible: ["apple,t8103-ane"]
    engine_offset: 0x1c04000
    units:
      ane: {base: 0x26a000000, power_manager: 0x23b700000, irq: 416, dart_irq: 417, driven_by: host}
    confidence: reported
    sources: [eiln, omdt, m1ane]
    doc: M1.
  t600x:
    ids: [0x6000, 0x6001, 0x6002]
    chip: M1
    aperture: 0x2000000
    dart: t6000
    compatible: ["apple,t6000-ane"]
    engine_offset: 0x1c04000
    units:
      ane0:
        base: 0x284000000
        power_manager: 0x28e080000
        irq: 770
        dart_irq: 771
        driven_by: host
        doc: Linux drives it. Nobody is known to have done so from m1n1.
      ane1:
        base: 0x508000000
        power_manager: 0x28e680000
        irq: 797
        dart_irq: 798
        doc: On t6001 and t6002. Its SYS and CPU power words are at 0x268 and 0x270; the others
          start at 0x4000 (m1ane) or 0xc000 (omdt). Apple's tree gives its power manager 0x100 higher.
      ane2: {base: 0x2284000000, power_manager: 0x228e080000, doc: "ane0 of t6002's second die."}
      ane3: {base: 0x2508000000, power_manager: 0x228e680000, doc: "ane1 of t6002's second die."}
    confidence: reported
    sources: [eiln, omdt, m1ane]
    doc: M1 Pro, Max and Ultra. The registers are those of ane0.
  t8112:
    ids: [0x8112]
    chip: M2
    aperture: 0x2000000
    dart: t8110
    compatible: ["apple,t8112-ane"]
    units:
      ane:
        base: 0x26a000000
        power_manager: 0x23b700000
        irq: 520
        dart_irq: 521
        driven_by: firmware
        doc: Nobody is known to have tried it.
    confidence: reported
    sources: [eiln, omdt]
    doc: M2.
  t602x:
    ids: [0x6020, 0x6021, 0x6022]
    chip: M2
    aperture: 0x2000000
    dart: t8110
    compatible: ["apple,t6020-ane", "apple,t6021-ane", "apple,t6022-ane"]
    units:
      ane0:
        base: 0x284000000
        power_manager: 0x28e080000
        irq: 884
        dart_irq: 885
        driven_by: firmware
    confidence: reported
    sources: [eiln, omdt]
    doc: M2 Pro, Max and Ultra.

  # Of these, neither the power words nor any register is known, and the nodes' names are assumed.
  t8122:
    ids: [0x8122]
    chip: M3
    aperture: 0x2000000
    dart: t8110
    units:
      ane: {base: 0x310000000, power_manager: 0x2d0700000}
    confidence: reported
    sources: [omdt]
    doc: M3.
  t6030:
    ids: [0x6030]
    chip: M3
    aperture: 0x2000000
    dart: t8110
    units:
      ane0: {base: 0x308000000, power_manager: 0x350700000}
    confidence: reported
    sources: [omdt]
    doc: M3 Pro.
  t6031:
    ids: [0x6031]
    chip: M3
    aperture: 0x2000000
    dart: t8110
    units:
      ane0: {base: 0x3c8000000, power_manager: 0x292280000}
    confidence: reported
    sources: [omdt]
    doc: M3 Max.
  t8132:
    ids: [0x8132]
    chip: M4
    aperture: 0x2000000
    dart: t8110
    units:
      ane: {base: 0x500000000, power_manager: 0x380700000, irq: 629, dart_irq: 630}
    confidence: reported
    sources: [omdt]
    doc: M4. Its DARTs are 0x20000 apart.
  t6041:
    ids: [0x6041]
    chip: M4
    aperture: 0x2000000
    dart: t8110
    units:
      ane0:
        base: 0x484000000
        power_manager: 0x502280000
        irq: 1054
        dart_irq: 1055
        driven_by: firmware
    confidence: reported
    sources: [omdt, aur]
    doc: M4 Max. Its DARTs are 0x20000 apart.
