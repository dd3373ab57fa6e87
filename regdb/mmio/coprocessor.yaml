# The Arm core that runs the firmware (ASC), with its timers, mailbox and handshake words.
format: 1
soc: [t8103, t600x, t602x]

blocks:
  asc:
    base: 0x1000000
    doc: The coprocessor that runs the firmware.
    registers:
      DEBUG:
        offset: 0x10000
        count: 1024
        access: window
        hazard: hang
        confidence: reported
        sources: [omf]
        doc: While it is locked, a read at 0x80 resets t6001; t6021 gives zero. The length is assumed.
      RVBAR:
        offset: 0x50000
        width: 64
        access: rw
        hazard: reset
        confidence: reported
        sources: [aur2, omf, m1ane]
        doc: The reset vector, which must not be written once it is latched. m1ane gives it 32 bits.
        fields:
          LATCHED: {bits: 0}
  timer:
    base: 0x1160000
    doc: Free-running counters. They are not the engine's clock.
    registers:
      TIME0_LO: {offset: 0x8, access: r, confidence: reported, sources: [m1ane, aur2, lx]}
      TIME2_LO: {offset: 0x10000, access: r, confidence: reported, sources: [m1ane, aur2, lx]}
      TIME2_HI: {offset: 0x10004, access: r, confidence: reported, sources: [m1ane, guide, aur2, lx]}
  ctrl:
    base: 0x1840000
    doc: Between the host and the firmware.
    registers:
      SCRATCH:
        offset: 0x48
        count: 8
        access: rw
        confidence: reported
        sources: [m1ane, aur2, omf]
        doc: The handshake while the firmware boots.

constants:
  timer_hz:
    value: 24000000
    confidence: measured
    sources: [lx]
    doc: On t6001, idle and busy, and on t6021.
---
soc: [t8103, t600x]
blocks:
  timer:
    registers:
      TIME0_HI: {offset: 0xc, access: r, confidence: inferred, sources: [m1ane, lx]}
      TIME1_LO: {offset: 0x8008, access: r, confidence: reported, sources: [m1ane, lx]}
      TIME1_HI: {offset: 0x800c, access: r, confidence: inferred, sources: [m1ane, lx]}
      TIME3_LO: {offset: 0x18000, access: r, confidence: reported, sources: [m1ane, lx]}
      TIME3_HI:
        offset: 0x18004
        access: r
        confidence: reported
        sources: [m1ane, guide, lx]
        doc: The firmware reads both halves in one access.
---
soc: t8103
constants:
  timer_hz: {confidence: inferred, doc: Measured on t6001 and t6021 only.}

# These lie in a window that is otherwise safe to read, and are taken to be as on t600x and t602x.
blocks:
  asc:
    registers:
      CPU_CONTROL:
        offset: 0x400044
        access: w
        hazard: [hang, kick]
        confidence: inferred
        sources: [omf]
        doc: Not safe to read on t6001. Once the firmware runs, the host cannot submit until a reboot.
      EVENT: {offset: 0x400818, access: r, hazard: pop, confidence: inferred, sources: [omf]}
      EVENT_STATUS: {offset: 0x400820, access: r, hazard: pop, confidence: inferred, sources: [omf]}
  mbox:
    base: 0x1408000
    doc: Messages to and from the firmware.
    registers:
      SEND:
        {offset: 0x800, count: 2, width: 64, access: w, hazard: kick, confidence: inferred, sources: [aur2]}
      RECV:
        {offset: 0x830, count: 2, width: 64, access: r, hazard: pop, confidence: inferred, sources: [aur2]}
---
soc: [t8103, t602x]
blocks:
  ctrl:
    registers:
      VERSION: {offset: 0, access: r, confidence: reported, sources: [m1ane, aur2]}
---
soc: [t600x, t602x]
blocks:
  asc:
    registers:
      CPU_CONTROL:
        offset: 0x400044
        access: w
        hazard: kick
        confidence: reported
        sources: [aur2, omf]
        doc: Written 0 and then RUN, once after each boot.
        fields:
          RUN: {bits: 4}
      CPU_STATUS:
        offset: 0x400048
        access: r
        confidence: reported
        sources: [omf, m1p]
        doc: It goes from 0x2a to 0x28 when the core starts.
        fields:
          RUNNING: {bits: 0, confidence: unknown, doc: Not set even after the start.}
          STOPPED: {bits: 1}
          IDLE: {bits: 5}
---
soc: t600x
blocks:
  asc:
    registers:
      CPU_CONTROL:
        hazard: [hang, kick]
        sources: [omf]
        doc: Not safe to read on t6001. Once the firmware runs, the host cannot submit until a reboot.
---
soc: [t8112, t602x]
blocks:
  ctrl:
    base: 0x1840000
    doc: Between the host and the firmware.
    registers:
      DOORBELL:
        offset: 0x4000
        access: w
        hazard: kick
        confidence: reported
        sources: [aur2]
        doc: A bit for each channel of commands.
      DOORBELL_PENDING: {offset: 0xc000, access: r, confidence: reported, sources: [aur2]}
      DOORBELL_ACK:
        offset: 0x10000
        access: w
        hazard: kick
        confidence: reported
        sources: [aur2]
        doc: Takes the bits that were pending.
---
soc: t602x
fieldsets:
  mailbox_control:
    ENABLE: {bits: 0}
    WPTR: {bits: [11, 8]}
    RPTR: {bits: [15, 12]}
    FULL: {bits: 16}
    EMPTY: {bits: 17}
    OVERFLOW: {bits: 18}
    COUNT: {bits: [23, 20]}
blocks:
  asc:
    registers:
      EVENT:
        offset: 0x400818
        access: r
        hazard: pop
        confidence: reported
        sources: [omf]
        doc: A read takes the event away from the firmware.
        fields:
          SOURCE: {bits: [9, 0]}
          TYPE: {bits: [18, 16]}
      EVENT_STATUS:
        offset: 0x400820
        access: r
        hazard: pop
        confidence: unknown
        sources: [omf]
        doc: A read may consume an event too.
  mbox:
    base: 0x1408000
    doc: Messages to and from the firmware.
    registers:
      SEND_CTRL:
        {offset: 0x110, fieldset: mailbox_control, access: rw, confidence: reported, sources: [aur2]}
      RECV_CTRL:
        {offset: 0x114, fieldset: mailbox_control, access: rw, confidence: reported, sources: [aur2]}
      SEND:
        offset: 0x800
        count: 2
        width: 64
        access: w
        hazard: kick
        confidence: reported
        sources: [aur2]
      RECV:
        offset: 0x830
        count: 2
        width: 64
        access: r
        hazard: pop
        confidence: reported
        sources: [aur2]
        doc: Element 0 is read first.
