// The native engine's reading of ONNX, against another engine's.
#include <gmock/gmock.h>
#include <onnx/defs/parser.h>

#include <random>

#include "MxBase/Model/Engines/Engines.h"
#include "MxBase/Model/Verify/LayerCheck.h"
#include "tests/Core/ExpectError.h"
#include "tests/Support/Scratch.h"

namespace MxBase {
namespace {

using testing::HasSubstr;

/// Nodes in ONNX's own syntax. They read `x`, which is [1,4,9,10], and write `y`. A name such as `w4x2` is a tensor of
/// that shape with noise in it, and one that starts with `p` is positive.
struct Case {
  std::string nodes;
  int opset = 17;
};

void AddNoise(onnx::GraphProto& graph, const std::string& name) {
  std::minstd_rand random(graph.initializer_size() + 1);
  onnx::TensorProto& tensor = *graph.add_initializer();
  tensor.set_name(name);
  tensor.set_data_type(onnx::TensorProto::FLOAT);
  int64_t count = 1;
  for (std::istringstream extents(name.substr(1)); extents.good(); extents.ignore()) {
    int64_t extent = 0;
    extents >> extent;
    tensor.add_dims(extent);
    count *= extent;
  }
  while (count-- > 0)
    tensor.add_float_data(std::uniform_real_distribution(name[0] == 'p' ? 0.5F : -1.0F, 1.0F)(random));
}

onnx::ModelProto Parse(const Case& each) {
  std::string text = "<ir_version: 8, opset_import: [\"\" : " + std::to_string(each.opset) +
                     "]> g (float[1,4,9,10] x) => (float[1] y) {" + each.nodes + "}";
  onnx::ModelProto model;
  const auto status = onnx::OnnxParser::Parse(model, text.c_str());
  EXPECT_TRUE(status.IsOK()) << status.ErrorMessage();
  onnx::GraphProto& graph = *model.mutable_graph();
  graph.mutable_output(0)->clear_type();
  std::set<std::string> weights;
  for (const onnx::NodeProto& node : graph.node()) {
    for (const std::string& name : node.input()) {
      if (name.size() > 1 && (name[0] == 'w' || name[0] == 'p') && std::isdigit(name[1]) != 0) weights.insert(name);
    }
  }
  for (const std::string& name : weights) AddNoise(graph, name);
  return model;
}

std::string Ints(const std::string& name, const std::string& values) {
  return name + " = Constant <value = int64[" + std::to_string(std::ranges::count(values, ',') + 1) + "] {" + values +
         "}> () ";
}

std::string Resize(const std::string& attributes) {
  return "s = Constant <value = float[4] {1, 1, 1.7, 0.6}> () y = Resize <" + attributes + "> (x, , s)";
}

const std::vector<Case>& Cases() {
  static const std::vector<Case> cases{
      {"y = Conv <pads = [0, 1, 2, 0], strides = [2, 1], dilations = [1, 2]> (x, w6x4x3x2, w6)"},
      {R"(y = Conv <auto_pad = "SAME_UPPER", strides = [2, 2]> (x, w5x4x3x3))"},
      {R"(y = Conv <auto_pad = "SAME_LOWER", group = 4> (x, w4x1x2x4, w4))"},
      {"y = Conv <group = 2> (x, w32x2x1x3, w32)"},
      {"a = ConvTranspose <strides = [2, 3]> (x, w4x5x2x3, w5) y = Relu (a)"},
      {"a = Conv (x, w3x4x1x1) b = BatchNormalization <epsilon = 0.1> (a, w3, w3, w3, p3) y = PRelu (b, w3x1x1)"},
      {"y = MaxPool <kernel_shape = [3, 3], strides = [2, 2], ceil_mode = 1> (x)"},
      {"y = MaxPool <kernel_shape = [2, 3], pads = [1, 0, 0, 2], dilations = [2, 1]> (x)"},
      {"y = AveragePool <kernel_shape = [3, 3], pads = [1, 1, 1, 1], strides = [2, 2]> (x)"},
      {"y = AveragePool <kernel_shape = [3, 3], pads = [1, 1, 1, 1], strides = [2, 2], count_include_pad = 1> (x)"},
      {"a = GlobalAveragePool (x) b = GlobalMaxPool (x) y = Sub (a, b)"},
      {Resize(R"(mode = "nearest")")},
      {Resize(R"(nearest_mode = "ceil", coordinate_transformation_mode = "asymmetric")")},
      {Resize(R"(mode = "linear")")},
      {Resize(R"(mode = "linear", coordinate_transformation_mode = "align_corners")")},
      {Ints("n", "1, 4, 1, 23") +
       R"(y = Resize <mode = "linear", coordinate_transformation_mode = "pytorch_half_pixel"> (x, , , n))"},
      {R"(y = Upsample <mode = "linear", scales = [1.0, 1.0, 2.0, 3.0]> (x))", 8},
      {"a = Flatten <axis = 2> (x) y = Gemm <transB = 1, alpha = 0.5, beta = 2.0> (a, w7x90, w7)"},
      {"a = Flatten <axis = 3> (x) y = Gemm <transA = 1> (a, a)"},
      {"a = MatMul (x, w10x9) y = MatMul (a, x)"},
      {"y = MatMul (w4x3x9, x)"},
      {"y = Softmax <axis = 1> (x)"},
      {"y = Softmax <axis = 2> (x)", 11},
      {"y = ReduceMean <axes = [1, -1], keepdims = 0> (x)"},
      {Ints("a", "2") + "y = ReduceSum (x, a)"},
      {"a = ReduceL2 <axes = [1]> (x) b = ReduceMax (x) y = Div (a, b)"},
      {"y = LpNormalization <axis = 1> (x)"},
      {"a = HardSigmoid (x) b = LeakyRelu <alpha = 0.3> (x) c = HardSwish (x) d = Neg (x) y = Sum (a, b, c, d)"},
      {"a = Abs (x) b = Sqrt (a) c = Exp (b) d = Log (c) e = Tanh (d) f = Sin (e) g = Cos (f) y = Pow (g, p10)"},
      {"a = Floor (x) b = Ceil (x) c = Min (a, w10) d = Max (b, w9x1) y = Mul (c, d)"},
      {"y = Clip <min = -0.3, max = 0.2> (x)", 10},
      {"m = Constant <value = float {0.2}> () y = Clip (x, , m)"},
      {Ints("s", "-2, 1") + Ints("e", "-100, 9223372036854775807") + Ints("a", "3, 2") + Ints("t", "-3, 2") +
       "y = Slice (x, s, e, a, t)"},
      {"y = Slice <starts = [0, 1], ends = [1, -1]> (x)", 9},
      {"a, b = Split <axis = -1> (x) y = Concat <axis = 2> (b, a, b)"},
      {"a, b = Split <axis = 1, split = [1, 3]> (x) y = Mul (a, b)", 11},
      {Ints("s", "0, -1, 4") + "a = Transpose (x) y = Reshape (a, s)"},
      {Ints("u", "-1, 1") + Ints("q", "0") + "a = Unsqueeze (x, u) y = Squeeze (a, q)"},
      {Ints("r", "2, 1, 1, 3") + "y = Tile (x, r)"},
      {Ints("s", "3, 2, 1, 1, 1") + "y = Expand (x, s)"},
      {Ints("i", "3, -4, 3") + "y = Gather <axis = 2> (x, i)"},
      {Ints("p", "0, 1, 2, 0, 0, 0, 1, 3") + "v = Constant <value = float {7}> () y = Pad (x, p, v)"},
      {Ints("p", "0, 0, 1, 0, 0, 0, 0, 0") + "a = Pad (x, p) y = SpaceToDepth <blocksize = 2> (a)"},
      {Ints("k", "5") + Ints("n", "4") +
       "v, i = TopK (x, k) q = Div (i, n) r = Mod (i, n) j = Add (q, r) g = GatherElements <axis = 3> (x, j) y = Add "
       "(g, v)"},
      {"s = Shape (x) i = Constant <value = int64 {3}> () z = Constant <value = int64 {1}> () w = Gather (s, i) "
       "r = Range (w, z, z) t = Range (z, w, z) f = Cast <to = 1> (t) o = ConstantOfShape <value = int64[1] {2}> (s) "
       "h = Cast <to = 1> (o) a = Mul (x, h) b = Transpose <perm = [0, 1, 3, 2]> (a) y = Add (b, f)"},
      {Ints("s", "-1, 4, 9, -1") + Ints("m", "-1") + Ints("o", "1") +
       "e = Equal (s, m) t = Where (e, o, s) y = Expand (x, t)"},
  };
  return cases;
}

class OnnxImport : public testing::Test {
 protected:
  NetworkSpec Save(const onnx::ModelProto& model) const {
    scratch_.Write("m.onnx", model.SerializeAsString());
    return {.weights = "m.onnx", .picture = {{4, 9, 10}, DataType::Float32}};
  }

