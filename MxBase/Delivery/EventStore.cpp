#include "MxBase/Delivery/EventStore.h"

namespace MxBase {
namespace {

constexpr Database::Layout kLayout{"an event store", 0x4D784576, 1, R"(
CREATE TABLE runs (run INTEGER PRIMARY KEY, started TEXT NOT NULL, folder TEXT NOT NULL);
CREATE TABLE events (
  id TEXT NOT NULL UNIQUE, run INTEGER NOT NULL, source TEXT NOT NULL, type TEXT NOT NULL, time REAL NOT NULL,
  timestamp TEXT, name TEXT, track INTEGER, json TEXT NOT NULL);
CREATE INDEX events_by_source ON events (source, run);
CREATE INDEX events_by_timestamp ON events (timestamp);
CREATE TABLE tracks (source TEXT, run INTEGER, last_track INTEGER NOT NULL, PRIMARY KEY (source, run)) WITHOUT ROWID;
CREATE TABLE counters (
  source TEXT, run INTEGER, line TEXT, label TEXT, total_in INTEGER NOT NULL, total_out INTEGER NOT NULL,
  PRIMARY KEY (source, run, line, label)) WITHOUT ROWID;
CREATE VIEW totals AS
  SELECT source, line, label, max(total_in) AS total_in, max(total_out) AS total_out FROM counters GROUP BY 1, 2, 3;
)"};

}  // namespace

EventStore::EventStore(const std::filesystem::path& path, const RunKey& key, Database::Access access)
    : database_(path, kLayout, access) {
  // Relative, so that the two can be moved together.
  const std::string folder =
      relative(absolute(key.outputFolder / "."), absolute(path).parent_path()).lexically_normal() / "";
  if (key.resumes && !database_.IsBlank()) run_ = database_.Int("SELECT max(run) FROM runs WHERE folder = ?", {folder});
  if (run_ != 0 || access == Database::Access::Inspect) return;
  run_ = database_.Int("INSERT INTO runs VALUES (NULL, strftime('%Y-%m-%dT%H:%M:%fZ'), ?) RETURNING run", {folder});
}

Carryover EventStore::CarryoverOf(const std::string& source) {
  if (database_.IsBlank()) return {};
  Carryover reached{database_.Int("SELECT max(last_track) FROM tracks WHERE source = ? AND run != ?", {source, run_})};
  database_.Run(
      "SELECT line, label, max(total_in), max(total_out) FROM counters WHERE source = ? AND run != ? GROUP BY 1, 2",
      {source, run_}, [&](const Database::Row& row) {
        LineCount& line = reached.lines[row.Text(0)];
        Crossings& crossings = row.Text(1).empty() ? line : line.byLabel[row.Text(1)];
        crossings = {row.Int(2), row.Int(3)};
      });
  return reached;
}

std::vector<std::string> EventStore::LatestEvents(int64_t count) {
  std::vector<std::string> events;
  if (database_.IsBlank()) return events;
  database_.Run("SELECT json FROM (SELECT rowid AS n, json FROM events ORDER BY n DESC LIMIT ?) ORDER BY n", {count},
                [&](const Database::Row& row) { events.push_back(row.Text(0)); });
  return events;
}

void EventStore::Undo(const std::string& source) {
  database_.Transact([&] {
    database_.Run("DELETE FROM events WHERE source = ? AND run = ?", {source, run_});
    database_.Run("DELETE FROM tracks WHERE source = ? AND run = ?", {source, run_});
    database_.Run("DELETE FROM counters WHERE source = ? AND run = ?", {source, run_});
  });
}

void EventStore::Save(const std::string& source, const std::vector<std::string>& events, const Carryover& reached) {
  const auto saveCounter = [&](const std::string& line, const std::string& label, const Crossings& crossings) {
    database_.Run("REPLACE INTO counters VALUES (?, ?, ?, ?, ?, ?)",
                  {source, run_, line, label, crossings.in, crossings.out});
  };
  database_.Transact([&] {
    for (const std::string& json : events) {
      database_.Run(
          "INSERT INTO events VALUES (?1 ->> 'id', ?2, ?3, ?1 ->> 'type', ?1 ->> 'time', ?1 ->> 'timestamp', "
          "?1 ->> 'name', ?1 ->> 'track', ?1) ON CONFLICT (id) DO NOTHING",
          {json, run_, source});
    }
    database_.Run("REPLACE INTO tracks VALUES (?, ?, ?)", {source, run_, reached.lastTrack});
    for (const auto& [name, line] : reached.lines) {
      for (const auto& [label, crossings] : line.byLabel) saveCounter(name, label, crossings);
      saveCounter(name, "", line);
    }
  });
}

}  // namespace MxBase
