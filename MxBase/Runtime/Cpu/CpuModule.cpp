#include "MxBase/Runtime/Cpu/CpuModule.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstring>

#include "MxBase/Core/Fail.h"
#include "MxBase/Runtime/BinaryReading.h"

namespace MxBase {
namespace {

using ElfHeader = ElfW(Ehdr);
using ProgramHeader = ElfW(Phdr);

// The header of the file that holds this code says what this process can run.
const ElfHeader& OwnHeader() {
  Dl_info info{};
  if (dladdr(reinterpret_cast<void*>(&OwnHeader), &info) == 0) {
    Fail(ErrorCode::Unsupported, "a statically linked program cannot load modules");
  }
  return *static_cast<const ElfHeader*>(info.dli_fbase);
}

std::string Architecture(const ElfHeader& header) {
  const bool bigEndian = header.e_ident[EI_DATA] == ELFDATA2MSB;
  const bool swapped = header.e_ident[EI_DATA] != OwnHeader().e_ident[EI_DATA];
  const int machine = swapped ? __builtin_bswap16(header.e_machine) : header.e_machine;
  std::string name = fmt::format("ELF machine {}", machine);
  for (const auto& [number, known] :
       {std::pair(EM_X86_64, "x86-64"), std::pair(EM_386, "x86"), std::pair(EM_ARM, "Arm"),
        std::pair(EM_AARCH64, "AArch64"), std::pair(EM_CUDA, "CUDA")}) {
    if (number == machine) name = known;
  }
  return fmt::format("{} ({}-bit{})", name, header.e_ident[EI_CLASS] == ELFCLASS64 ? 64 : 32,
                     bigEndian ? ", big-endian" : "");
}

void WriteAll(int descriptor, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) Fail(ErrorCode::Io, "cannot copy it to a memory file: {}", SystemErrorText());
    if (count > 0) bytes = bytes.subspan(static_cast<size_t>(count));
  }
}

// dlopen answers a path that it has seen with the old library, and some libraries outlast dlclose, while descriptors
// are reused. So each load spells its path differently: its number in binary, with "/" for 0 and "./" for 1.
std::string UnusedPath(int descriptor) {
  static std::atomic<uint64_t> loads = 0;
  // To a debugger, "self" would be the debugger.
  std::array<char, 32> process{};
  const bool named = readlink("/proc/self", process.data(), process.size() - 1) > 0;
  std::string path = fmt::format("/proc/{}/fd/", named ? process.data() : "self");
  for (uint64_t bits = loads++; bits != 0; bits /= 2) path += bits % 2 == 1 ? "./" : "/";
  return path + std::to_string(descriptor);
}

}  // namespace

// dlopen maps segments without looking at the file's size, and dies of SIGBUS when it touches a page past the end.
void CheckSharedObject(std::span<const std::byte> binary) {
  if (std::memcmp(binary.data(), ELFMAG, std::min<size_t>(binary.size(), SELFMAG)) != 0) {
    Fail(ErrorCode::InvalidArgument, "it is not an ELF file; the CPU takes a shared object");
  }
  const auto header = ReadPart<ElfHeader>(binary, 0, "the ELF header");
  if (const std::string its = Architecture(header), ours = Architecture(OwnHeader()); its != ours) {
    Fail(ErrorCode::Unsupported, "it was built for {}, but this machine is {}", its, ours);
  }
  if (header.e_type != ET_DYN || header.e_phentsize != sizeof(ProgramHeader)) {
    Fail(ErrorCode::InvalidArgument, "it is an ELF file, but not a shared object; link it with -shared");
  }
  CheckHolds(binary, header.e_phoff, header.e_phnum * sizeof(ProgramHeader), "the program headers");
  for (size_t i = 0; i < header.e_phnum; ++i) {
    const auto segment =
        ReadPart<ProgramHeader>(binary, header.e_phoff + i * sizeof(ProgramHeader), "a program header");
    if (segment.p_filesz > 0) CheckHolds(binary, segment.p_offset, segment.p_filesz, "a segment");
  }
  // These come last, so they show a cut that spares the segments.
  CheckHolds(binary, header.e_shoff, uint64_t{header.e_shnum} * header.e_shentsize, "the section headers");
}

CpuModule::MemoryFile::MemoryFile() : descriptor(memfd_create("mxbase-kernels", MFD_CLOEXEC)) {
  if (descriptor < 0) Fail(ErrorCode::Io, "cannot make a memory file: {}", SystemErrorText());
}

CpuModule::MemoryFile::~MemoryFile() {
  close(descriptor);
}

// Files come this way too. A copy has an inode of its own, which dlopen cannot take for an earlier build of the file,
// and nobody can cut it short while it is mapped.
CpuModule::CpuModule(std::span<const std::byte> binary) : library_(nullptr, &dlclose) {
  CheckSharedObject(binary);
  WriteAll(file_.descriptor, binary);
  const std::string path = UnusedPath(file_.descriptor);
  library_.reset(dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL));
  if (!library_) {
    std::string_view reason = dlerror();
    if (reason.starts_with(path + ": ")) reason.remove_prefix(path.size() + 2);
    Fail(ErrorCode::InvalidArgument, "{}", reason);
  }
  ReadTable();
}

void CpuModule::ReadTable() {
  const auto* table = static_cast<const MxKernelTable*>(dlsym(library_.get(), "mxKernelTable"));
  if (table == nullptr) {
    Fail(ErrorCode::InvalidArgument, "it exports no 'mxKernelTable'; define one with MX_KERNEL_TABLE");
  }
  if (table->version != MX_KERNEL_VERSION) {
    Fail(ErrorCode::Unsupported, "its table has version {}, but this library reads version {}; rebuild it",
         table->version, MX_KERNEL_VERSION);
  }
  if (table->entryCount == 0 || table->entries == nullptr) Fail(ErrorCode::InvalidArgument, "its table has no entries");
  for (const MxKernelEntry& entry : std::span(table->entries, table->entryCount)) {
    if (entry.name == nullptr || entry.function == nullptr) {
      Fail(ErrorCode::InvalidArgument, "entry {} of its table lacks a name or a function", entries.size());
    }
    entries.push_back({entry.name, entry.hasTilingKey != 0 ? std::optional(entry.tilingKey) : std::nullopt});
    functions_.push_back(entry.function);
  }
}

}  // namespace MxBase
