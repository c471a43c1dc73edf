#include "MxBase/Model/Engines/NetworkOutputs.h"

#include <algorithm>
#include <random>

#include "MxBase/Core/Fail.h"

namespace MxBase {
namespace {

// An output is cleared for each frame, so one with a mask for each object gets less room.
constexpr int64_t kCapacity = 10'000;
constexpr int64_t kCapacityWithMasks = 1000;
constexpr int64_t kMostElements = int64_t{4} << 20;

std::vector<Shape> TryOn(const TensorDesc& batch, bool noise, const Trial& trial) {
  std::vector<uint8_t> bytes(batch.ElementCount());
  std::minstd_rand random;  // NOLINT(bugprone-random-generator-seed): the same shapes at each start.
  if (noise) std::ranges::generate(bytes, [&] { return static_cast<uint8_t>(random()); });
  std::vector<float> floats(bytes.begin(), bytes.end());
  void* data = batch.type == DataType::UInt8 ? static_cast<void*>(bytes.data()) : floats.data();
  std::vector<Shape> shapes = trial(Tensor::Borrow(data, batch, Device::Current()));
  for (Shape& shape : shapes) {
    if (shape.Rank() == 0) shape.Append(1);
  }
  return shapes;
}

// The axis along which a selection would lie: the first that is open, unless that is the batch and another follows.
void WidenFirstOpenAxis(const Shape& declared, int64_t batch, int64_t capacity, Shape& shape) {
  if (declared.Rank() != shape.Rank()) return;
  const int64_t* open = std::ranges::find(declared, -1);
  if (open == declared.end()) return;
  const int64_t* next = std::find(open + 1, declared.end(), -1);
  if (open == declared.begin() && shape.Rank() > 2 && shape[0] == batch && next != declared.end()) open = next;
  int64_t& extent = shape[open - declared.begin()];
  extent = std::max(extent, capacity);
}

void CopyPart(const float* from, const Shape& have, float* to, const Shape& room, size_t axis) {
  int64_t fromStep = 1;
  int64_t toStep = 1;
  for (size_t inner = axis + 1; inner < have.Rank(); ++inner) {
    fromStep *= have[inner];
    toStep *= room[inner];
  }
  const int64_t count = std::min(have[axis], room[axis]);
  if (std::equal(have.begin() + axis + 1, have.end(), room.begin() + axis + 1)) {
    std::copy_n(from, count * fromStep, to);
    return;
  }
  for (int64_t i = 0; i < count; ++i) CopyPart(from + i * fromStep, have, to + i * toStep, room, axis + 1);
}

}  // namespace

bool IsOpen(const Shape& shape) {
  return shape.Rank() == 0 || std::ranges::find(shape, -1) != shape.end();
}

std::vector<Port> SettleOutputs(std::vector<Port> declared, const TensorDesc& batch, bool selects, const Trial& trial) {
  const std::vector<Shape> blank = TryOn(batch, /*noise=*/false, trial);
  const std::vector<Shape> noisy = selects ? TryOn(batch, /*noise=*/true, trial) : blank;
  const auto varies = [&](size_t i, size_t axis) { return blank[i][axis] != noisy[i][axis] || blank[i][axis] == 0; };
  bool seenToVary = false;
  for (size_t i = 0; i < declared.size(); ++i) {
    for (size_t axis = 0; axis < blank[i].Rank(); ++axis) seenToVary = seenToVary || varies(i, axis);
  }
  const auto withRoom = [&](int64_t capacity) {
    std::vector<Port> ports = declared;
    for (size_t i = 0; i < ports.size(); ++i) {
      Shape shape = blank[i];
      for (size_t axis = 0; axis < shape.Rank(); ++axis) {
        if (varies(i, axis)) shape[axis] = std::max({shape[axis], noisy[i][axis], capacity});
      }
      if (selects && !seenToVary) WidenFirstOpenAxis(declared[i].desc.shape, batch.shape[0], capacity, shape);
      ports[i].desc = {shape, DataType::Float32};
    }
    return ports;
  };
  const std::vector<Port> roomy = withRoom(kCapacity);
  const auto isSmall = [](const Port& port) { return std::cmp_less_equal(port.desc.ElementCount(), kMostElements); };
  return std::ranges::all_of(roomy, isSmall) ? roomy : withRoom(kCapacityWithMasks);
}

Shape ShapeWithin(const Shape& shape, const Shape& room) {
  Shape have = shape.Rank() == 0 ? Shape{1} : shape;
  if (TensorDesc{have}.ElementCount() == 0) {
    have = room;
    have[0] = 0;
  }
  if (have.Rank() != room.Rank()) {
    Fail(ErrorCode::Model, "inference gave an output {} in place of {}", ToString(have), ToString(room));
  }
  if (!std::ranges::equal(have, room, std::less_equal{})) {
    Fail(ErrorCode::Model, "the model gave an output {}, and the limit is {}; export it with a lower limit on objects",
         ToString(have), ToString(room));
  }
  return have;
}

void CopyPadded(const float* values, const Shape& shape, const Tensor& output) {
  const Shape& room = output.GetShape();
  const Shape have = ShapeWithin(shape, room);
  if (have != room) std::fill_n(output.Data<float>(), output.Desc().ElementCount(), 0.0F);
  if (have[0] > 0) CopyPart(values, have, output.Data<float>(), room, 0);
}

}  // namespace MxBase
