#pragma once

#include <optional>

#include "MxBase/Delivery/Courier.h"
#include "MxBase/Delivery/Database.h"

namespace MxBase {

/// A bounded queue of messages on disk, for one program and one thread at a time.
class Outbox {
 public:
  struct Entry {
    int64_t place = 0;
    Message message;
    bool setBack = false;
  };

  /// Throws if there is a file at `path` that cannot be used. It writes nothing.
  static void Inspect(const std::filesystem::path& path);

  Outbox(const std::filesystem::path& path, int64_t mostBytes);

  int64_t Count() const { return size_.count; }
  std::optional<Entry> Oldest();

  /// Gives the number of old messages that had to make room. The newest always stays.
  int64_t Add(const std::vector<Message>& messages);
  /// These two do nothing if the entry has had to make room since.
  void Remove(const Entry& entry);
  void SetBack(const Entry& entry);

 private:
  struct Size {
    int64_t count = 0;
    int64_t bytes = 0;
  };

  void Remove(int64_t place, Size& size);

  Database database_;
  int64_t mostBytes_;
  Size size_;
};

}  // namespace MxBase
