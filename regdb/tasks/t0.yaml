# The compiler target t0: H11 with 16 kernel engines in place of 8. One real task is known.
format: 1
generation: t0
extends: h11
inherit_confidence: seen
stream: {core_mask: 0xffff}

blocks:
  KernelDMASrc:
    registers:
      CoeffDMAConfig: {count: 16}
      CoeffBaseAddr: {count: 16}
      CoeffBfrSize: {count: 16}
      Spare0: {count: 16}
      Spare1: {count: 16}
