#include "MxBase/Cli/SignalWatcher.h"

#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <ctime>

namespace MxBase::Cli {
namespace {

std::atomic<int> caught = 0;
std::atomic<time_t> caughtAt = 0;
sem_t wakeUp;

void OnSignal(int number) {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  int none = 0;
  if (caught.compare_exchange_strong(none, number)) {
    caughtAt = now.tv_sec;
    sem_post(&wakeUp);
  } else if (number == SIGINT && caughtAt != 0 && now.tv_sec > caughtAt + 1) {
    // Not at once: tools such as `timeout` send one signal twice, to the process and to its group.
    _exit(128 + number);
  }
}

}  // namespace

SignalWatcher::SignalWatcher(std::function<void()> onSignal) {
  sem_init(&wakeUp, 0, 0);
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    if (number == SIGHUP && action.sa_handler != SIG_DFL) continue;  // Under nohup, or it means reload.
    replaced_.emplace_back(number, action.sa_handler);
    action.sa_handler = &OnSignal;
    action.sa_flags = SA_RESTART;
    sigaction(number, &action, nullptr);
  }
  thread_ = std::thread([onSignal = std::move(onSignal)] {
    while (sem_wait(&wakeUp) != 0) {
    }
    if (caught != 0) onSignal();
  });
}

SignalWatcher::~SignalWatcher() {
  sem_post(&wakeUp);
  thread_.join();
  // After a signal the handler stays, so that its echo does not cut the exit short.
  if (caught != 0) return;
  for (const auto& [number, handler] : replaced_) std::signal(number, handler);
}

int SignalWatcher::Caught() {
  return caught;
}

}  // namespace MxBase::Cli
