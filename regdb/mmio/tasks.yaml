# The task manager and its queues. M1 chips let the host drive them; later ones, only the firmware.
format: 1
soc: [t8103, t600x]

blocks:
  tm:
    base: 0x1c24000
    doc: The task manager, which fetches tasks and starts them.
    registers:
      ADDR:
        offset: 0x0
        access: w
        hazard: dma
        confidence: reported
        sources: [eiln, m1ane, aur]
        doc: The device address of a copy of the first task.
      INFO:
        offset: 0x4
        access: w
        confidence: reported
        sources: [eiln, m1ane, aur]
        fields:
          TD_COUNT: {bits: [15, 0], doc: "The number of tasks; with 0, nothing starts."}
          TD_WORDS_M1: {bits: [31, 16], doc: "The first task's words, less one. m1ane uses 9 bits."}
      PUSH:
        offset: 0x8
        access: w
        hazard: kick
        confidence: reported
        sources: [eiln, m1ane, aur]
        doc: The doorbell.
        fields:
          PRIORITY: {bits: [7, 0], confidence: inferred, doc: No value above 0x1f has been seen.}
          QUEUE: {bits: [10, 8]}
      TQ_ENABLE:
        offset: 0xc
        access: rw
        confidence: reported
        sources: [eiln, m1ane, aur]
        fields:
          ENABLE: {bits: 12}
          BIT13: {bits: 13, confidence: unknown, doc: "Set by m1ane. On t600x, aur takes it for a halt."}
      EVENT_COUNT:
        offset: 0x14
        count: 2
        stride: 0x14
        access: r
        confidence: reported
        sources: [eiln, m1ane, aur]
        doc: The events that wait on each of the two lines.
      EVENT_INFO:
        offset: 0x18
        count: 2
        stride: 0x14
        access: r
        hazard: pop
        confidence: reported
        sources: [eiln, m1ane, aur]
        doc: The first of an event's four words. Drivers read all, and nobody knows which read pops.
        fields:
          TASK: {bits: [15, 0], confidence: inferred, doc: "At the finish, the last task's place or its id."}
          NID: {bits: [23, 16]}
          KIND: {bits: [31, 24], enum: {5: finish}, confidence: unknown, doc: A count according to m1ane.}
      EVENT_WORD1:
        offset: 0x1c
        count: 2
        stride: 0x14
        access: r
        hazard: pop
        confidence: unknown
        sources: [eiln, m1ane, aur]
      EVENT_TIME:
        offset: 0x20
        count: 2
        stride: 0x14
        access: r
        hazard: pop
        confidence: reported
        sources: [eiln, m1ane, aur]
        doc: Its unit is unknown, and may be that of timer.TIME2_LO.
      EVENT_WORD3:
        offset: 0x24
        count: 2
        stride: 0x14
        access: r
        hazard: pop
        confidence: unknown
        sources: [eiln, m1ane, aur]
      COMMITTED:
        offset: 0x44
        access: r
        confidence: reported
        sources: [eiln, m1ane, aur]
        fields:
          NID: {bits: [23, 16]}
      STATUS:
        offset: 0x54
        access: r
        confidence: reported
        sources: [eiln, m1ane, aur]
        fields:
          IDLE: {bits: 0, always_show: true}
      ERROR:
        offset: 0x58
        count: 3
        access: rw
        confidence: unknown
        sources: [eiln, aur]
        doc: eiln takes 0x22222222 for healthy, but aur saw it after a task had died.
      IRQ_ENABLE1:
        offset: 0x68
        access: w
        confidence: unknown
        sources: [eiln, m1ane, aur]
      IRQ_ACK:
        offset: 0x6c
        access: rw
        confidence: unknown
        sources: [eiln, m1ane, aur]
        doc: Drivers set bit 1 after reading the events.
      IRQ_ENABLE2:
        offset: 0x70
        access: w
        confidence: unknown
        sources: [eiln, m1ane, aur]
  tq:
    base: 0x1c25000
    doc: The eight task queues. The first index of each register is the queue.
    registers:
      STATUS:
        offset: 0x0
        count: 8
        stride: 0x148
        access: rw
        confidence: reported
        sources: [eiln, m1ane, aur, e22]
        doc: Drivers write 1 before a job and 0 after it.
      PRIORITY:
        offset: 0x10
        count: 8
        stride: 0x148
        access: rw
        confidence: reported
        sources: [eiln, m1ane, aur]
      FREE:
        offset: 0x14
        count: 8
        stride: 0x148
        access: r
        confidence: unknown
        sources: [eiln, m1ane, aur]
        doc: Perhaps the free entries. No driver reads it.
      INFO:
        offset: 0x1c
        count: 8
        stride: 0x148
        access: r
        confidence: unknown
        sources: [eiln, m1ane, aur]
        doc: No driver reads it.
        fields:
          NID: {bits: [15, 0]}
      BAR1:
        offset: 0x20
        count: [8, 32]
        stride: [0x148, 4]
        access: w
        hazard: dma
        confidence: reported
        sources: [eiln, m1ane, aur]
        doc: By queue and slot, the device address of the buffer.
      NID1:
        offset: 0xa0
        count: 8
        stride: 0x148
        access: rw
        confidence: reported
        sources: [eiln, m1ane, aur]
        fields:
          VALID: {bits: 0}
          NID: {bits: [15, 8], doc: The network id that events will carry.}
      SIZE2:
        offset: 0xa4
        count: 8
        stride: 0x148
        access: rw
        confidence: unknown
        sources: [eiln, m1ane, aur]
        doc: Of a second set, which no driver uses.
      ADDR2:
        offset: 0xa8
        count: 8
        stride: 0x148
        access: rw
        hazard: dma
        confidence: unknown
        sources: [eiln, m1ane, aur]
        doc: Of a second set, which no driver uses.
      BAR2:
        offset: 0xac
        count: [8, 32]
        stride: [0x148, 4]
        access: rw
        hazard: dma
        confidence: unknown
        sources: [eiln, m1ane, aur]
        doc: Of a second set, which no driver uses.
      NID2:
        offset: 0x12c
        count: 8
        stride: 0x148
        access: rw
        confidence: unknown
        sources: [eiln, m1ane, aur]
        doc: Of a second set, which no driver uses.
      SIZE1:
        offset: 0x130
        count: 8
        stride: 0x148
        access: rw
        confidence: reported
        sources: [eiln, m1ane, aur]
        fields:
          TD_WORDS_M1: {bits: [31, 16], doc: "The first task's words, less one."}
      ADDR1:
        offset: 0x134
        count: 8
        stride: 0x148
        access: rw
        hazard: dma
        confidence: reported
        sources: [eiln, m1ane, aur]
        doc: The device address of a copy of the first task.

