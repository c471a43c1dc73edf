// Runs a live pipeline and prints, as JSON, what its results and the process did. soak.py gives it its cameras.
//   soak_benchmark PIPELINE OUTPUT_FOLDER SECONDS         runs for that long
//   soak_benchmark PIPELINE OUTPUT_FOLDER CYCLES URI      adds a camera, waits for a frame and removes it, that often
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <future>
#include <iostream>
#include <map>
#include <nlohmann/json.hpp>
#include <semaphore>
#include <thread>

#include "MxBase/Core/Seconds.h"
#include "MxBase/MxBase.h"

namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Json = nlohmann::json;

// Every camera has connected and the models are compiled by then.
constexpr auto kWarmUp = 10s;
constexpr int kSamples = 20;

Json SampleProcess() {
  const auto entries = [](const char* folder) {
    return std::distance(std::filesystem::directory_iterator(folder), {});
  };
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return {{"megabytes", pages * static_cast<double>(sysconf(_SC_PAGESIZE)) / 1e6},
          {"threads", entries("/proc/self/task")},
          {"descriptors", entries("/proc/self/fd")}};
}

// Histograms, so that measuring takes no more memory as it goes on.
struct Tally {
  int64_t frames = 0;
  double lastTime = -1;
  std::map<int64_t, int64_t> stepsInMilliseconds;
  std::map<int64_t, int64_t> agesInMilliseconds;

  void Add(const MxBase::Result& result) {
    ++frames;
    ++agesInMilliseconds[std::llround(1000 * MxBase::ToSeconds(std::chrono::system_clock::now() - *result.timestamp))];
    if (lastTime >= 0) ++stepsInMilliseconds[std::llround(1000 * (result.time - lastTime))];
    lastTime = result.time;
  }
};

Json Soak(const std::vector<std::string>& arguments) {
  const bool cycles = arguments.size() > 3;
  const int amount = std::stoi(arguments.at(2));
  auto pipeline = MxBase::Pipeline::FromFile(arguments[0], {.outputFolder = arguments[1], .runUntilStopped = true});
  const Clock::time_point counted = Clock::now() + kWarmUp;
  std::map<std::string, Tally> tallies;
  std::counting_semaphore<> cameUp(0);
  pipeline.OnResult([&](const MxBase::Result& result) {
    if (cycles && !result.frame && result.events.at(0).type == "source_up") cameUp.release();
    if (!cycles && result.frame && Clock::now() > counted) tallies[result.source].Add(result);
  });
  std::future<MxBase::Summary> run = std::async(std::launch::async, [&] { return pipeline.Run(); });

  Json report;
  for (int sample = 1; sample <= kSamples; ++sample) {
    if (!cycles) std::this_thread::sleep_until(counted + amount * 1000ms * sample / kSamples);
    for (int cycle = amount * (sample - 1) / kSamples; cycles && cycle < amount * sample / kSamples; ++cycle) {
      const std::string name = "camera" + std::to_string(cycle);
      pipeline.AddSource(name, {{"uri", arguments[3]}});
      cameUp.acquire();
      std::this_thread::sleep_for(50ms);
      pipeline.RemoveSource(name);
    }
    if (cycles) std::this_thread::sleep_for(500ms);
    report["samples"].push_back(SampleProcess());
  }
  const Clock::time_point stopped = Clock::now();
  pipeline.Stop();
  report["summary"] = Json::parse(ToJson(run.get()));
  report["stop_seconds"] = MxBase::ToSeconds(Clock::now() - stopped);
  for (const auto& [name, tally] : tallies) {
    report["sources"][name] = {
        {"frames", tally.frames}, {"steps", tally.stepsInMilliseconds}, {"ages", tally.agesInMilliseconds}};
  }
  return report;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    std::cout << Soak({argv + 1, argv + argc}) << '\n';
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
