# Only the subtype is stored in a container. Descriptor versions are Apple's, and do not rise in
# step with it. Where a bare stream fits several generations, the first one here is assumed.
format: 1
default_generation: h13    # the best known

generations:
  h11: {subtype: 1, framing: linked, descriptor_version: 5, targets: [h11], sources: [ft, real]}
  h12: {subtype: 3, framing: linked, descriptor_version: 6, targets: [h12], sources: [ft, real]}
  m10:
    subtype: 0
    framing: linked
    descriptor_version: 5
    targets: [m10]
    sources: [ft, alex, real]
    doc: H11's layout with 2 cores. No chip is known.
  t0:
    subtype: 2
    framing: linked
    descriptor_version: 4
    targets: [t0]
    sources: [ft, alex, real]
    doc: H11's layout with 16 cores. No chip is known.
  h13:
    subtype: 4
    framing: linked
    descriptor_version: 7
    targets: [h13, h13g, t1]
    linux: {abi: 1}
    sources: [ft, guide, m6, real, om]
    doc: It adds the planar engine, depth and a second source, and has a longer header.
  h14:
    subtype: 5
    framing: sized
    descriptor_version: 11
    targets: [h14]
    linux: {abi: 2}
    sources: [ft, real, om]
    doc: A task states its own size, starts from reset values and names buffer slots in its
      packets. Every block but Common moves, and addresses take two words.
  h15:
    subtype: 6
    framing: sized
    descriptor_version: 8
    targets: [h15]
    sources: [ft, real]
    doc: The blocks move to where later generations keep them. The planar engine's scalars become
      fp32, and CacheDMA is new.
  h16:
    subtype: 7
    framing: sized
    descriptor_version: 17
    targets: [h16]
    linux:
      abi: 3
      registers: [0x0-0x58, 0x4100-0x41a0, 0x44d0, 0x4500-0x4538, 0x4900-0x492c, 0x4d00-0x4e40,
        0x5100-0x5150, 0x5500-0x561c, 0x5900-0x592c]
    sources: [ft, mil, aurora]
    doc: Each dimension gets a register of its own, L2 an index source, and the header a word.
  h17:
    subtype: 9
    framing: sized
    descriptor_version: 19
    targets: [h17, h17g]
    linux:
      abi: 3
      lenient: true
      registers: [0x0-0x58, 0x4100-0x41a0, 0x44d0, 0x4500-0x4538, 0x4900-0x492c, 0x4d00-0x4e40,
        0x5100-0x5150, 0x5500-0x561c, 0x5900-0x592c]
    sources: [ft, mil, guide, aurora]
    doc: It adds one-dimensional Winograd, zero detection, palette blocks and trace words.
  h18:
    subtype: 10
    framing: sized
    descriptor_version: 20
    targets: [h18]
    sources: [ft, mil]
    doc: Formats take 3 bits and gain e4m3. Data-set words push the tile engines' registers up.
  h19:
    subtype: 11
    framing: sized
    descriptor_version: 24
    targets: [h19, h18g]
    sources: [m6, ft]
    doc: A new word pushes most of NE up. The target h18g, for the M6, belongs here and not to H18.

  # Known to exist, but not how to decode.
  m11:
    subtype: 8
    descriptor_version: 10
    targets: [m11]
    sources: [m6]
    doc: One convolution writes H15's source, L2 and NE addresses. The task header is unknown.
  m12:
    subtype: 17
    descriptor_version: 26
    targets: [m12]
    sources: [m6]
    doc: Compiles to another format, which is unknown.

  # According to m6, subtypes 12, 14 and 16 (descriptor versions 31, 36 and 28) exist in the
  # compiler without a target; 31 has H19's Common fields and 36 adds MX formats. Subtype 13 has
  # neither target nor descriptor. Subtypes 15 and 18 to 20 are the targets u1 to u4, which compile
  # to an unknown format.
