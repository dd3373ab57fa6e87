# The chips, and what is known of their speed. docs/reference/cost.md says how the figures are used.
format: 1

chips:
  A11: {generation: unknown, doc: None of the sources ties it to a generation.}
  A12: {generation: h11, sources: [ft]}
  A13: {generation: h12, sources: [ft]}
  A14: {generation: h13, sources: [ft]}
  M1:
    generation: h13
    sources: [ft]
    figures:
      cores: {value: 16, confidence: seen, sources: [real, yoon], doc: The guide has 4.}
      peak_tops:
        value: 11.698176
        confidence: inferred
        sources: [real, mil, guide]
        doc: 4096 MACs a cycle at 1.428 GHz, which fits the compiler's estimates. The guide measured
          12 at the margin, and Apple advertises 11.
      dram_gbps:
        value: 34.133
        confidence: inferred
        sources: [real, mil]
        doc: Fits the compiler's estimates, and is half of what the memory can deliver.
      core_elements_per_ns:
        value: 11.424
        confidence: inferred
        sources: [real]
        doc: 8 a cycle at 1.428 GHz, which fits the compiler's estimates of table tasks.
      planar_elements_per_ns:
        value: 45.696
        confidence: inferred
        sources: [real]
        doc: 32 a cycle at 1.428 GHz, which fits the compiler's estimates of pooling and of sums in L2.
      kernel_kib: {value: 64, confidence: reported, sources: [yoon, guide]}
      dispatch_us:
        value: 190
        confidence: measured
        sources: [guide]
        doc: From 190 to 230 under macOS.
  A15: {generation: h14, sources: [ft]}
  M2:
    generation: h14
    sources: [ft]
    figures:
      cores: {value: 16, confidence: seen, sources: [real]}
      peak_tops: {value: 15.8, confidence: reported, sources: [apple], doc: As advertised.}
      dram_gbps:
        value: 34.133
        confidence: inferred
        sources: [real, guide]
        doc: The M1's figure, which fits most of the compiler's estimates here too. Large matrix
          products were measured to stream their weights at 51.
  A16: {generation: h15, sources: [ft]}
  M3:
    generation: h15
    sources: [ft]
    figures:
      cores: {value: 16, confidence: seen, sources: [real]}
      peak_tops: {value: 18, confidence: reported, sources: [apple], doc: As advertised.}
      dram_gbps: {value: 59.08, confidence: measured, sources: [yoon]}
      kernel_gbps:
        value: 37.99
        confidence: measured
        sources: [yoon]
        doc: It falls to between 17 and 19 where a core's stream is a multiple of 1 MiB.
  A17 Pro: {generation: h16, sources: [ft]}
  M4:
    generation: h16
    sources: [ft]
    figures:
      cores: {value: 16, confidence: seen, sources: [real]}
      peak_tops:
        value: 19.33312
        confidence: inferred
        sources: [real, mil]
        doc: 4096 MACs a cycle at 2.36 GHz, which fits the compiler's estimates.
      dram_gbps:
        value: 68.267
        confidence: inferred
        sources: [real, mil]
        doc: Fits the compiler's estimates.
      core_elements_per_ns:
        value: 13.8
        confidence: inferred
        sources: [real]
        doc: Fits the compiler's estimates of table tasks on one core.
      planar_elements_per_ns:
        value: 75.52
        confidence: inferred
        sources: [real]
        doc: 32 a cycle at 2.36 GHz, which fits the compiler's estimates of pooling and of sums in L2.
      kernel_kib: {value: 64, confidence: reported, sources: [vane]}
      dispatch_us:
        value: 110
        confidence: measured
        sources: [mil]
        doc: The least that a submission took under macOS.
  A18: {generation: h17, sources: [ft]}
  M5:
    generation: h17
    sources: [ft]
    figures:
      cores: {value: 16, confidence: reported, sources: [guide]}
      peak_tops:
        value: 19.6
        confidence: measured
        sources: [guide]
        doc: At the margin. A whole convolution reached 14.3.
      dram_gbps:
        value: 57
        confidence: inferred
        sources: [guide]
        doc: From a fit to wall times.
      kernel_gbps: {value: 145, confidence: measured, sources: [guide]}
      dispatch_us:
        value: 110
        confidence: inferred
        sources: [guide]
        doc: From the same fit.
  A19: {generation: h18, sources: [ft]}
  A20 Pro: {generation: h19, sources: [m6, ft]}
  M6: {generation: h19, sources: [m6, ft]}