  static Tensor Picture() {
    Tensor picture({{4, 9, 10}, DataType::Float32}, Device::Current());
    std::minstd_rand random(1);
    std::vector<float> values(picture.Desc().ElementCount());
    for (float& value : values) value = std::uniform_real_distribution(-2.0F, 2.0F)(random);
    const auto owner = std::make_shared<std::vector<float>>(std::move(values));
    return Tensor::Borrow(owner->data(), picture.Desc(), Device::Current(), picture.ByteStrides(), owner);
  }

  static std::string OtherEngine() { return OnnxRuntimeIsHere() ? "onnxruntime" : "openvino"; }
  static bool OnnxRuntimeIsHere() { return FindEngine("onnxruntime").loads(); }

  Scratch scratch_;
};

TEST_F(OnnxImport, EveryOperatorMeansWhatItDoesElsewhere) {
  if (!OnnxRuntimeIsHere()) GTEST_SKIP() << "needs ONNX Runtime";
  for (const Case& each : Cases()) {
    SCOPED_TRACE(each.nodes);
    const Verdict verdict = CheckLayers(Save(Parse(each)), "fp32", "onnxruntime", Picture());
    EXPECT_THAT(verdict.notes, testing::IsEmpty());
    for (const Verdict::Cause& cause : verdict.causes) ADD_FAILURE() << cause.name << ": " << cause.detail;
  }
}

TEST_F(OnnxImport, TheFirstLayerThatDiffersIsNamed) {
  if (!OnnxRuntimeIsHere()) GTEST_SKIP() << "needs ONNX Runtime";
  // ONNX Runtime rounds to half precision here, and the native engine does not.
  const Case rounds{
      "k = Constant <value = float {2000}> () a = Relu (x) b = Add (a, k) h = Cast <to = 10> (b) "
      "t = Transpose (h) f = Cast <to = 1> (t) late = Sub (f, k) y = Relu (late)"};
  const Verdict verdict = CheckLayers(Save(Parse(rounds)), "fp32", "onnxruntime", Picture());
  ASSERT_EQ(verdict.causes.size(), 1);
  EXPECT_EQ(verdict.causes[0].name, "its layer 'late' (Sub)");
}

TEST_F(OnnxImport, AnotherOrderOfNearlyEqualScoresIsOnlyNoted) {
  if (!OnnxRuntimeIsHere()) GTEST_SKIP() << "needs ONNX Runtime";
  const Case ties{Ints("k", "3") +
                  "c = Constant <value = float {2000}> () a = Add (x, c) h = Cast <to = 10> (a) t = Transpose (h) f = "
                  "Cast <to = 1> (t) v, i = TopK <axis = 0> (f, k) y = Cast <to = 1> (i)"};
  const Verdict verdict = CheckLayers(Save(Parse(ties)), "fp32", "onnxruntime", Picture());
  EXPECT_THAT(verdict.causes, testing::IsEmpty());
  EXPECT_THAT(verdict.notes, testing::ElementsAre(HasSubstr("(TopK) on the order differs")));
}

TEST_F(OnnxImport, TheDefaultPassesOnWhatItCannotRunAndSaysWhy) {
  EXPECT_EQ(ReadNetwork("", Save(Parse({"y = Relu (x)"})))->engineKey, "native");
  const std::vector<std::pair<Case, std::string>> cases{
      {{"a = Relu (x) y = Erf (a)"}, "its layer 'y' (Erf): there is no such operator"},
      {{"y = ConvTranspose (x, w4x2x3x3)"}, "(ConvTranspose): its windows overlap"},
      {{"y = Conv <group = 2> (x, w4x2x1x1)"}, "(Conv): there is no fast kernel"},
      {{Ints("r", "1, 8, 9, 9") + "a = Tile (x, r) y = Conv (a, w3x32x3x3)"}, "'y' (Conv): there is no fast kernel"},
      {{Ints("r", "1, 8, 9, 9") + "a = Tile (x, r) y = Conv <dilations = [12, 12]> (a, w8x32x3x3)"},
       "'y' (Conv): there is no fast kernel"},
      {{"a = Cast <to = 11> (x) y = Cast <to = 1> (a)"}, "(Cast): it casts to an unusual type"},
      {{Resize(R"(mode = "cubic")")}, "(Resize): it is neither nearest nor linear"},
      {{Ints("r", "1, 1, 20, 20") + "a = Tile (x, r) y = Tanh (a)"}, "(Tanh): there is no fast kernel"}};
  for (const auto& [each, reason] : cases) {
    const NetworkSpec spec = Save(Parse(each));
    const std::unique_ptr<Network> network = ReadNetwork("", spec);
    EXPECT_EQ(network->engineKey, "openvino");
    EXPECT_THAT(network->whyPassedOn, HasSubstr(reason));
    EXPECT_ERROR(ReadNetwork("native", spec), Unsupported, reason);
  }
}

TEST_F(OnnxImport, IntegersAreTakenOnlyWhereFloatsGiveTheSame) {
  const auto read = [&](const std::string& nodes, int32_t taken, DataType given) {
    onnx::ModelProto model = Parse({nodes});
    model.mutable_graph()->mutable_input(0)->mutable_type()->mutable_tensor_type()->set_elem_type(taken);
    NetworkSpec spec = Save(model);
    spec.picture.type = given;
    return ReadNatively(spec);
  };
  constexpr int32_t kBytes = onnx::TensorProto::UINT8;
  EXPECT_NO_THROW(read("a = Transpose (x) b = Cast <to = 1> (a) y = Sub (b, w1)", kBytes, DataType::UInt8));
  EXPECT_ERROR(read("a = Identity (x) y = Sub (a, a)", kBytes, DataType::UInt8), Unsupported, "computes with integers");
  EXPECT_ERROR(read(Resize(R"(mode = "linear")"), onnx::TensorProto::INT32, DataType::UInt8), Unsupported,
               "computes with integers");
  EXPECT_ERROR(read("y = Identity (x)", onnx::TensorProto::INT32, DataType::Float32), Unsupported, "gives floats");
  EXPECT_ERROR(read("y = Identity (x)", onnx::TensorProto::INT8, DataType::UInt8), Unsupported, "unusual element type");
}

TEST_F(OnnxImport, ASmallFileCannotMakeMuchWork) {
  std::string ranges =
      "a = Constant <value = float {0}> () b = Constant <value = float {1000000}> () c = Constant <value = float {1}> "
      "()";
  std::string names;
  for (int i = 0; i < 200; ++i) {
    ranges += " r" + std::to_string(i) + " = Range (a, b, c)";
    names += ", r" + std::to_string(i);
  }
  EXPECT_ERROR(ReadNatively(Save(Parse({ranges + " y = Sum (a" + names + ")"}))), Unsupported,
               "computed from constants");
  EXPECT_EQ(ReadNatively(Save(Parse({ranges + " y = Softmax (r0)"})))->Outputs()[0].desc.shape, Shape{1'000'000});
  EXPECT_ERROR(ReadNatively(Save(Parse({"i = Cast <to = 7> (x) y = Gather (w0, i)"}))), Unsupported,
               "its input is empty");
}

TEST_F(OnnxImport, WeightsMayLieInAFileBesideTheModelButNotElsewhere) {
  onnx::ModelProto model = Parse({"y = Mul (x, w10)"});
  onnx::TensorProto& tensor = *model.mutable_graph()->mutable_initializer(0);
  scratch_.Write("m.data", "12345678" + std::string(reinterpret_cast<const char*>(tensor.float_data().data()), 40));
  tensor.clear_float_data();
  tensor.set_data_location(onnx::TensorProto::EXTERNAL);
  const auto with = [&](const std::string& location, const std::string& offset) {
    tensor.clear_external_data();
    for (const auto& [key, value] : {std::pair("location", location), std::pair("offset", offset)}) {
      tensor.add_external_data()->set_key(key);
      tensor.mutable_external_data()->rbegin()->set_value(value);
    }
    return Save(model);
  };
  EXPECT_THAT(CheckLayers(with("m.data", "8"), "fp32", OtherEngine(), Picture()).causes, testing::IsEmpty());
  EXPECT_ERROR(ReadNetwork("", with("m.data", "80")), Model, "'m.data' is too short");
  EXPECT_ERROR(ReadNetwork("", with("gone.data", "8")), Model, "gone.data");
  EXPECT_ERROR(ReadNetwork("", with("../m.data", "8")), Model, "outside its folder");
}

TEST_F(OnnxImport, ADamagedOrOversizedModelIsRefused) {
  onnx::ModelProto model = Parse({"y = Mul (x, w10)"});
  model.mutable_graph()->mutable_initializer(0)->set_dims(0, 1'000'000'000);
  EXPECT_ERROR(ReadNetwork("", Save(model)), Model, "its tensor 'w10' holds 10 values, not 1000000000");
  EXPECT_ERROR(ReadNetwork("", Save(Parse({"a = Add (x, y) y = Relu (a)"}))), Model, "depends on itself");
  EXPECT_ERROR(ReadNetwork("", Save(Parse({Ints("r", "1, 1, 1, 999999999") + "y = Tile (x, r)"}))), Model,
               "the limit is");
  const NetworkSpec spec = Save(model);
  std::filesystem::resize_file(spec.weights, int64_t{3} << 30);
  EXPECT_ERROR(ReadNetwork("", spec), Model, "the limit for an ONNX file");
  EXPECT_ERROR(InspectModelFile(spec.weights), Model, "the limit for an ONNX file");
}

// Each model either runs or is refused. The sanitizers are the judge.
TEST_F(OnnxImport, NoChangeToAByteCrashes) {
  std::minstd_rand random(1);
  int ran = 0;
  int refused = 0;
  for (const Case& each : Cases()) {
    const std::string whole = Parse(each).SerializeAsString();
    for (int trial = 0; trial < 100; ++trial) {
      std::string bytes = whole;
      bytes[random() % std::min<size_t>(bytes.size(), 300)] = static_cast<char>(random() % (trial % 2 == 0 ? 8 : 256));
      scratch_.Write("m.onnx", bytes);
      try {
        const auto network = ReadNatively({.weights = "m.onnx", .picture = {{4, 9, 10}, DataType::Float32}});
        std::vector<std::vector<float>> memory;
        const auto tensorOf = [&](const TensorDesc& desc) {
          return Tensor::Borrow(memory.emplace_back(desc.ElementCount(), 0.5F).data(), desc, Device::Current());
        };
        Command command{network->Compile("fp32", 1), {tensorOf(network->Input())}};
        for (const Port& output : network->Outputs()) command.outputs.push_back(tensorOf(output.desc));
        command.kernel->Run(command);
        ++ran;
      } catch (const Error&) {
        ++refused;
      }
    }
  }
  EXPECT_GT(ran, 100);
  EXPECT_GT(refused, 100);
}

}  // namespace
}  // namespace MxBase
