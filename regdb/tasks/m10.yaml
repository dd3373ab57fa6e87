# The compiler target m10: H11 with 2 kernel engines in place of 8. One real task is known.
format: 1
generation: m10
extends: h11
inherit_confidence: seen
stream: {core_mask: 0x3}

blocks:
  KernelDMASrc:
    registers:
      CoeffDMAConfig: {count: 2}
      CoeffBaseAddr: {count: 2}
      CoeffBfrSize: {count: 2}
      Spare0: {count: 2}
      Spare1: {count: 2}