windows:
  tm: {base: 0x1c24000, size: 0x1000, confidence: reported, sources: [e22, aur]}
  tq: {base: 0x1c25000, size: 0x3000, confidence: reported, sources: [e22, aur]}

sequences:
  queues:
    confidence: reported
    sources: [eiln, m1ane, aur]
    doc: After each power-up. In the first step, m1ane sets BIT13 too.
    steps:
      - tm.TQ_ENABLE.ENABLE: 1
      - tq.PRIORITY[0]: 1
      - tq.PRIORITY[1]: 2
      - tq.PRIORITY[2]: 3
      - tq.PRIORITY[3]: 4
      - tq.PRIORITY[4]: 5
      - tq.PRIORITY[5]: 6
      - tq.PRIORITY[6]: 0x1e
      - tq.PRIORITY[7]: 0x1f
      - tm.IRQ_ENABLE1: 0x4000000
      - tm.IRQ_ENABLE2: 6
  acknowledge:
    confidence: reported
    sources: [eiln, m1ane, aur]
    doc: After the events of both lines have been read.
    steps:
      - tm.IRQ_ACK[1:1]: 1

constants:
  queue: {value: 4, confidence: reported, sources: [eiln, m1ane, aur], doc: The one that drivers use.}
  network_id:
    {value: 0x40, confidence: reported, sources: [eiln, m1ane, aur], doc: The one that drivers use.}
  max_events:
    {value: 64, confidence: reported, sources: [aur], doc: A higher count is taken for an error.}
---
soc: t602x
constants:
  tasks_in_flight:
    value: 19
    confidence: reported
    sources: [omf]
    doc: The task manager takes a task when the one this far before it has finished.
blocks:
  tm:
    base: 0x1c20400
    doc: The firmware's task manager. It was read only while the power words from PS_SYS_MPM on held
      0x3ff, and reading the whole page hangs the machine.
    registers:
      TQ_ENABLE:
        offset: 0x20
        access: r
        hazard: hang
        confidence: reported
        sources: [lx, omf]
        doc: One read gave 0x803000, and another hung the machine.
        fields:
          ENABLE: {bits: 13}
      EVENT_COUNT:
        offset: 0x28
        access: r
        hazard: hang
        confidence: reported
        sources: [lx]
      COMMITTED:
        offset: 0x58
        access: r
        hazard: none
        confidence: reported
        sources: [aur2, omf]
        doc: The only one that a driver reads.
        fields:
          TASK: {bits: [15, 0], doc: "The last that was started, which may not have finished."}
          NID: {bits: [23, 16]}
      GATE:
        offset: 0x8c
        access: r
        hazard: hang
        confidence: unknown
        sources: [lx]
  tq:
    base: 0x1c20800
    doc: The firmware's eight task queues, read under the same condition as its task manager.
    registers:
      STATUS:
        offset: 0x4
        count: 8
        stride: 0x2c
        access: r
        hazard: hang
        confidence: reported
        sources: [lx]
        doc: 0x81 when idle; 0x70 was seen in a stall.
      CONFIG:
        offset: 0x10
        count: 8
        stride: 0x2c
        access: r
        hazard: hang
        confidence: unknown
        sources: [lx]
      DOORBELL:
        offset: 0x18
        count: 8
        stride: 0x2c
        access: r
        hazard: [hang, kick]
        confidence: reported
        sources: [lx]
        doc: Only the firmware may write it.
