// A kernel module, which sepia.yaml uses. It needs one header and no library:
//   cc -O2 -shared -fPIC -I. samples/Sepia.c -o samples/libsepia.so
#include "MxBase/Runtime/KernelAbi.h"

// Tints a BGR picture. The argument is the strength, from 0 to 1.
static const char* Sepia(const MxLaunch* launch, const MxBlock* block) {
  static const float kTint[3][3] = {{0.131f, 0.534f, 0.272f}, {0.168f, 0.686f, 0.349f}, {0.189f, 0.769f, 0.393f}};
  const MxTensor* input = &launch->inputs[0];
  const MxTensor* output = &launch->outputs[0];
  if (input->type != MX_UINT8 || input->rank != 3 || input->shape[2] != 3) return "it takes uint8[rows,columns,3]";
  if (launch->argumentBytes != sizeof(double)) return "it takes one argument, the strength";
  const float strength = (float)*(const double*)launch->arguments;
  if (!(strength >= 0 && strength <= 1)) return "the strength must be from 0 to 1";

  const MxRange rows = MxShare(block, input->shape[0]);
  for (int64_t y = rows.begin; y < rows.end; ++y) {
    const uint8_t* in = (const uint8_t*)input->data + y * input->byteStrides[0];
    uint8_t* out = (uint8_t*)output->data + y * output->byteStrides[0];
    for (int64_t x = 0; x < input->shape[1]; ++x, in += 3, out += 3) {
      for (int c = 0; c < 3; ++c) {
        const float tinted = kTint[c][0] * in[0] + kTint[c][1] * in[1] + kTint[c][2] * in[2];
        const float mixed = in[c] + strength * (tinted - in[c]);
        out[c] = mixed >= 255 ? 255 : (uint8_t)(mixed + 0.5f);
      }
    }
  }
  return NULL;
}

static const MxKernelEntry kEntries[] = {{.name = "sepia", .function = Sepia}};
MX_KERNEL_TABLE(kEntries);
