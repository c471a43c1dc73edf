#include "MxBase/Python/Stages.h"

#include "MxBase/Core/Fail.h"
#include "MxBase/Pipeline/PictureOps.h"
#include "MxBase/Pipeline/TextOutput.h"
#include "MxBase/Python/Arrays.h"
#include "MxBase/Python/Rows.h"

namespace MxBase::Python {
namespace {

using namespace nb::literals;
/// The name, the type, and whether it holds a map and is required. Python has the defaults.
using KeyRow = std::tuple<std::string, std::string, bool, bool>;

struct PendingCall {
  std::shared_ptr<StageDesk> desk;
  std::shared_ptr<StageDesk::Request> request;
};

Param KeyFrom(const KeyRow& row) {
  using enum Param::Type;
  constexpr std::array kTypes{Flag, Int, Number, Text, Ints, Numbers, Texts};
  const auto& [name, type, byName, required] = row;
  Param key(name, kTypes.at(IndexOf("type", type, {"flag", "int", "number", "text", "ints", "numbers", "texts"})), "");
  key.required = required;
  key.byName = byName;
  return key;
}

struct Declared {
  std::shared_ptr<StageDesk> desk;
  std::vector<std::string> labels;
  bool hearsNotices;
  double timer;
  bool writes;
};

class StageInPython final : public Stage {
 public:
  StageInPython(Declared declared, const StageSetup& setup)
      : declared_(std::move(declared)), name_(setup.name), keys_(setup.keys) {
    if (declared_.writes) output_.emplace(setup);
  }

  void Bind(const Contents& /*before*/, Contract& contract) override {
    contract.gives = {.otherObjects = true, .otherLabels = {declared_.labels.begin(), declared_.labels.end()}};
    contract.timerSeconds = declared_.timer;
  }

  void On(const Notice& notice, StageContext& context) override {
    if (declared_.hearsNotices && notice.kind != Notice::FailedFrame && notice.kind != Notice::Events)
      Call(notice, context);
    if (output_ && notice.kind == Notice::SourceEnd) TextOutput::Close(context);
  }

  void Process(Frame& /*frame*/, StageContext& context) override { Call(std::nullopt, context); }

 private:
  void Call(std::optional<Notice> notice, StageContext& context) const {
    Frame& frame = context.GetFrame();
    StageDesk::Answer answer = declared_.desk->Ask({frame, name_, keys_, context.GetStream().GetDevice(), notice});
    if (answer.objects) frame.objects = std::move(*answer.objects);
    if (answer.attributes) frame.attributes = std::move(*answer.attributes);
    if (!answer.picture.Empty()) {
      ImageDesc desc = answer.picture.Desc();
      desc.pixelAspect = frame.picture.Desc().pixelAspect;
      frame.picture = Image(desc, answer.picture.Planes());
    }
    for (const ResultEvent& event : answer.events) context.Raise(event.type, event.fields);
    if (output_) output_->Write(std::move(answer.text), context);
  }

