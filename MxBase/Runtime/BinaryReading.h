#pragma once

#include <cstdint>
#include <cstring>
#include <span>

#include "MxBase/Core/Fail.h"

// For looking into a kernel module before a loader does. `part` names what is read, for the error.
namespace MxBase {

inline void CheckHolds(std::span<const std::byte> binary, uint64_t offset, uint64_t size, const char* part) {
  if (offset <= binary.size() && size <= binary.size() - offset) return;
  Fail(ErrorCode::InvalidArgument, "it is truncated: it has {} bytes, but needs {} from byte {} for {}", binary.size(),
       size, offset, part);
}

template <typename T>
T ReadPart(std::span<const std::byte> binary, uint64_t offset, const char* part) {
  CheckHolds(binary, offset, sizeof(T), part);
  T value;
  std::memcpy(&value, &binary[offset], sizeof value);
  return value;
}

}  // namespace MxBase
