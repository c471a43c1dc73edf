#pragma once

#include "MxBase/Pipeline/Stage.h"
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
    std::string text;
  };

  /// It has a copy of the frame, so the run can end while the function is still busy with it.
  struct Request {
    Frame frame;
    std::string stage;
    Params keys;
    Device device;
    /// Unset for a frame to process.
    std::optional<Notice> notice;
    std::optional<Answer> answer{};
  };

  /// Throws if it is closed before the answer comes.
  Answer Ask(Request asked);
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
  StageType type;
};

}  // namespace MxBase::Python
