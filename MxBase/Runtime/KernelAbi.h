// All that a kernel module for the CPU needs: plain C99, and nothing to link with. docs/kernels.md shows its use.
#ifndef MXBASE_RUNTIME_KERNEL_ABI_H
#define MXBASE_RUNTIME_KERNEL_ABI_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Changes whenever anything in this file changes its layout or meaning.
#define MX_KERNEL_VERSION 1
#define MX_MAX_RANK 8

enum { MX_UINT8, MX_INT32, MX_INT64, MX_FLOAT16, MX_FLOAT32 };

typedef struct MxTensor {
  void* data;
  uint32_t type;  ///< MX_UINT8 and so on.
  uint32_t rank;
  int64_t shape[MX_MAX_RANK];
  int64_t byteStrides[MX_MAX_RANK];
} MxTensor;

/// What all the blocks of a launch share. Only the outputs' data may be written.
typedef struct MxLaunch {
  const MxTensor* inputs;
  const MxTensor* outputs;
  uint32_t inputCount;
  uint32_t outputCount;
  const void* arguments;
  size_t argumentBytes;
} MxLaunch;

typedef struct MxBlock {
  uint32_t index;  ///< From `offset` to `offset + count - 1`.
  uint32_t count;
  uint32_t offset;
  /// This block's own while it runs. It is aligned to 64 bytes, and not cleared.
  void* scratch;
  size_t scratchBytes;
  /// Waits for every block of a cooperative launch that has not returned. Gives NULL, or else the launch has failed,
  /// and the block should return what it was given.
  const char* (*barrier)(const struct MxBlock* block);
  void* runtime;  ///< For the barrier's use.
} MxBlock;

/// Called once for each block, on several threads at once. Returns NULL, or a message that fails the launch and that
/// outlives the call, such as a string literal.
typedef const char* (*MxKernelFunction)(const MxLaunch* launch, const MxBlock* block);

/// No two entries of a table have the same name, or the same key.
typedef struct MxKernelEntry {
  const char* name;
  MxKernelFunction function;
  uint32_t hasTilingKey;
  uint64_t tilingKey;
} MxKernelEntry;

typedef struct MxKernelTable {
  uint32_t version;  ///< First in every version.
  uint32_t entryCount;
  const MxKernelEntry* entries;
} MxKernelTable;

/// The one symbol that a module exports.
extern __attribute__((visibility("default"))) const MxKernelTable mxKernelTable;

/// Defines it, from an array of MxKernelEntry.
#define MX_KERNEL_TABLE(entries) \
  const MxKernelTable mxKernelTable = {MX_KERNEL_VERSION, sizeof(entries) / sizeof((entries)[0]), (entries)}

typedef struct MxRange {
  int64_t begin;
  int64_t end;
} MxRange;

/// This block's part of `items`, such as rows, when the launch's blocks share them evenly.
static inline MxRange MxShare(const MxBlock* block, int64_t items) {
  const int64_t place = block->index - block->offset;
  const int64_t each = items / block->count;
  const int64_t spare = items % block->count;
  const int64_t begin = place * each + (place < spare ? place : spare);
  const MxRange range = {begin, begin + each + (place < spare ? 1 : 0)};
  return range;
}

#ifdef __cplusplus
}
#endif

#endif
