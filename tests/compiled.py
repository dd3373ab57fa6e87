"""AArch64 code for anefw's analysis, compiled or assembled as a test needs it."""

from support import Case, needs, output_of

CLANG = ["clang", "-target", "aarch64-none-elf", "-march=armv8.5-a"]
GCC = ["aarch64-linux-gnu-gcc", "-march=armv8.5-a", "-fno-pie", "-fno-ipa-cp", "-fno-ipa-sra"]


@needs("clang", "ld.lld")
class CodeCase(Case):
    def compile(self, source, *flags, compiler=CLANG, address=0):
        """Links it at `address`, and returns the ELF file."""
        output_of(*compiler, *flags, "-ffreestanding", "-w", "-c", source,
                  "-o", self.dir / "code.o")
        output_of("ld.lld", f"-Ttext={address:#x}", "-e", "start", "-z", "max-page-size=4096",
                  self.dir / "code.o", "-o", self.dir / "code.elf")
        return self.dir / "code.elf"

    def assemble(self, text, address=0):
        """`start` is its only symbol, unless it declares others."""
        source = self.write("code.s", f".globl start\n.type start, %function\nstart:\n{text}\n")
        return self.compile(self.dir / source, address=address)
