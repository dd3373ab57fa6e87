# The forms of task that each generation is known to run, and their limits. A layer that needs a
# form which is not given here is built from those that are; docs/reference/lowering.md says how.
format: 1

lower:
  h13 h14 h16 h17:
    - sources: [yoon, vane, real]
      doc: A core of an M1 is reported to hold 64 KiB, and the compiler splits a layer to stay within
        that. Where the source is small it does not, and lets about 320 KiB stream through.
      figures:
        kernel_bytes: 0x10000
        streamed_kernel_bytes: 0x50100
    - sources: [vane, real]
      doc: The fields hold more, but no real task has a larger stride, and vane no larger window.
      figures:
        most_kernel_size: 15
        most_stride: 2
        most_pool_size: 5    # in the planar engine

  h13 h14:
    sources: [guide, real]
    doc: The compiler's grouped convolutions, its upsampling, and a palette of 4 bits were rebuilt
      to their hashes. One of 8 bits is reported.
    figures:
      kernel_groups: 1         # a stored kernel may have groups
      upsampling: 2            # the factor that one task writes, along both axes
      repeats_edges: 1         # a kernel's padding may
      palette_widths: 0x110    # bit n for indices of n bits

  h13:
    - sources: [real]
      doc: The compiler pads with a kernel of masks alone. Its matrix products take a plain row for
        each core, and a task for each matrix of a batch.
      figures:
        binary_kernels: 1
        runtime_block: 1    # the most outputs in a block of a kernel that is made at run time
    - sources: [ab]
      doc: An M1 ran a dense kernel of uint8, without zero points or a palette.
      figures:
        uint8_kernels: 1

  h14:
    sources: [real]
    doc: The compiler's matrix product has blocks of four outputs.
    figures:
      runtime_block: 4

  h14 h16 h17:
    sources: [mil, vane, real]
    doc: The compiler has the cores take a maximum or a sum over so many channels.
    figures:
      folded_channels: 4096

  h16 h17:
    - sources: [mil, real]
      doc: The compiler's matrix product has blocks of eight outputs. It fetches a broadcast operand
        like any other, where earlier generations copy it to L2 first.
      figures:
        runtime_block: 8
        fetches_broadcasts: 1
    - sources: [mil, vane]
      doc: These are vane's forms. An M4 also ran the compiler's kernels of int8.
      figures:
        runtime_groups: 1        # a batch of matrix products is one task
        integer_kernels: 1       # and zero points and a scale for each output, if dense
        palette_widths: 0x156
        planar_averages: 1
        most_core_pool_size: 7   # of a maximum; vane refuses some that are larger
