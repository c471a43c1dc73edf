#include "MxBase/Python/Binding.h"

#include <cxxabi.h>
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <exception>
#include <thread>

namespace MxBase::Python {
namespace {

std::atomic<int> callsUnderWay = 0;

// While Python ends, it answers a daemon thread with pthread_exit, whose unwinding would abort in nanobind. So the
// thread sleeps instead, as it does by itself from Python 3.14 on.
void Retake(PyThreadState* state) {
  try {
    PyEval_RestoreThread(state);
  } catch (const abi::__forced_unwind&) {
    while (true) pause();
  }
}

}  // namespace

void ReleaseGilFor(const std::function<void()>& work) {
  ++callsUnderWay;
  PyThreadState* state = PyEval_SaveThread();
  std::exception_ptr failure;
  try {
    work();
  } catch (...) {
    failure = std::current_exception();
  }
  --callsUnderWay;
  Retake(state);
  if (failure) std::rethrow_exception(failure);
}

// Otherwise static objects, such as OpenVINO's, would be destroyed while those calls use them.
void FinishCallsAtExit() {
  Py_AtExit([] {
    while (callsUnderWay > 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  });
  pthread_atfork(nullptr, nullptr, [] { callsUnderWay = 0; });
}

}  // namespace MxBase::Python
