#include "MxBase/Delivery/Outbox.h"

#include "MxBase/Core/Error.h"
#include "MxBase/Core/Log.h"

namespace MxBase {
namespace {

// AUTOINCREMENT never reuses a place, so a late receipt cannot remove another message.
constexpr Database::Layout kLayout{"an outbox", 0x4D784F62, 1, R"(
CREATE TABLE IF NOT EXISTS messages (
  place INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL, topic TEXT NOT NULL, body TEXT NOT NULL,
  bytes INTEGER NOT NULL, set_back INTEGER NOT NULL);
)",
                                   true};

constexpr int64_t kMostBytesInMemory = 64'000'000;

int64_t BytesOf(const Message& message) {
  return std::ssize(message.id) + std::ssize(message.topic) + std::ssize(message.body);
}

}  // namespace

void Outbox::Inspect(const std::filesystem::path& path) {
  if (exists(path)) const Database inspected(path, kLayout, Database::Access::Inspect);
}

Outbox::Outbox(std::filesystem::path path, int64_t mostBytes) : path_(std::move(path)), mostBytes_(mostBytes) {
  Store();
}

std::optional<Outbox::Entry> Outbox::Oldest() {
  if (size_.count == 0)
    return inMemory_.empty() ? std::nullopt : std::optional(Entry{firstInMemory_, inMemory_.front()});
  std::optional<Entry> oldest;
  database_->Run("SELECT place, id, topic, body, set_back FROM messages WHERE place > ? ORDER BY place LIMIT 1",
                 {removedUpTo_}, [&](const Database::Row& row) {
                   oldest = {row.Int(0), {row.Text(1), row.Text(2), row.Text(3)}, row.Int(4) != 0};
                 });
  return oldest;
}

int64_t Outbox::Add(const std::vector<Message>& messages) {
  for (const Message& message : messages) bytesInMemory_ += BytesOf(inMemory_.emplace_back(message));
  int64_t dropped = Store();
  for (; bytesInMemory_ > std::min(mostBytes_, kMostBytesInMemory) && inMemory_.size() > 1; ++dropped) PopFromMemory();
  return dropped;
}

int64_t Outbox::Flush() {
  Store();
  return std::ssize(inMemory_);
}

int64_t Outbox::Store() try {
  if (database_ && database_->HasMoved()) {
    std::deque<Message> waiting;
    database_->Run("SELECT id, topic, body FROM messages WHERE place > ? ORDER BY place", {removedUpTo_},
                   [&](const Database::Row& row) { waiting.push_back({row.Text(0), row.Text(1), row.Text(2)}); });
    inMemory_.insert(inMemory_.begin(), waiting.begin(), waiting.end());
    bytesInMemory_ += std::exchange(size_, {}).bytes;
    firstInMemory_ -= std::ssize(inMemory_);  // Their places change.
    removedUpTo_ = 0;
    database_.reset();
  }
  if (!database_) {
    Database opened(path_, kLayout, Database::Access::Write);
    size_ = {opened.Int("SELECT count(*) FROM messages"), opened.Int("SELECT sum(bytes) FROM messages")};
    database_.emplace(std::move(opened));
  }
  Size size = size_;
  int64_t dropped = 0;
  database_->Transact([&] {
    database_->Run("DELETE FROM messages WHERE place <= ?", {removedUpTo_});
    for (const Message& message : inMemory_) {
      database_->Run("INSERT INTO messages VALUES (NULL, ?, ?, ?, ?, 0)",
                     {message.id, message.topic, message.body, BytesOf(message)});
      size = {size.count + 1, size.bytes + BytesOf(message)};
    }
    for (; size.bytes > mostBytes_ && size.count > 1; ++dropped) {
      size = {size.count - 1,
              size.bytes - database_->Int(
                               "DELETE FROM messages WHERE place = (SELECT min(place) FROM messages) RETURNING bytes")};
    }
  });
  size_ = size;
  while (!inMemory_.empty()) PopFromMemory();
  failing_ = false;
  return dropped;
} catch (const Error& error) {
  if (!std::exchange(failing_, true)) Log(LogLevel::Warning, "{}; events wait in memory", error.what());
  return 0;
}

void Outbox::PopFromMemory() {
  bytesInMemory_ -= BytesOf(inMemory_.front());
  inMemory_.pop_front();
  --firstInMemory_;
}

void Outbox::Remove(const Entry& entry) {
  if (entry.place == firstInMemory_) PopFromMemory();
  if (entry.place <= removedUpTo_ || size_.count == 0) return;
  if (database_->Int("SELECT count(*) FROM messages WHERE place = ? AND id = ?", {entry.place, entry.message.id}) == 0)
    return;
  removedUpTo_ = entry.place;
  size_ = {size_.count - 1, size_.bytes - BytesOf(entry.message)};
  if (inMemory_.empty()) Store();
}

void Outbox::SetBack(const Entry& entry) {
  if (entry.place == firstInMemory_) {
    PopFromMemory();
    bytesInMemory_ += BytesOf(inMemory_.emplace_back(entry.message));
  }
  if (entry.place < 0 || !database_) return;
  // Places start again in a file that was begun anew.
  database_->Transact([&] {
    database_->Run(
        "INSERT INTO messages SELECT NULL, id, topic, body, bytes, 1 FROM messages WHERE place = ? AND id = ?",
        {entry.place, entry.message.id});
    database_->Run("DELETE FROM messages WHERE place = ? AND id = ?", {entry.place, entry.message.id});
  });
}

}  // namespace MxBase
