#include "MxBase/Media/Ffmpeg.h"

extern "C" {
#include <libavcodec/avcodec.h>
#include <libswscale/swscale.h>
}

#include <array>
#include <mutex>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Log.h"
#include "MxBase/Core/Text.h"
#include "MxBase/Core/Url.h"

namespace MxBase {
namespace {

thread_local std::string lastComplaint;

void OnFfmpegLog(void*, int level, const char* format, va_list arguments) {
  if (level > AV_LOG_WARNING) return;
  char* text = nullptr;  // Whole, since a URL that was cut short might keep its password.
  if (vasprintf(&text, format, arguments) < 0) return;
  const std::unique_ptr<char, void (*)(void*)> owner(text, &std::free);
  const std::string line = WithoutPasswords(Trim(text));
  if (level <= AV_LOG_ERROR) lastComplaint = line;
  Log(LogLevel::Debug, "ffmpeg: {}", line);
}

}  // namespace

void AvFree::operator()(AVCodecContext* context) const {
  avcodec_free_context(&context);
}

void AvFree::operator()(AVCodecParameters* parameters) const {
  avcodec_parameters_free(&parameters);
}

void AvFree::operator()(AVFrame* frame) const {
  av_frame_free(&frame);
}

void AvFree::operator()(AVPacket* packet) const {
  av_packet_free(&packet);
}

void AvFree::operator()(SwsContext* context) const {
  sws_freeContext(context);
}

AvOptions::~AvOptions() {
  av_dict_free(&dictionary_);
}

void AvOptions::Set(const char* key, const std::string& value) {
  AvCheck(av_dict_set(&dictionary_, key, value.c_str(), 0), key);
}

void WatchFfmpegLog() {
  static std::once_flag once;
  std::call_once(once, [] { av_log_set_callback(&OnFfmpegLog); });
  lastComplaint.clear();
}

std::string AvErrorText(int code) {
  std::array<char, AV_ERROR_MAX_STRING_SIZE> meaning{};
  av_strerror(code, meaning.data(), meaning.size());
  const std::string complaint = std::exchange(lastComplaint, {});
  return complaint.empty() ? meaning.data() : fmt::format("{} ({})", meaning.data(), complaint);
}

void AvCheck(int code, std::string_view what) {
  if (code < 0) Fail(ErrorCode::Io, "{}: {}", what, AvErrorText(code));
}

}  // namespace MxBase
