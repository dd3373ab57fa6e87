/* libelf, with the constants that are newer than the copy which Homebrew has. */
#ifndef ANE_DISASM_ELF_ABI_H
#define ANE_DISASM_ELF_ABI_H

#include <gelf.h>
#include <stddef.h>

#ifndef EM_AARCH64
#define EM_AARCH64 183
#endif

#ifndef R_AARCH64_ABS64
#define R_AARCH64_ABS64 257
#define R_AARCH64_GLOB_DAT 1025
#define R_AARCH64_JUMP_SLOT 1026
#define R_AARCH64_RELATIVE 1027
#endif

#ifndef STT_GNU_IFUNC
#define STT_GNU_IFUNC 10
#endif

#ifndef SHT_RELR
#define SHT_RELR 19
#endif

#ifndef NT_GNU_BUILD_ID
#define NT_GNU_BUILD_ID 3
#endif

#endif
