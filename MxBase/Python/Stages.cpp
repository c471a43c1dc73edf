#include "MxBase/Python/Stages.h"

#include "MxBase/Core/Fail.h"
#include "MxBase/Python/Arrays.h"
#include "MxBase/Python/Rows.h"

namespace MxBase::Python {
namespace {

using namespace nb::literals;
/// The name, the type, and whether it is required. Python has the defaults.
using KeyRow = std::tuple<std::string, std::string, bool>;

struct PendingCall {
  std::shared_ptr<StageDesk> desk;
  std::shared_ptr<StageDesk::Request> request;
};

Param KeyFrom(const KeyRow& row) {
  using enum Param::Type;
  constexpr std::array kTypes{Flag, Int, Number, Text, Ints, Numbers, Texts};
  const auto& [name, type, required] = row;
  Param key(name, kTypes.at(IndexOf("type", type, {"flag", "int", "number", "text", "ints", "numbers", "texts"})), "");
  key.required = required;
  return key;
}

void MakeStage(PythonStage* self, const std::string& name, const std::vector<KeyRow>& keys,
               const std::vector<std::string>& events, const std::vector<std::string>& labels) {
  const auto desk = std::make_shared<StageDesk>();
  CustomStage definition{.name = name, .blocks = true, .events = events, .labels = labels};
  for (const KeyRow& key : keys) definition.keys.push_back(KeyFrom(key));
  definition.make = [desk](const Params& values) -> StageFunction {
    return [desk, values](Result& frame, StageCall& call) { desk->Process(frame, values, call); };
  };
  new (self) PythonStage{desk, std::move(definition)};
}

std::optional<PendingCall> NextCall(const PythonStage& stage, double seconds) {
  auto request = WithoutGil([&] { return stage.desk->Next(seconds); });
  return request ? std::optional(PendingCall{stage.desk, std::move(request)}) : std::nullopt;
}

void Finish(const PendingCall& call, nb::handle objects, nb::handle attributes, const BorrowedPicture* picture,
            const std::vector<std::tuple<std::string, nb::dict>>& events) {
  StageDesk::Answer answer;
  if (!objects.is_none()) answer.objects = ObjectsFrom(objects);
  if (!attributes.is_none()) answer.attributes = AttributesFrom(attributes);
  for (const auto& [type, fields] : events) answer.events.push_back({"", type, ParamsFrom(fields)});
  if (picture != nullptr) ReleaseGilFor([&] { answer.picture = picture->Copy(call.request->device); });
  call.desk->Reply(*call.request, std::move(answer));
}

}  // namespace

void StageDesk::Process(Result& frame, const Params& keys, StageCall& call) {
  const auto request = std::make_shared<Request>(Request{frame, keys, call.GetStream().GetDevice()});
  requests_.Put(request);
  std::unique_lock lock(mutex_);
  answered_.wait(lock, [&] { return closed_ || request->answer; });
  if (!request->answer) Fail(ErrorCode::Internal, "the run ended without an answer from the Python function");
  Answer answer = std::move(*request->answer);
  lock.unlock();

  if (answer.objects) frame.objects = std::move(*answer.objects);
  if (answer.attributes) frame.attributes = std::move(*answer.attributes);
  if (!answer.picture.Empty()) {
    ImageDesc desc = answer.picture.Desc();
    desc.pixelAspect = frame.picture.Desc().pixelAspect;
    frame.picture = Image(desc, answer.picture.Planes());
  }
  for (const ResultEvent& event : answer.events) call.Raise(event.type, event.fields);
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
      .def("frame", [](const PendingCall& call) { return call.request->frame; })
      .def("keys", [](const PendingCall& call) { return Row(call.request->keys); })
      .def("finish", Finish, "objects"_a.none(), "attributes"_a.none(), "picture"_a.none(), "events"_a);
  nb::class_<PythonStage>(module, "Stage")
      .def("__init__", MakeStage, "name"_a, "keys"_a, "events"_a, "labels"_a)
      .def("next_call", NextCall, "seconds"_a)
      .def("close", [](const PythonStage& stage) { stage.desk->Close(); });
}

}  // namespace MxBase::Python
