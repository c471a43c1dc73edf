#include "MxBase/Ops/Cpu/ByteTable.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include <algorithm>
#include <numeric>

#include "MxBase/Runtime/Elements.h"

namespace MxBase {
namespace {

constexpr int64_t kEntries = 256;
using Table = std::array<uint8_t, kEntries>;
using LookUp = void (*)(const Table&, const uint8_t*, uint8_t*, size_t);

#ifdef __x86_64__
// Highway has no look-up across lanes.
[[gnu::target("avx512bw,avx512vbmi")]] void LookUpBytes(const Table& table, const uint8_t* in, uint8_t* out,
                                                        size_t count) {
  const __m512i first = _mm512_loadu_si512(table.data());
  const __m512i second = _mm512_loadu_si512(table.data() + 64);
  const __m512i third = _mm512_loadu_si512(table.data() + 128);
  const __m512i fourth = _mm512_loadu_si512(table.data() + 192);
  for (size_t i = 0; i < count; i += 64) {
    const __mmask64 present = count - i >= 64 ? ~__mmask64{0} : (__mmask64{1} << (count - i)) - 1;
    const __m512i bytes = _mm512_maskz_loadu_epi8(present, in + i);
    const __m512i low = _mm512_permutex2var_epi8(first, bytes, second);
    const __m512i high = _mm512_permutex2var_epi8(third, bytes, fourth);
    _mm512_mask_storeu_epi8(out + i, present, _mm512_mask_blend_epi8(_mm512_movepi8_mask(bytes), low, high));
  }
}
#endif

// Null where a look-up would be slower than the operators themselves.
LookUp FastLookUp() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512vbmi")) return &LookUpBytes;
#endif
  return nullptr;
}

class TableKernel final : public Kernel {
 public:
  explicit TableKernel(const Table& table) : table_(table) {}

  Locality GetLocality() const override { return Locality::Elements; }

  void Run(const Command& command) const override {
    const Tensor& input = command.inputs[0];
    const Tensor& output = command.outputs[0];
    const int64_t rows = input.IsContiguous() && output.IsContiguous() ? 1 : input.GetShape()[0];
    const size_t length = input.Desc().ElementCount() / static_cast<size_t>(rows);
    for (int64_t row = 0; row < rows; ++row)
      lookUp_(table_, Row<uint8_t>(input, row), Row<uint8_t>(output, row), length);
  }

 private:
  Table table_;
  LookUp lookUp_ = FastLookUp();
};

bool TreatsAllAlike(const OpProblem& problem) {
  const auto isOneValue = [](const Params::Map::value_type& attribute) {
    const auto* numbers = attribute.second.GetIf<Value::Numbers>();
    return numbers == nullptr || numbers->size() == 1;
  };
  return problem.inputs.size() == 1 && problem.outputs.size() == 1 &&
         std::ranges::all_of(problem.attributes.All(), isOneValue) && problem.op->variants.front().name == "vector" &&
         problem.inputs[0].shape == problem.outputs[0].shape;
}

}  // namespace

Fusion FuseByteTable(std::span<const OpProblem> chain) {
  Fusion fusion;
  if (FastLookUp() == nullptr || chain.front().inputs[0].type != DataType::UInt8) return fusion;
  const Device device = Device::Current();
  const auto inHostMemory = [&](DataType type) {
    return Tensor({{kEntries}, type}, device, {.memory = MemoryKind::Host});
  };
  Tensor values = inHostMemory(DataType::UInt8);
  std::iota(values.Data<uint8_t>(), values.Data<uint8_t>() + kEntries, uint8_t{0});
  for (size_t i = 0; i < chain.size() && TreatsAllAlike(chain[i]); ++i) {
    const Offer offer = chain[i].op->variants.front().prepare(chain[i]);
    if (!offer.kernel || offer.kernel->GetLocality() != Kernel::Locality::Elements) break;
    const Command command{offer.kernel, {values}, {inHostMemory(chain[i].outputs[0].type)}};
    offer.kernel->Run(command);
    values = command.outputs[0];
    if (values.Type() != DataType::UInt8) continue;
    Table table{};
    std::copy_n(values.Data<uint8_t>(), kEntries, table.begin());
    fusion = {i + 1, {std::make_shared<TableKernel>(table)}};
  }
  return fusion;
}

}  // namespace MxBase
