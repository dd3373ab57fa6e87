# Who found out what. docs/reference/evidence.md says which reading is taken where they disagree.
format: 1

sources:
  real:
    repository: several
    commit: unknown
    licence: those of the publishers
    doc: Output of Apple's compiler, as published in AlexAltea/ane, tinygrad/tinygrad, allbilly/ane,
      allbilly/ANETools, eiln/ane and eiln/m1n1, and by mil and m6.
  ab:
    repository: allbilly/ane
    commit: "3b9a63f"
    licence: none stated
    doc: Register experiments on an M1 under Linux.
  alex:
    repository: AlexAltea/ane
    commit: "e397b69"
    licence: MIT
    doc: H14's descriptor as a C structure, in src/libane/td_v11.h.
  ant:
    repository: antgroup-skyward/ANETools
    commit: "5bd53ed"
    licence: LGPL-2.1
    doc: A disassembler for H11, in ANEDisassembler/ANETD.c.
  apple:
    repository: Apple's announcements
    commit: unknown
    licence: not applicable
    doc: The advertised peaks of the M2 and M3, as the press and Wikipedia's "Neural Engine" quote them.
  aurora:
    repository: aurora-silicon/linux
    commit: unknown
    licence: not checked
    doc: Reset values tried on H16 and H17, in drivers/accel/ane/ane_h16_tasks.h.
  eiln:
    repository: eiln/ane
    commit: unknown
    licence: MIT
    doc: Eileen Yoon's Linux driver and its library.
  ft:
    repository: freedomtan/coreml_to_ane_hwx
    commit: "ce54664"
    licence: BSD-3-Clause
    doc: Maps, a C header, a name list and a parser, in hwx_dump/. H19 is from 8e2fd4e and 5b6c32b.
  ft2:
    repository: freedomtan/coreml_to_ane_hwx
    commit: "0da81de, 577426f, f287ef0"
    licence: BSD-3-Clause
    doc: Later studies by the author of ft, in docs/ and literate/.
  guide:
    repository: sbryngelson/ane-guide
    commit: "9eb1afe"
    licence: CC BY 4.0
    doc: Chapters 7, 12, 18, 20, 23 and 35, and appendix C.
  m6:
    repository: 751K/Apple-Neural-Engine-Microarchitecture-Study-M6
    commit: "5371102"
    licence: MIT
    doc: Layouts of H19 and later, in notes/hwx_h18g.md. Cited for H17 and H18 where unchanged.
  mil:
    repository: joshuaswarren/mil-hwx-compiler
    commit: "d6ba0fe, e258e71, 58d914a, 6f46c6a, a423073, 077a3e8, ce51687"
    licence: MIT
    doc: Field notes and decoded compiler output in research/, and its own programs in plugins/.
  str:
    repository: not identified
    commit: unknown
    licence: unknown
    doc: Assertion strings of ANECompiler 8.2 and 8.3, from a public release diff. Names only.
  tg:
    repository: tinygrad/tinygrad
    commit: "9b14e8c"
    licence: MIT
    doc: H13, probed bit by bit from Apple's debug printer, in extra/accel/ane/lib/aneregs.json.
  vane:
    repository: aurora-silicon/vane
    commit: "a5c589c, ce89177, 7eaf6eb"
    licence: MIT
    doc: A compiler that its authors say is verified on H16 and H17; see Vane/Register.lean.
  yoon:
    repository: eiln.github.io
    commit: unknown
    licence: not checked
    doc: Eileen Yoon's articles posts/ane.html and posts/ane-dma.html.
  lx:
    repository: joshuaswarren/ane-linux-experiments
    commit: unknown
    licence: not checked
    doc: Runs on an M1 and an M1 Max under Linux, with logs in receipts/.
  m1c:
    repository: AsahiLinux/m1n1
    commit: "7c7716b"
    licence: MIT
    doc: The proxy, the power manager and the DARTs, in src/.
  m1p:
    repository: AsahiLinux/m1n1
    commit: "7c7716b"
    licence: MIT
    doc: The Python client with its register maps and tracers, in proxyclient/m1n1/.
  m1ane:
    repository: AsahiLinux/m1n1
    commit: "7c7716b"
    licence: MIT
    doc: Eileen Yoon's bare-metal driver, in proxyclient/m1n1/{hw,fw}/ane.py.
  e22:
    repository: eiln/m1n1
    commit: branch ane-2022
    licence: MIT
    doc: Her earlier experiments and notes, in proxyclient/m1n1/ane/.
  aur:
    repository: aurora-silicon/linux
    commit: unknown
    licence: not checked
    doc: The driver for M1 chips, in drivers/accel/ane/.
  aur2:
    repository: aurora-silicon/linux
    commit: unknown
    licence: not checked
    doc: The driver for t6021, in drivers/accel/ane/ane_t6021*.
  hitori:
    repository: hitori-chan/linux
    commit: unknown
    licence: not checked
    doc: A driver for the M3, written from the t603x firmware; see drivers/accel/apple_ane/ane-hwx.c.
  om:
    repository: joshuaswarren/omarchy-ane
    commit: "02a2601"
    licence: not checked
    doc: Another driver for M1 and M2 chips; what it learnt is in CHANGELOG.md.
  omdt:
    repository: joshuaswarren/omarchy-ane
    commit: unknown
    licence: not checked
    doc: Device-tree overlays, in packaging/dt/.
  omf:
    repository: joshuaswarren/omarchy-ane
    commit: unknown
    licence: not checked
    doc: Findings from bringing up t6021, in docs/ and receipts/.
  omfw:
    repository: joshuaswarren/omarchy-ane
    commit: unknown
    licence: not checked
    doc: Firmware files by chip in receipts/, and their layout in ane/t6021/ane_fw_validate.h.
  lxfw:
    repository: joshuaswarren/ane-linux-experiments
    commit: "e4881614"
    licence: not checked
    doc: The command table of t602x's firmware, in receipts/2026-09-18-h14-w2-protocol-decode/.
  fwnote:
    repository: not identified
    commit: unknown
    licence: unknown
    doc: Public listings of firmware file names, and notes on the GPU's firmware, which has the
      same patchbay tags.
