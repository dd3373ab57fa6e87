# The figures by which layers get their places, tiles and waits. docs/reference/lowering.md says how
# they are used. The files of this folder are read only when layers are assembled, and only the
# generations that they name can have layers.
format: 1

lower:
  h13 h14 h16 h17:
    - sources: [eiln, vane, real]
      doc: An M1 and an M4 have 2 MiB of L2. That of an M2 is not published, and is taken to be no
        smaller than an M1's.
      figures:
        l2_bytes: 0x200000
        live_block_bytes: 0x10000    # for each bit of $live_blocks
    - doc: These are our own choices, which leave room for the windows and for small operands.
      figures:
        resident_bytes: 0x100000     # the largest tensor that stays in L2
        spare_l2_bytes: 0x20000      # that a tensor which is larger than this must leave free
    - sources: [vane, real]
      doc: The compiler and vane keep their tasks within these limits.
      figures:
        pixel_group: 8               # rows are worked on in multiples of this
        window_pixels: 32            # the least in a window, and what it holds beyond a strip
        most_strip_shift: 4          # ShMax
        most_block_log2: 4           # OCGSize
        small_source_block_log2: 5
        small_source_pixels: 64      # of a result's plane, up to which SmallSourceMode is set
        least_patch_log2: 4          # PatchWidth
        most_patch_log2: 9
    - sources: [vane, real]
      doc: A result whose strips are narrower than these, and than itself, is staged in a window.
        The rules are vane's for H16, and the compiler's tasks for H13 and H14 agree with them.
      figures:
        direct_strip: 32
        direct_pooling_strip: 64
        bad_last_strip: 24           # after strips of the least width, in an elementwise task
        ring_bytes: 512              # of a direct result, for each channel in hand
        planar_ring_channels: 4      # that the planar engine has in hand

  h13 h14:
    sources: [real]
    doc: The compiler waits for memory only if the task just before has written it.
    figures: {dependency_reach: 1, dependency_mode: 1, batch_dependency_mode: 1}

  h13:
    sources: [real]
    doc: The compiler has been seen to wait for a reader of scratch up to so many tasks back.
    figures: {reader_reach: 2}

  h14 h16 h17:
    sources: [real]
    doc: The compiler gives each core 2 or 4 channels to transpose where that makes one round, and
      sets SmallSourceMode in a matrix product too.
    figures: {transposing_block_log2: 2, small_runtime_kernels: 1}

  h16 h17:
    - sources: [aurora, vane, real]
      doc: DependencyInterval counts up to 15 tasks between a writer and its reader.
      figures: {dependency_reach: 16, dependency_mode: 2, batch_dependency_mode: 1}
    - sources: [vane, real]
      doc: Where there are fewer channels than cores, up to 8 cores share a channel.
      figures: {most_stack_log2: 3}
    - sources: [mil, vane]
      doc: A matrix product has its OCGStride even if it takes one round.
      figures: {states_round_stride: 1}

  h17:
    sources: [vane]
    doc: Narrower strips may go out directly here.
    figures: {direct_pooling_strip: 32, bad_last_strip: 0}
