#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "MxBase/Pipeline/Result.h"

namespace MxBase::Service {

/// One source's counts over the last day. Times are seconds since 1970.
class CountHistory {
 public:
  static constexpr int64_t kResolution = 10;

  struct Window {
    int64_t start;
    int64_t interval;
    int64_t buckets;
  };

  struct Series {
    std::string source;
    bool zone = false;
    std::string name;
    std::vector<int64_t> in;
    std::vector<int64_t> out;
    std::vector<int64_t> peak;
  };

  void NoteFrame(const Result& result, int64_t now);
  void NoteEvents(const Result& result, int64_t now);
  void AppendSeries(const std::string& source, const Window& window, std::vector<Series>& all) const;

 private:
  struct Bucket {
    int64_t start = 0;
    int64_t in = 0;
    int64_t out = 0;
    int64_t peak = 0;
  };
  /// Only those in which something happened.
  using Buckets = std::deque<Bucket>;

  static Bucket& At(Buckets& buckets, int64_t time);

  std::map<std::string, Buckets> lines_;
  std::map<std::string, Buckets> zones_;
};

}  // namespace MxBase::Service
