#include "MxBase/Media/Connect/TlsSession.h"

#include <curl/curl.h>
#include <openssl/pem.h>
#include <openssl/x509.h>

#include <array>

#include "MxBase/Core/Fail.h"

namespace MxBase {
namespace {

using Handle = std::unique_ptr<void, void (*)(void*)>;

struct Attempt {
  Handle handle{curl_easy_init(), &curl_easy_cleanup};
  CURLcode status = CURLE_OK;
  std::string detail;
};

Attempt Connect(const std::string& address, const Trust& trust, bool verifies, std::function<bool()> cancelled) {
  Attempt attempt;
  if (!attempt.handle) Fail(ErrorCode::Internal, "libcurl cannot start");
  const auto set = [&](CURLoption option, auto value) { curl_easy_setopt(attempt.handle.get(), option, value); };
  std::array<char, CURL_ERROR_SIZE> detail{};
  set(CURLOPT_URL, ("https://" + address).c_str());
  set(CURLOPT_CONNECT_ONLY, 1L);
  set(CURLOPT_PROXY, "");
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_SSL_ENABLE_ALPN, 0L);
  set(CURLOPT_CERTINFO, 1L);
  set(CURLOPT_SSL_VERIFYPEER, verifies ? 1L : 0L);
  set(CURLOPT_SSL_VERIFYHOST, verifies ? 2L : 0L);
  if (!trust.caFile.empty()) {
    set(CURLOPT_CAINFO, trust.caFile.c_str());
    set(CURLOPT_CAPATH, static_cast<const char*>(nullptr));
  }
  if (!trust.certFile.empty()) set(CURLOPT_SSLCERT, trust.certFile.c_str());
  if (!trust.keyFile.empty()) set(CURLOPT_SSLKEY, trust.keyFile.c_str());
  set(CURLOPT_KEYPASSWD, "");  // Or OpenSSL would ask at the terminal.
  set(CURLOPT_ERRORBUFFER, detail.data());
  set(CURLOPT_NOPROGRESS, 0L);
  set(CURLOPT_XFERINFODATA, &cancelled);
  set(
      CURLOPT_XFERINFOFUNCTION, +[](void* ask, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
        return (*static_cast<std::function<bool()>*>(ask))() ? 1 : 0;
      });
  attempt.status = curl_easy_perform(attempt.handle.get());
  set(CURLOPT_NOPROGRESS, 1L);
  set(CURLOPT_ERRORBUFFER, static_cast<char*>(nullptr));
  attempt.detail = detail[0] != '\0' ? detail.data() : curl_easy_strerror(attempt.status);
  return attempt;
}

// That of the server's own certificate, which is the first of its chain. Empty if there is none.
std::string FingerprintOf(const Handle& handle) {
  curl_certinfo* chain = nullptr;
  curl_easy_getinfo(handle.get(), CURLINFO_CERTINFO, &chain);
  if (chain == nullptr || chain->num_of_certs < 1) return {};
  // Fields that the server wrote come earlier in the list, and could pose as the certificate.
  std::string_view pem;
  for (const curl_slist* field = chain->certinfo[0]; field != nullptr; field = field->next) {
    if (const std::string_view text = field->data; text.starts_with("Cert:")) pem = text.substr(text.find(':') + 1);
  }
  if (pem.empty()) return {};
  const std::unique_ptr<BIO, int (*)(BIO*)> input(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), &BIO_free);
  const std::unique_ptr<X509, void (*)(X509*)> certificate(PEM_read_bio_X509(input.get(), nullptr, nullptr, nullptr),
                                                           &X509_free);
  std::array<unsigned char, 32> digest{};
  if (!certificate || X509_digest(certificate.get(), EVP_sha256(), digest.data(), nullptr) != 1) return {};
  std::string text;
  for (const unsigned char byte : digest) text += fmt::format("{:02x}", byte);
  return text;
}

Handle Open(const std::string& address, const Trust& trust, const std::function<bool()>& cancelled) {
  const bool pinned = !trust.fingerprint.empty();
  Attempt attempt = Connect(address, trust, !pinned, cancelled);
  if (attempt.status == CURLE_PEER_FAILED_VERIFICATION) {
    const std::string shown = FingerprintOf(Connect(address, {}, false, cancelled).handle);
    Fail(ErrorCode::Io, "the server's certificate is not trusted ({}); {}name its authority in 'ca_file'",
         attempt.detail,
         shown.empty() ? "" : fmt::format("if you know it to be the right one, add 'fingerprint: {}', or ", shown));
  }
  if (attempt.status != CURLE_OK) Fail(ErrorCode::Io, "cannot connect: {}", attempt.detail);
  if (const std::string shown = pinned ? FingerprintOf(attempt.handle) : ""; shown != trust.fingerprint)
    Fail(ErrorCode::Io, "the server's certificate is not the one of 'fingerprint': it has {}", shown);
  return std::move(attempt.handle);
}

}  // namespace

TlsSession::TlsSession(const std::string& address, const Trust& trust, const std::function<bool()>& cancelled)
    : handle_(Open(address, trust, cancelled)) {}

int TlsSession::Socket() const {
  curl_socket_t socket = CURL_SOCKET_BAD;
  curl_easy_getinfo(handle_.get(), CURLINFO_ACTIVESOCKET, &socket);
  return socket;
}

std::optional<size_t> TlsSession::Send(std::span<const char> bytes) {
  size_t count = 0;
  const CURLcode status = curl_easy_send(handle_.get(), bytes.data(), bytes.size(), &count);
  return status == CURLE_OK || status == CURLE_AGAIN ? std::optional(count) : std::nullopt;
}

std::optional<size_t> TlsSession::Receive(std::span<char> bytes) {
  size_t count = 0;
  const CURLcode status = curl_easy_recv(handle_.get(), bytes.data(), bytes.size(), &count);
  return (status == CURLE_OK && count > 0) || status == CURLE_AGAIN ? std::optional(count) : std::nullopt;
}

}  // namespace MxBase
