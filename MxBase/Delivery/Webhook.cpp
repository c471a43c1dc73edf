#include <curl/curl.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Text.h"
#include "MxBase/Delivery/Courier.h"

namespace MxBase {
namespace {

constexpr long kAnswerSeconds = 10;
constexpr int kPollMilliseconds = 50;

Receipt ReceiptFor(long status) {
  if (status / 100 == 2) return {};
  const std::string reason =
      fmt::format("HTTP status {}{}", status, status / 100 == 3 ? "; redirects are not followed" : "");
  const auto among = [status](std::initializer_list<long> statuses) {
    return std::ranges::count(statuses, status) > 0;
  };
  // These say nothing about the event.
  if (status / 100 == 3 || among({401, 407, 408, 429, 502, 503, 504})) throw Error(ErrorCode::Io, reason);
  return {among({400, 413, 415, 422}) ? Receipt::Kind::Refused : Receipt::Kind::Failed, reason};
}

// Without the credentials, which libcurl gets apart and so cannot put into a message.
std::string AddressOf(const Url& url) {
  return url.scheme + "://" + url.host + url.path;
}

class Webhook final : public Courier {
 public:
  Webhook(const Server& server, std::vector<std::string> headers, Connection::Control& control)
      : headers_(std::move(headers)), control_(control) {
    if (!easy_ || !multi_) Fail(ErrorCode::Internal, "libcurl cannot start");
    Set(CURLOPT_URL, AddressOf(server.url).c_str());
    Set(CURLOPT_PROTOCOLS_STR, "http,https");
    Set(CURLOPT_USERAGENT, "MxBase");
    Set(CURLOPT_NOSIGNAL, 1L);
    Set(CURLOPT_TIMEOUT, kAnswerSeconds);
    Set(CURLOPT_ERRORBUFFER, detail_.data());
    Set(CURLOPT_WRITEFUNCTION, +[](char*, size_t, size_t count, void*) { return count; });
    if (!server.url.username.empty() || !server.url.password.empty()) {
      Set(CURLOPT_USERNAME, server.url.username.c_str());
      Set(CURLOPT_PASSWORD, server.url.password.c_str());
    }
    if (!server.trust.caFile.empty()) {
      Set(CURLOPT_CAINFO, server.trust.caFile.c_str());
      Set(CURLOPT_CAPATH, static_cast<const char*>(nullptr));
    }
    const auto namesType = [](const std::string& header) { return Lowercase(header).starts_with("content-type:"); };
    if (std::ranges::none_of(headers_, namesType)) headers_.emplace_back("Content-Type: application/json");
  }

  Receipt Send(const Message& message) override {
    const std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(
        curl_slist_append(nullptr, ("Idempotency-Key: " + message.id).c_str()), &curl_slist_free_all);
    for (const std::string& header : headers_) {
      if (!headers || curl_slist_append(headers.get(), header.c_str()) == nullptr) throw std::bad_alloc();
    }
    Set(CURLOPT_HTTPHEADER, headers.get());
    Set(CURLOPT_POSTFIELDS, message.body.c_str());
    if (const CURLcode result = Perform(); result != CURLE_OK) {
      Fail(ErrorCode::Io, "{}", detail_[0] != '\0' ? detail_.data() : curl_easy_strerror(result));
    }
    long status = 0;
    curl_easy_getinfo(easy_.get(), CURLINFO_RESPONSE_CODE, &status);
    return ReceiptFor(status);
  }

 private:
  template <typename T>
  void Set(CURLoption option, T value) {
    curl_easy_setopt(easy_.get(), option, value);
  }

  // curl_easy_perform would notice a stop only once a second.
  CURLcode Perform() {
    detail_[0] = '\0';
    curl_multi_add_handle(multi_.get(), easy_.get());
    int count = 0;
    while (curl_multi_perform(multi_.get(), &count) == CURLM_OK && count > 0 && !control_.Stopped()) {
      curl_multi_poll(multi_.get(), nullptr, 0, kPollMilliseconds, nullptr);
    }
    const CURLMsg* done = curl_multi_info_read(multi_.get(), &count);
    const CURLcode result = done != nullptr ? done->data.result : CURLE_ABORTED_BY_CALLBACK;
    curl_multi_remove_handle(multi_.get(), easy_.get());
    return result;
  }

  std::vector<std::string> headers_;
  Connection::Control& control_;
  std::array<char, CURL_ERROR_SIZE> detail_{};
  std::unique_ptr<CURL, void (*)(CURL*)> easy_{curl_easy_init(), &curl_easy_cleanup};
  std::unique_ptr<CURLM, CURLMcode (*)(CURLM*)> multi_{curl_multi_init(), &curl_multi_cleanup};
};

}  // namespace

std::string HeaderLine(std::string_view name, std::string_view value) {
  const auto fitsName = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.'; };
  if (name.empty() || !std::ranges::all_of(name, fitsName)) {
    Fail(ErrorCode::InvalidArgument, "a header's name can hold only letters, digits, '-', '_' and '.'");
  }
  value = Trim(value);
  if (value.empty() || std::ranges::any_of(value, [](unsigned char c) { return std::iscntrl(c) != 0; })) {
    Fail(ErrorCode::InvalidArgument, "a header or token must be one line of text, with no control character");
  }
  for (const std::string_view ours : {"content-length", "transfer-encoding", "idempotency-key"}) {
    if (Lowercase(name) == ours) Fail(ErrorCode::InvalidArgument, "the header '{}' cannot be set", ours);
  }
  return fmt::format("{}: {}", name, value);
}

Courier::Maker WebhookCouriers(const Server& server, const std::vector<std::string>& headers) {
  const Url& url = server.url;
  if ((url.scheme != "http" && url.scheme != "https") || url.host.empty() || url.path.find(' ') != std::string::npos) {
    Fail(ErrorCode::InvalidArgument, "'url' must have the form http://HOST[:PORT]/PATH or https://..., with no spaces");
  }
  return
      [server, headers](Connection::Control& control) { return std::make_unique<Webhook>(server, headers, control); };
}

}  // namespace MxBase
