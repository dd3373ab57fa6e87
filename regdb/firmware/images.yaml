# What Apple calls each firmware, and what the boot loader writes into it.
format: 1

firmware:
  confidence: reported
  sources: [omfw]

  # Globs for the files in Firmware/ane/ of a restore image, with the ids of their SoCs.
  files:
    h11_ane_fw_quin*: {generation: h11, sources: [fwnote]}
    h12_ane_fw_metis*: {generation: h12, sources: [fwnote]}
    h13_ane_fw_styx_j5x*: {ids: [0x8103], generation: h13}
    t600x_ane?_fw_eos_jc3x*: {ids: [0x6000, 0x6001, 0x6002]}
    h14_ane_fw_bia_j4xx*: {ids: [0x8112], generation: h14}
    t602x_ane?_fw_selene_rc4x*: {ids: [0x6020, 0x6021, 0x6022]}
    h15_ane_fw_themis_j51y*: {ids: [0x8122], generation: h15}
    t603x_ane0_fw_erebus_ls5x*: {ids: [0x6030]}
    t603x_ane?_fw_erebus_pc5x*: {ids: [0x6031, 0x6032, 0x6034]}
    h16_ane_fw_leto_j7x*: {ids: [0x8132], generation: h16}
    h16x_ane_fw_iaso_d8x*: {generation: h16, sources: [fwnote]}
    t604x_ane_fw_aether_brvx*: {ids: [0x6040, 0x6041]}
    h17_ane_fw_theia_d9x*: {ids: [0x8140], generation: h17}
    h17_ane_fw_theia_j73y*: {ids: [0x8142], generation: h17}
    h17_ane?_fw_hyperion_j71y*: {ids: [0x6050], generation: h17}
    h18_ane?_fw_kirkland_j8xx*: {ids: [0x8152], generation: h18}
    h18_ane_fw_apollo_v5x*: {generation: h18, sources: [fwnote]}
    h19_ane?_fw_perses_v6x*: {generation: h19, sources: [fwnote]}

  patchbay:
    STKG: {doc: Stack guard}
    SOC_: {doc: The SoC's id, is_soc_id: true}
    SOCR: {doc: The SoC's revision}
    CpAd: {doc: Address of the core's registers}
    WrAd: {doc: Address of the wrapper's registers}
    v8Fq: {doc: Timer frequency, sources: [omf]}
    TUNS: {doc: Address of the tunables, confidence: inferred, sources: [fwnote]}
    TUNZ: {doc: Size of the tunables, confidence: inferred, sources: [fwnote]}
    CSSS: {doc: Address of the chain starts, confidence: inferred, sources: [fwnote]}
    SLID: {doc: Slide, confidence: inferred, sources: [fwnote]}
    IOBA: {doc: I/O base, confidence: inferred, sources: [fwnote]}
    IOSZ: {doc: I/O size, confidence: inferred, sources: [fwnote]}
