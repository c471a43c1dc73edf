// Modules.cmake builds this several times, with one macro that says how.
#include "MxBase/Runtime/KernelAbi.h"

#ifdef SECOND
#define EDITION 2
#else
#define EDITION 1
#endif

static const char* Edition(const MxLaunch* launch, const MxBlock* block) {
  (void)block;
#ifdef UNRESOLVED
  void NowhereDefined(void);
  NowhereDefined();
#endif
  *(int32_t*)launch->outputs[0].data = EDITION;
  return NULL;
}

// Output = input * arguments[0] + arguments[1], on floats along one axis.
static const char* Affine(const MxLaunch* launch, const MxBlock* block) {
  if (launch->inputCount != 1 || launch->argumentBytes != 2 * sizeof(double)) return "it takes 1 input and 2 numbers";
  const MxTensor* in = &launch->inputs[0];
  const MxTensor* out = &launch->outputs[0];
  const double* arguments = launch->arguments;
  const MxRange range = MxShare(block, in->shape[0]);
  for (int64_t i = range.begin; i < range.end; ++i) {
    const float value = *(const float*)((const char*)in->data + i * in->byteStrides[0]);
    *(float*)((char*)out->data + i * out->byteStrides[0]) = (float)(value * arguments[0] + arguments[1]);
  }
  return NULL;
}

// Adds the block count to the output's element at the block's index, if nobody else wrote to its scratch meanwhile.
static const char* Mark(const MxLaunch* launch, const MxBlock* block) {
  volatile uint8_t* scratch = block->scratch;
  if ((uintptr_t)block->scratch % 64 != 0) return "the scratch is not aligned";
  for (size_t i = 0; i < block->scratchBytes; ++i) scratch[i] = (uint8_t)block->index;
  for (size_t i = 0; i < block->scratchBytes; ++i) {
    if (scratch[i] != (uint8_t)block->index) return "the scratch is shared";
  }
  ((int32_t*)launch->outputs[0].data)[block->index] += (int32_t)block->count;
  return NULL;
}

// The arguments start with a pointer to a number.
static const char* Follow(const MxLaunch* launch, const MxBlock* block) {
  (void)block;
  *(int32_t*)launch->outputs[0].data = **(const int32_t* const*)launch->arguments;
  return NULL;
}

// Passes values round a ring, 21 places on. The block that the argument names fails before the first barrier.
static const char* Ring(const MxLaunch* launch, const MxBlock* block) {
  int32_t* values = launch->outputs[0].data;
  if (launch->argumentBytes > 0 && *(const uint32_t*)launch->arguments == block->index) return "told to fail";
  int32_t mine = (int32_t)block->index;
  for (int round = 0; round <= 21; ++round) {
    values[block->index] = mine;
    const char* error = block->barrier(block);
    if (error) return error;
    mine = values[(block->index + 1) % block->count];
    error = block->barrier(block);
    if (error) return error;
  }
  return NULL;
}

// Block n passes n barriers.
static const char* Leave(const MxLaunch* launch, const MxBlock* block) {
  (void)launch;
  for (uint32_t i = 0; i < block->index; ++i) block->barrier(block);
  return NULL;
}

static const char* Endless(const MxLaunch* launch, const MxBlock* block) {
  (void)launch;
  const char* error = NULL;
  while (!error) error = block->barrier(block);
  return error;
}

const MxKernelEntry kEntries[] = {
    {"edition", Edition, 1, 0},
    {"affine", Affine, 1, 0xFFFFFFFFFFFFFFFE},
    {"mark", Mark, 0, 7},
    {"follow", Follow},
    {"ring", Ring},
    {"leave", Leave},
    {"endless", Endless},
#ifdef DUPLICATE
    {"again", Edition, 1, 0},
#endif
};

#if defined(FUTURE)
const MxKernelTable mxKernelTable = {99, 1, kEntries};
#elif !defined(TABLELESS)
MX_KERNEL_TABLE(kEntries);
#endif
