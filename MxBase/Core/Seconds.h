#pragma once

#include <chrono>

namespace MxBase {

inline std::chrono::nanoseconds ToDuration(double seconds) {
  return std::chrono::round<std::chrono::nanoseconds>(std::chrono::duration<double>(seconds));
}

inline double ToSeconds(std::chrono::nanoseconds duration) {
  return std::chrono::duration<double>(duration).count();
}

}  // namespace MxBase
