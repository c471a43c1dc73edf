#include "MxBase/Delivery/Outbox.h"

#include <gmock/gmock.h>

#include <random>

#include "tests/Core/ExpectError.h"
#include "tests/Support/Scratch.h"

namespace MxBase {
namespace {

using testing::ElementsAre;

constexpr int64_t kRoomy = 1'000'000;

// One for each letter, which is its id. Each has ten bytes in all.
std::vector<Message> Letters(std::string_view ids) {
  std::vector<Message> messages;
  for (const char id : ids) messages.push_back({std::string(1, id), "mx/a", "hello"});
  return messages;
}

// Confirms all that waits, and gives the ids in order.
std::string Drain(Outbox& outbox) {
  std::string ids;
  for (int64_t left = outbox.Count(); left > 0; --left) {
    const Outbox::Entry entry = outbox.Oldest().value();
    ids += entry.message.id;
    outbox.Remove(entry);
  }
  EXPECT_FALSE(outbox.Oldest());
  return ids;
}

TEST(Outbox, ASetBackAfterItsFileWasDeletedTouchesNoOtherMessage) {
  const Scratch scratch;
  Outbox outbox("out/a.outbox", kRoomy);
  outbox.Add(Letters("abc"));
  outbox.Remove(outbox.Oldest().value());
  const Outbox::Entry sent = outbox.Oldest().value();
  std::filesystem::remove_all("out");
  outbox.Add(Letters("d"));
  outbox.SetBack(sent);
  EXPECT_EQ(Drain(outbox), "bcd");
}

TEST(Outbox, AMessageInMemoryCanBeSetBack) {
  const Scratch scratch;
  scratch.Write("file", "");
  Outbox outbox("file/a.outbox", kRoomy);
  outbox.Add(Letters("ab"));
  outbox.SetBack(outbox.Oldest().value());
  EXPECT_EQ(Drain(outbox), "ba");
}

TEST(Outbox, WhatWasNotConfirmedGoesFirstAfterARestart) {
  const Scratch scratch;
  const std::string body("{\"a\":\0\xff'}", 9);
  {
    Outbox outbox("a.outbox", kRoomy);
    outbox.Add({{"a", "first", "{}"}, {"b", "mx/tür", body}, {"c", "", ""}});
    outbox.Remove(outbox.Oldest().value());
    EXPECT_EQ(outbox.Oldest().value().message.id, "b") << "it is sent, and no answer comes";
  }
  Outbox outbox("a.outbox", kRoomy);
  outbox.Add(Letters("d"));
  EXPECT_EQ(outbox.Oldest().value().message.topic, "mx/tür");
  EXPECT_EQ(outbox.Oldest().value().message.body, body);
  EXPECT_EQ(Drain(outbox), "bcd");
}

TEST(Outbox, TheOldestMakeRoomButTheNewestAlwaysStays) {
  const Scratch scratch;
  Outbox outbox("a.outbox", 30);
  EXPECT_EQ(outbox.Add(Letters("abc")), 0);
  EXPECT_EQ(outbox.Add(Letters("de")), 2);
  EXPECT_EQ(outbox.Oldest().value().message.id, "c");
  EXPECT_EQ(outbox.Add({{"f", "", std::string(100, 'x')}}), 3);
  EXPECT_EQ(Drain(outbox), "f");
}

TEST(Outbox, ALateReceiptTouchesNoOtherMessage) {
  const Scratch scratch;
  // The second path is under a file, so its messages stay in memory.
  scratch.Write("file", "");
  for (const char* path : {"a.outbox", "file/a.outbox"}) {
    Outbox outbox(path, 20);
    outbox.Add(Letters("a"));
    const Outbox::Entry sent = outbox.Oldest().value();
    EXPECT_EQ(outbox.Add(Letters("bc")), 1) << path;
    outbox.SetBack(sent);
    outbox.Remove(sent);
    EXPECT_EQ(Drain(outbox), "bc") << path;
  }
}

TEST(Outbox, AMessageThatIsSetBackGoesBehindTheOthersAndIsMarked) {
  const Scratch scratch;
  Outbox outbox("a.outbox", kRoomy);
  outbox.Add(Letters("ab"));
  outbox.SetBack(outbox.Oldest().value());
  outbox.Add(Letters("c"));
  EXPECT_FALSE(outbox.Oldest().value().setBack);
  outbox.Remove(outbox.Oldest().value());
  EXPECT_TRUE(outbox.Oldest().value().setBack);
  EXPECT_EQ(Drain(outbox), "ac");
}

TEST(Outbox, MessagesWaitInMemoryUntilTheDiskTakesThem) {
  const Scratch scratch;
  scratch.Write("out", "a file where the folder should be");
  {
    Outbox outbox("out/a.outbox", 30);
    EXPECT_EQ(outbox.Add(Letters("abcd")), 1) << "the bound holds there too";
    outbox.Remove(outbox.Oldest().value());
    EXPECT_EQ(outbox.Flush(), 2);
    std::filesystem::remove("out");
    EXPECT_EQ(outbox.Flush(), 0);
  }
  Outbox outbox("out/a.outbox", 30);
  EXPECT_EQ(Drain(outbox), "cd");
}

TEST(Outbox, LosesNothingWhenItsFolderIsDeleted) {
  const Scratch scratch;
  {
    Outbox outbox("out/a.outbox", kRoomy);
    outbox.Add(Letters("abc"));
    outbox.Remove(outbox.Oldest().value());
    std::filesystem::remove_all("out");
    outbox.Add(Letters("d"));
  }
  Outbox outbox("out/a.outbox", kRoomy);
  EXPECT_EQ(Drain(outbox), "bcd");
}

TEST(Outbox, InspectionRefusesAFileThatItCannotUseAndLeavesItAlone) {
  const Scratch scratch;
  Outbox::Inspect("a.outbox");
  scratch.Write("notes.txt", "These are somebody's notes.");
  EXPECT_ERROR(Outbox::Inspect("notes.txt"), Io, "is not an SQLite database");
  EXPECT_EQ(scratch.Read("notes.txt"), "These are somebody's notes.");
  EXPECT_THAT(scratch.FilesUnder("."), ElementsAre("notes.txt"));
  {
    const Outbox running("a.outbox", kRoomy);
    EXPECT_ERROR(Outbox::Inspect("a.outbox"), Io, "is in use");
  }
  EXPECT_NO_THROW(Outbox::Inspect("a.outbox"));

  // In SQLite's header, these are the last bytes of `user_version` and of `application_id`.
  for (const auto& [offset, reason] : {std::pair{63, "has schema version 2"}, {71, "is not an outbox"}}) {
    std::string bytes = scratch.Read("a.outbox");
    bytes.at(offset) = 2;
    scratch.Write("other.outbox", bytes);
    EXPECT_ERROR(Outbox::Inspect("other.outbox"), Io, reason);
    EXPECT_TRUE(scratch.Read("other.outbox") == bytes) << reason;
  }
}

TEST(Outbox, ActsAsABoundedQueueThroughAnyCallsAndRestarts) {
  constexpr size_t kMostBytes = 200;
  for (unsigned seed = 0; seed < 4; ++seed) {
    SCOPED_TRACE(seed);
    const Scratch scratch;
    std::mt19937 random(seed);
    std::optional<Outbox> outbox(std::in_place, "a.outbox", kMostBytes);
    // The ids are padded to random lengths, and are all there is to a message.
    std::deque<std::string> queue;
    size_t bytes = 0;
    const auto pop = [&] {
      bytes -= queue.front().size();
      queue.pop_front();
    };
    for (int step = 0; step < 300; ++step) {
      const auto choice = random() % 50;
      if (choice == 0) {
        outbox.emplace("a.outbox", kMostBytes);
      } else if (choice < 30 || queue.empty()) {
        bytes += queue.emplace_back(std::to_string(step) + std::string(random() % 60, '.')).size();
        int64_t dropped = 0;
        for (; bytes > kMostBytes; ++dropped) pop();
        ASSERT_EQ(outbox->Add({{queue.back(), "", ""}}), dropped) << step;
      } else if (choice < 44) {
        outbox->Remove(outbox->Oldest().value());
        pop();
      } else {
        outbox->SetBack(outbox->Oldest().value());
        queue.push_back(queue.front());
        queue.pop_front();
      }
      ASSERT_EQ(outbox->Count(), std::ssize(queue)) << step;
      ASSERT_EQ(outbox->Oldest().value_or(Outbox::Entry{}).message.id, queue.empty() ? "" : queue.front()) << step;
    }
  }
}

}  // namespace
}  // namespace MxBase
