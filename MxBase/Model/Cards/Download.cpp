#include "MxBase/Model/Cards/Download.h"

#include <curl/curl.h>

#include <array>
#include <chrono>
#include <optional>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Files.h"
#include "MxBase/Core/Limits.h"
#include "MxBase/Core/Log.h"
#include "MxBase/Model/Cards/Sha256.h"

namespace MxBase {
namespace {

constexpr long kConnectSeconds = 10;
constexpr long kStallSeconds = 30;

struct Transfer {
  std::string name;
  AtomicFile file;
  const std::stop_token& stop;
  Sha256 hash{};
  std::optional<Error> failure{};
  std::chrono::steady_clock::time_point nextReport{};
};

size_t OnData(char* data, size_t, size_t count, void* opaque) {
  auto& transfer = *static_cast<Transfer*>(opaque);
  try {
    transfer.file.File().Write({data, count});
    transfer.hash.Add({data, count});
    return count;
  } catch (...) {
    transfer.failure = CurrentError();
    return 0;
  }
}

int OnProgress(void* opaque, curl_off_t total, curl_off_t done, curl_off_t, curl_off_t) {
  auto& transfer = *static_cast<Transfer*>(opaque);
  const auto now = std::chrono::steady_clock::now();
  if (done > 0 && now >= transfer.nextReport) {
    transfer.nextReport = now + std::chrono::seconds(2);
    const std::string ofTotal = total > 0 ? fmt::format(" of {:.1f}", static_cast<double>(total) / 1e6) : "";
    Log(LogLevel::Info, "downloading {}: {:.1f}{} MB", transfer.name, static_cast<double>(done) / 1e6, ofTotal);
  }
  return transfer.stop.stop_requested() || done > Limits::kModelFileBytes ? 1 : 0;
}

}  // namespace

void Download(const std::string& url, const std::string& sha256, const std::filesystem::path& path,
              const std::stop_token& stop) {
  const std::unique_ptr<CURL, void (*)(CURL*)> handle(curl_easy_init(), &curl_easy_cleanup);
  if (!handle) Fail(ErrorCode::Internal, "libcurl cannot start");
  Transfer transfer{path.filename().string(), AtomicFile(path), stop};
  std::array<char, CURL_ERROR_SIZE> detail{};
  const auto set = [&](CURLoption option, auto value) { curl_easy_setopt(handle.get(), option, value); };
  set(CURLOPT_URL, url.c_str());
  set(CURLOPT_PROTOCOLS_STR, "http,https");
  set(CURLOPT_FOLLOWLOCATION, 1L);
  set(CURLOPT_MAXREDIRS, 10L);
  set(CURLOPT_FAILONERROR, 1L);
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
  set(CURLOPT_LOW_SPEED_LIMIT, 1L);
  set(CURLOPT_LOW_SPEED_TIME, kStallSeconds);
  set(CURLOPT_MAXFILESIZE_LARGE, curl_off_t{Limits::kModelFileBytes});
  set(CURLOPT_ERRORBUFFER, detail.data());
  set(CURLOPT_WRITEFUNCTION, &OnData);
  set(CURLOPT_WRITEDATA, &transfer);
  set(CURLOPT_NOPROGRESS, 0L);
  set(CURLOPT_XFERINFOFUNCTION, &OnProgress);
  set(CURLOPT_XFERINFODATA, &transfer);

  const CURLcode status = curl_easy_perform(handle.get());
  if (transfer.failure) throw Error(*transfer.failure);
  if (stop.stop_requested()) Fail(ErrorCode::Io, "interrupted");
  if (status == CURLE_ABORTED_BY_CALLBACK || status == CURLE_FILESIZE_EXCEEDED) {
    Fail(ErrorCode::Io, "it is larger than the limit of {} bytes", Limits::kModelFileBytes);
  }
  if (status != CURLE_OK) Fail(ErrorCode::Io, "{}", detail[0] != '\0' ? detail.data() : curl_easy_strerror(status));
  if (const std::string actual = transfer.hash.Finish(); actual != sha256) {
    Fail(ErrorCode::Model, "its SHA-256 is {}, but the card expects {}", actual, sha256);
  }
  transfer.file.Commit();
  Log(LogLevel::Info, "saved {}", path.string());
}

}  // namespace MxBase
