#include "MxBase/Delivery/EventStore.h"

#include <cmath>

namespace MxBase {
namespace {

// The last two tables are later than the first release, which opens a file that has them all the same.
constexpr Database::Layout kLayout{"an event store", 0x4D784576, 1, R"(
CREATE TABLE IF NOT EXISTS runs (run INTEGER PRIMARY KEY, started TEXT NOT NULL, folder TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS events (
  id TEXT NOT NULL UNIQUE, run INTEGER NOT NULL, source TEXT NOT NULL, type TEXT NOT NULL, time REAL NOT NULL,
  timestamp TEXT, name TEXT, track INTEGER, json TEXT NOT NULL);
CREATE INDEX IF NOT EXISTS events_by_source ON events (source, run);
CREATE INDEX IF NOT EXISTS events_by_timestamp ON events (timestamp);
CREATE TABLE IF NOT EXISTS tracks (
  source TEXT, run INTEGER, last_track INTEGER NOT NULL, PRIMARY KEY (source, run)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS counters (
  source TEXT, run INTEGER, line TEXT, label TEXT, total_in INTEGER NOT NULL, total_out INTEGER NOT NULL,
  PRIMARY KEY (source, run, line, label)) WITHOUT ROWID;
CREATE VIEW IF NOT EXISTS totals AS
  SELECT source, line, label, max(total_in) AS total_in, max(total_out) AS total_out FROM counters GROUP BY 1, 2, 3;
CREATE TABLE IF NOT EXISTS zones (
  source TEXT, run INTEGER, zone TEXT, entered INTEGER NOT NULL, PRIMARY KEY (source, run, zone)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS recordings (
  source TEXT, run INTEGER, recording TEXT NOT NULL, PRIMARY KEY (source, run)) WITHOUT ROWID;
)"};

void Subtract(const Crossings& part, Crossings& from) {
  from = {from.in - part.in, from.out - part.out};
}

// Leaves alone the counters that `from` lacks.
void Subtract(const Totals& part, Totals& from) {
  for (const auto& [name, line] : part.lines) {
    const auto own = from.lines.find(name);
    if (own == from.lines.end()) continue;
    Subtract(line, own->second);
    for (const auto& [label, crossings] : line.byLabel) {
      if (own->second.byLabel.contains(label)) Subtract(crossings, own->second.byLabel[label]);
    }
  }
  for (const auto& [name, entered] : part.zones) {
    if (from.zones.contains(name)) from.zones[name] -= entered;
  }
}

}  // namespace

EventStore::EventStore(const std::filesystem::path& path, const RunKey& key, Database::Access access)
    : database_(path, kLayout, access),
      // Relative, so that the two can be moved together.
      folder_(relative(absolute(key.outputFolder / "."), absolute(path).parent_path()).lexically_normal() / "") {
  if (key.resumes && !database_.IsBlank())
    run_ = database_.Int("SELECT max(run) FROM runs WHERE folder = ?", {folder_});
  if (run_ != 0 || access == Database::Access::Inspect) return;
  run_ = database_.Int("INSERT INTO runs VALUES (NULL, strftime('%Y-%m-%dT%H:%M:%fZ'), ?) RETURNING run", {folder_});
}

Totals EventStore::TotalsOf(const std::string& source, const std::string& recording) {
  if (database_.IsBlank()) return {};
  Totals reached = CountsOf(source, 0, INT64_MAX);
  const int64_t replaced = RunOf(source, recording);
  if (replaced != 0) Subtract(ShareOf(source, replaced), reached);
  for (auto& [name, line] : reached.lines)
    std::erase_if(line.byLabel, [](const auto& entry) { return entry.second.in + entry.second.out == 0; });
  reached.lastTrack = database_.Int("SELECT max(last_track) FROM tracks WHERE source = ? AND run NOT IN (?, ?)",
                                    {source, run_, replaced});
  return reached;
}

Totals EventStore::CountsOf(const std::string& source, int64_t firstRun, int64_t lastRun) {
  Totals counts;
  database_.Run(
      "SELECT line, label, max(total_in), max(total_out) FROM counters "
      "WHERE source = ? AND run != ? AND run BETWEEN ? AND ? GROUP BY 1, 2",
      {source, run_, firstRun, lastRun}, [&](const Database::Row& row) {
        LineCount& line = counts.lines[row.Text(0)];
        Crossings& crossings = row.Text(1).empty() ? line : line.byLabel[row.Text(1)];
        crossings = {row.Int(2), row.Int(3)};
      });
  if (!database_.HasTable("zones")) return counts;
  database_.Run("SELECT zone, max(entered) FROM zones WHERE source = ? AND run != ? AND run BETWEEN ? AND ? GROUP BY 1",
                {source, run_, firstRun, lastRun},
                [&](const Database::Row& row) { counts.zones[row.Text(0)] = row.Int(1); });
  return counts;
}

// Each run stores running totals.
Totals EventStore::ShareOf(const std::string& source, int64_t run) {
  Totals share = CountsOf(source, run, run);
  Subtract(CountsOf(source, 0, run - 1), share);
  return share;
}

int64_t EventStore::RunOf(const std::string& source, const std::string& recording) {
  if (recording.empty() || !database_.HasTable("recordings")) return 0;
  return database_.Int(
      "SELECT max(run) FROM recordings JOIN runs USING (run) WHERE source = ? AND recording = ? AND folder = ? AND run "
      "!= ?",
      {source, recording, folder_, run_});
}

std::optional<double> EventStore::ReachOf(const std::string& source, const std::string& recording) {
  const int64_t run = RunOf(source, recording);
  if (run == 0) return std::nullopt;
  return static_cast<double>(database_.Int("SELECT max(time) FROM events WHERE source = ? AND run = ?", {source, run}));
}

void EventStore::NoteSeveralRecordings(const std::string& source) {
  database_.Run("DELETE FROM recordings WHERE source = ? AND run = ?", {source, run_});
}

std::vector<std::string> EventStore::LatestEvents(int64_t count) {
  std::vector<std::string> events;
  if (database_.IsBlank()) return events;
  database_.Run("SELECT json FROM (SELECT rowid AS n, json FROM events ORDER BY n DESC LIMIT ?) ORDER BY n", {count},
                [&](const Database::Row& row) { events.push_back(row.Text(0)); });
  return events;
}

void EventStore::Begin(const std::string& source, const std::string& recording) {
  if (recording.empty()) return;
  database_.Transact([&] {
    Erase(source, run_);
    if (const int64_t replaced = RunOf(source, recording); replaced != 0) {
      const Totals share = ShareOf(source, replaced);
      std::vector<int64_t> later;
      database_.Run("SELECT run FROM tracks WHERE source = ? AND run > ?", {source, replaced},
                    [&](const Database::Row& row) { later.push_back(row.Int(0)); });
      for (const int64_t run : later) {
        Totals counts = CountsOf(source, run, run);
        Subtract(share, counts);
        SaveCounts(source, run, counts);
      }
      Erase(source, replaced);
    }
    database_.Run("INSERT INTO recordings VALUES (?, ?, ?)", {source, run_, recording});
  });
}

void EventStore::Erase(const std::string& source, int64_t run) {
  for (const char* sql :
       {"DELETE FROM events WHERE source = ? AND run = ?", "DELETE FROM tracks WHERE source = ? AND run = ?",
        "DELETE FROM counters WHERE source = ? AND run = ?", "DELETE FROM zones WHERE source = ? AND run = ?",
        "DELETE FROM recordings WHERE source = ? AND run = ?"}) {
    database_.Run(sql, {source, run});
  }
}

void EventStore::Save(const std::string& source, const std::vector<std::string>& events, const Totals& reached) {
  database_.Transact([&] {
    for (const std::string& json : events) {
      database_.Run(
          "INSERT INTO events VALUES (?1 ->> 'id', ?2, ?3, ?1 ->> 'type', ?1 ->> 'time', ?1 ->> 'timestamp', "
          "?1 ->> 'name', ?1 ->> 'track', ?1) ON CONFLICT (id) DO NOTHING",
          {json, run_, source});
    }
    database_.Run("REPLACE INTO tracks VALUES (?, ?, ?)", {source, run_, reached.lastTrack});
    SaveCounts(source, run_, reached);
  });
}

void EventStore::SaveCounts(const std::string& source, int64_t run, const Totals& counts) {
  const auto saveCounter = [&](const std::string& line, const std::string& label, const Crossings& crossings) {
    database_.Run("REPLACE INTO counters VALUES (?, ?, ?, ?, ?, ?)",
                  {source, run, line, label, crossings.in, crossings.out});
  };
  for (const auto& [name, line] : counts.lines) {
    for (const auto& [label, crossings] : line.byLabel) saveCounter(name, label, crossings);
    saveCounter(name, "", line);
  }
  for (const auto& [name, entered] : counts.zones)
    database_.Run("REPLACE INTO zones VALUES (?, ?, ?, ?)", {source, run, name, entered});
}

void EventStore::Trim(const RetentionLimits& limits) {
  if (limits.seconds) {
    const std::string age = std::to_string(-std::llround(*limits.seconds)) + " seconds";
    database_.Run("DELETE FROM events WHERE timestamp < strftime('%Y-%m-%dT%H:%M:%fZ', 'now', ?)", {age});
    database_.Run(
        "DELETE FROM events WHERE timestamp IS NULL AND run IN "
        "(SELECT run FROM runs WHERE started < strftime('%Y-%m-%dT%H:%M:%fZ', 'now', ?))",
        {age});
  }
  const auto used = [&] {
    return (database_.Int("PRAGMA page_count") - database_.Int("PRAGMA freelist_count")) *
           database_.Int("PRAGMA page_size");
  };
  while (limits.bytes && used() > *limits.bytes &&
         database_.Int(
             "DELETE FROM events WHERE rowid IN (SELECT rowid FROM events ORDER BY rowid LIMIT 100) RETURNING 1") !=
             0) {
  }
}

}  // namespace MxBase
