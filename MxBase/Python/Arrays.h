#pragma once

#include "MxBase/Python/Binding.h"

#include <nanobind/ndarray.h>

#include "MxBase/Runtime/Image.h"

// NumPy arrays and tensors over the same memory.
namespace MxBase::Python {

using Array = nb::ndarray<nb::ro, nb::device::cpu>;

enum class Access { ReadOnly, Writable };

/// The array must outlive all work on it.
Tensor Borrowed(const Array& array);
/// For a tensor that the host can read. The array keeps it alive.
nb::object ArrayOf(const Tensor& tensor, Access access);
DataType DataTypeNamed(const std::string& name);

/// The arrays of a Python picture, seen as an image. It is made and destroyed with the GIL held.
class BorrowedPicture {
 public:
  BorrowedPicture(std::vector<Array> planes, const std::string& format, const std::string& matrix,
                  const std::string& range);

  const Image& Get() const { return image_; }
  /// In host memory of its own.
  Image Copy(const Device& device) const;

 private:
  std::vector<Array> planes_;
  Image image_;
};

/// Read-only planes, the format, the matrix and the range. It copies only from a separate card.
nb::object Row(const Image& picture);

}  // namespace MxBase::Python
