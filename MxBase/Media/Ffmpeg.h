#pragma once

#include <memory>
#include <string>
#include <string_view>

struct AVCodecContext;
struct AVCodecParameters;
struct AVDictionary;
struct AVFrame;
struct AVPacket;
struct SwsContext;

// Ownership, errors and logging for FFmpeg's C libraries.
namespace MxBase {

struct AvFree {
  void operator()(AVCodecContext* context) const;
  void operator()(AVCodecParameters* parameters) const;
  void operator()(AVFrame* frame) const;
  void operator()(AVPacket* packet) const;
  void operator()(SwsContext* context) const;
};

template <typename T>
using AvPointer = std::unique_ptr<T, AvFree>;

/// Takes over what an allocating function returned. Throws if that is null.
template <typename T>
AvPointer<T> AvOwn(T* allocated) {
  if (allocated == nullptr) throw std::bad_alloc();
  return AvPointer<T>(allocated);
}

class AvOptions {
 public:
  AvOptions() = default;
  AvOptions(const AvOptions&) = delete;
  AvOptions& operator=(const AvOptions&) = delete;
  ~AvOptions();

  void Set(const char* key, const std::string& value);
  AVDictionary** Address() { return &dictionary_; }

 private:
  AVDictionary* dictionary_ = nullptr;
};

/// Sends FFmpeg's messages to our debug log, and forgets this thread's last complaint. Call it before opening anything.
void WatchFfmpegLog();

/// The code's meaning, and what FFmpeg last complained of on this thread, which usually names the real cause.
std::string AvErrorText(int code);

/// Throws "WHAT: reason" if `code` is negative.
void AvCheck(int code, std::string_view what);

}  // namespace MxBase
