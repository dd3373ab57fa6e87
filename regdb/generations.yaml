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
    sources: [ft, guide, m6, real]
  h14: {subtype: 5, framing: sized, descriptor_version: 11, targets: [h14], sources: [ft, real]}
  h15: {subtype: 6, framing: sized, descriptor_version: 8, targets: [h15], sources: [ft, real]}
  h16: {subtype: 7, framing: sized, descriptor_version: 17, targets: [h16], sources: [ft, mil]}
  h17:
    subtype: 9
    framing: sized
    descriptor_version: 19
    targets: [h17, h17g]
    sources: [ft, mil, guide]
  h18: {subtype: 10, framing: sized, descriptor_version: 20, targets: [h18], sources: [ft, mil]}
  h19:
    subtype: 11
    framing: sized
    descriptor_version: 24
    targets: [h19, h18g]
    sources: [m6, ft]
    doc: The target h18g, for the M6, belongs here and not to H18.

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