  Declared declared_;
  std::string name_;
  Params keys_;
  std::optional<TextOutput> output_;
};

void MakeStage(PythonStage* self, const std::string& name, const std::vector<KeyRow>& keys,
               const std::vector<std::string>& events, const std::vector<std::string>& labels, bool hearsNotices,
               bool needsTracks, double timer, const std::string& output) {
  const Declared declared{std::make_shared<StageDesk>(), labels, hearsNotices, timer, !output.empty()};
  StageType type{{name},
                 {.order = Traits::Order::PerSource, .blocks = true, .needsTracks = needsTracks},
                 [declared](const StageSetup& setup) { return std::make_unique<StageInPython>(declared, setup); },
                 events};
  for (const KeyRow& key : keys) type.schema.params.push_back(KeyFrom(key));
  new (self) PythonStage{declared.desk, output.empty() ? type : TextOutput::Declare(type, output)};
}

// The stage, the method to call, and the track that has ended.
nb::tuple Subject(const PendingCall& call) {
  static const std::map<Notice::Kind, const char*> methods{{Notice::SourceStart, "on_start"},
                                                           {Notice::Gap, "on_gap"},
                                                           {Notice::TrackEnd, "on_track_end"},
                                                           {Notice::Timer, "on_timer"},
                                                           {Notice::SourceEnd, "on_end"}};
  const std::optional<Notice>& notice = call.request->notice;
  return nb::make_tuple(call.request->stage, notice ? methods.at(notice->kind) : "process", notice ? notice->track : 0);
}

nb::list Tensors(const PendingCall& call) {
  nb::list arrays;
  for (const Tensor& tensor : WithoutGil([&] {
         Stream stream(call.request->device);
         return OnHost(call.request->frame.tensors, stream);
       })) {
    arrays.append(ArrayOf(tensor, Access::ReadOnly));
  }
  return arrays;
}

template <Mapping Frame::* Member>
std::array<double, 6> MappingOf(const PendingCall& call) {
  const Mapping& mapping = call.request->frame.*Member;
  return {mapping.xx, mapping.xy, mapping.dx, mapping.yx, mapping.yy, mapping.dy};
}

std::optional<PendingCall> NextCall(const PythonStage& stage, double seconds) {
  auto request = WithoutGil([&] { return stage.desk->Next(seconds); });
  return request ? std::optional(PendingCall{stage.desk, std::move(request)}) : std::nullopt;
}

void Finish(const PendingCall& call, nb::handle objects, nb::handle attributes, const BorrowedPicture* picture,
            const std::vector<std::tuple<std::string, nb::dict>>& events, const std::string& text) {
  StageDesk::Answer answer{.text = text};
  if (!objects.is_none()) answer.objects = ObjectsFrom(objects);
  if (!attributes.is_none()) answer.attributes = AttributesFrom(attributes);
  for (const auto& [type, fields] : events) answer.events.push_back({"", type, ParamsFrom(fields)});
  if (picture != nullptr) ReleaseGilFor([&] { answer.picture = picture->Copy(call.request->device); });
  call.desk->Reply(*call.request, std::move(answer));
}

}  // namespace

StageDesk::Answer StageDesk::Ask(Request asked) {
  const auto request = std::make_shared<Request>(std::move(asked));
  requests_.Put(request);
  std::unique_lock lock(mutex_);
  answered_.wait(lock, [&] { return closed_ || request->answer; });
  if (!request->answer) Fail(ErrorCode::Internal, "the Python function failed, or the run ended before it answered");
  return std::move(*request->answer);
}

void StageDesk::Reply(Request& request, Answer answer) {
  const std::scoped_lock lock(mutex_);
  request.answer = std::move(answer);
  answered_.notify_all();
}

void StageDesk::Close() {
  requests_.Close();
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  answered_.notify_all();
}

void BindStage(nb::module_& module) {
  nb::class_<PendingCall>(module, "StageCall")
      .def("frame", [](const PendingCall& call) { return Result(static_cast<const Result&>(call.request->frame)); })
      .def("subject", Subject)
      .def("tensors", Tensors)
      .def("to_picture", MappingOf<&Frame::toPicture>)
      .def("to_tensor", MappingOf<&Frame::toTensor>)
      .def("keys", [](const PendingCall& call) { return Row(call.request->keys); })
      .def("finish", Finish, "objects"_a.none(), "attributes"_a.none(), "picture"_a.none(), "events"_a, "text"_a);
  nb::class_<PythonStage>(module, "Stage")
      .def("__init__", MakeStage, "name"_a, "keys"_a, "events"_a, "labels"_a, "hears_notices"_a, "needs_tracks"_a,
           "timer"_a, "output"_a)
      .def("next_call", NextCall, "seconds"_a)
      .def("close", [](const PythonStage& stage) { stage.desk->Close(); });
}

}  // namespace MxBase::Python
