#include "MxBase/Runtime/Cuda/GpuBinary.h"

#include <elf.h>

#include <string_view>

#include "MxBase/Runtime/BinaryReading.h"

namespace MxBase {
namespace {

struct FatbinHeader {
  uint32_t magic;
  uint16_t version;
  uint16_t headerBytes;
  uint64_t contentBytes;
};

void CheckCubin(std::span<const std::byte> binary) {
  const auto header = ReadPart<Elf64_Ehdr>(binary, 0, "the ELF header");
  if (header.e_machine != EM_CUDA) {
    Fail(ErrorCode::Unsupported, "it was built for a CPU, but a GPU takes a cubin, a fatbin or PTX");
  }
  CheckHolds(binary, header.e_phoff, uint64_t{header.e_phnum} * header.e_phentsize, "the program headers");
  CheckHolds(binary, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr), "the section headers");
  for (size_t i = 0; i < header.e_shnum; ++i) {
    const auto section = ReadPart<Elf64_Shdr>(binary, header.e_shoff + i * sizeof(Elf64_Shdr), "a section header");
    // Some of NVIDIA's own types take no room in the file either.
    const bool inFile = section.sh_type != SHT_NOBITS && section.sh_type < SHT_LOPROC;
    if (inFile) CheckHolds(binary, section.sh_offset, section.sh_size, "a section");
  }
}

}  // namespace

void CheckGpuBinary(std::span<const std::byte> binary) {
  const std::string_view text(reinterpret_cast<const char*>(binary.data()), binary.size());
  if (text.starts_with(ELFMAG)) return CheckCubin(binary);
  if (text.starts_with("\x50\xED\x55\xBA")) {
    const auto header = ReadPart<FatbinHeader>(binary, 0, "the fatbin's header");
    return CheckHolds(binary, header.headerBytes, header.contentBytes, "the fatbin's content");
  }
  if (text.find(".version") == std::string_view::npos || text.find(".target") == std::string_view::npos) {
    Fail(ErrorCode::InvalidArgument, "it is not a cubin, a fatbin or PTX");
  }
}

}  // namespace MxBase
