// Pictures, operators and models.
#include "MxBase/Media/ReadImage.h"
#include "MxBase/Model/Model.h"
#include "MxBase/Python/Arrays.h"
#include "MxBase/Python/Rows.h"
#include "MxBase/Runtime/StreamLease.h"
#include "MxBase/SingleOp/Launch.h"
#include "MxBase/SingleOp/OpLauncher.h"

namespace MxBase::Python {
namespace {

using namespace nb::literals;
using InputDescs = std::vector<std::tuple<std::vector<int64_t>, std::string>>;

nb::list ArraysOf(const std::vector<Tensor>& tensors) {
  nb::list arrays;
  for (const Tensor& tensor : tensors) arrays.append(ArrayOf(tensor, Access::Writable));
  return arrays;
}

nb::object Read(const std::string& path) {
  const auto read = [&] { return OnHost(ReadImage(path).Planes(), *StreamLease(Device::Default()))[0]; };
  return ArrayOf(WithoutGil(read), Access::Writable);
}

void MakeLauncher(OpLauncher* self, const std::string& name, const nb::dict& attributes, const InputDescs& inputs) {
  OperatorDesc desc(name, ParamsFrom(attributes));
  for (const auto& [extents, type] : inputs) {
    Shape shape;
    for (const int64_t extent : extents) shape.Append(extent);
    desc.AddInputTensorDesc(shape, DataTypeNamed(type));
  }
  ReleaseGilFor([&] { new (self) OpLauncher(desc); });
}

nb::list Launch(const OpLauncher& launcher, const std::vector<Array>& arrays) {
  std::vector<Tensor> inputs;
  for (const Array& array : arrays) inputs.push_back(Borrowed(array));
  return ArraysOf(WithoutGil([&] {
    StreamLease stream(Device::Default());
    return OnHost(launcher.Launch(*stream, inputs), *stream);
  }));
}

void LoadModel(Model* self, const std::string& name, const nb::dict& options) {
  const Params params = ParamsFrom(options);
  ReleaseGilFor([&] { new (self) Model(Model::Load(name, params)); });
}

nb::object RunModel(const Model& model, const BorrowedPicture& picture) {
  return Row(WithoutGil([&] { return model.Run(picture.Get()); }));
}

nb::list RunParts(const Model& model, const BorrowedPicture& picture,
                  const std::vector<std::array<float, 4>>& corners) {
  std::vector<Box> boxes;
  for (const auto& [x0, y0, x1, y1] : corners) boxes.push_back({x0, y0, x1, y1});
  nb::list rows;
  for (const Findings& found : WithoutGil([&] { return model.Run(picture.Get(), boxes); })) rows.append(Row(found));
  return rows;
}

nb::object Preprocess(const Model& model, const BorrowedPicture& picture) {
  const Tensor input = WithoutGil([&] { return model.Preprocess(picture.Get()); });
  nb::object array = ArrayOf(input, Access::Writable);
  // A picture that needs no change comes back as it is, in memory that is only borrowed.
  return input.Data() == picture.Get().Planes()[0].Data() ? array.attr("copy")() : array;
}

nb::list Infer(const Model& model, const Array& array) {
  const Tensor input = Borrowed(array);
  return ArraysOf(WithoutGil([&] { return model.Infer(input); }));
}

}  // namespace

void BindCompute(nb::module_& module) {
  module.def("read_image", Read, "path"_a);
  nb::class_<BorrowedPicture>(module, "Picture")
      .def(nb::init<std::vector<Array>, const std::string&, const std::string&, const std::string&>(), "planes"_a,
           "format"_a, "matrix"_a, "range"_a);
  nb::class_<OpLauncher>(module, "Launcher")
      .def("__init__", MakeLauncher, "name"_a, "attributes"_a, "inputs"_a)
      .def("launch", Launch, "inputs"_a);
  nb::class_<Model>(module, "Model")
      .def("__init__", LoadModel, "name"_a, "options"_a)
      .def("name", &Model::Name)
      .def("labels", &Model::Labels)
      .def("run", RunModel, "picture"_a)
      .def("run_parts", RunParts, "picture"_a, "boxes"_a)
      .def("preprocess", Preprocess, "picture"_a)
      .def("infer", Infer, "input"_a);
}

}  // namespace MxBase::Python
