#include "MxBase/Delivery/Outbox.h"

namespace MxBase {
namespace {

// AUTOINCREMENT never reuses a place, so a late receipt cannot remove another message.
constexpr Database::Layout kLayout{"an outbox", 0x4D784F62, 1, R"(
CREATE TABLE messages (
  place INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL, topic TEXT NOT NULL, body TEXT NOT NULL,
  bytes INTEGER NOT NULL, set_back INTEGER NOT NULL);
)",
                                   true};

}  // namespace

void Outbox::Inspect(const std::filesystem::path& path) {
  if (exists(path)) const Database inspected(path, kLayout, Database::Access::Inspect);
}

Outbox::Outbox(const std::filesystem::path& path, int64_t mostBytes)
    : database_(path, kLayout, Database::Access::Write),
      mostBytes_(mostBytes),
      size_{database_.Int("SELECT count(*) FROM messages"), database_.Int("SELECT sum(bytes) FROM messages")} {}

std::optional<Outbox::Entry> Outbox::Oldest() {
  std::optional<Entry> oldest;
  database_.Run("SELECT place, id, topic, body, set_back FROM messages ORDER BY place LIMIT 1", {},
                [&](const Database::Row& row) {
                  oldest = {row.Int(0), {row.Text(1), row.Text(2), row.Text(3)}, row.Int(4) != 0};
                });
  return oldest;
}

int64_t Outbox::Add(const std::vector<Message>& messages) {
  Size size = size_;
  int64_t dropped = 0;
  database_.Transact([&] {
    for (const auto& [id, topic, body] : messages) {
      const int64_t bytes = std::ssize(id) + std::ssize(topic) + std::ssize(body);
      database_.Run("INSERT INTO messages VALUES (NULL, ?, ?, ?, ?, 0)", {id, topic, body, bytes});
      size = {size.count + 1, size.bytes + bytes};
    }
    for (; size.bytes > mostBytes_ && size.count > 1; ++dropped)
      Remove(database_.Int("SELECT min(place) FROM messages"), size);
  });
  size_ = size;
  return dropped;
}

void Outbox::Remove(const Entry& entry) {
  Size size = size_;
  Remove(entry.place, size);
  size_ = size;
}

void Outbox::Remove(int64_t place, Size& size) {
  database_.Run("DELETE FROM messages WHERE place = ? RETURNING bytes", {place},
                [&](const Database::Row& row) { size = {size.count - 1, size.bytes - row.Int(0)}; });
}

void Outbox::SetBack(const Entry& entry) {
  database_.Transact([&] {
    database_.Run("INSERT INTO messages SELECT NULL, id, topic, body, bytes, 1 FROM messages WHERE place = ?",
                  {entry.place});
    database_.Run("DELETE FROM messages WHERE place = ?", {entry.place});
  });
}

}  // namespace MxBase
