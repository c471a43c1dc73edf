#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>

#include "MxBase/Pipeline/CustomStage.h"
#include "MxBase/Python/Mailbox.h"

namespace MxBase::Python {

/// Where the stages of one type hand their frames to the Python thread that calls their function. Each such stage has
/// a thread outside the pool, which waits here for the answer.
class StageDesk {
 public:
  /// What is unset stays as it was.
  struct Answer {
    std::optional<std::vector<Object>> objects;
    std::optional<Attributes> attributes;
    Image picture;
    std::vector<ResultEvent> events;
  };

  /// It has a copy of the frame, so the run can end while the function is still busy with it.
  struct Request {
    Result frame;
    Params keys;
    Device device;
    std::optional<Answer> answer{};
  };

  /// Throws if it is closed before the answer comes.
  void Process(Result& frame, const Params& keys, StageCall& call);
  std::shared_ptr<Request> Next(double seconds) { return requests_.Take(seconds).value_or(nullptr); }
  void Reply(Request& request, Answer answer);
  void Close();

 private:
  Mailbox<std::shared_ptr<Request>> requests_{1};
  std::mutex mutex_;
  std::condition_variable answered_;
  bool closed_ = false;
};

struct PythonStage {
  std::shared_ptr<StageDesk> desk;
  CustomStage definition;
};

}  // namespace MxBase::Python
