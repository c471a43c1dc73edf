#include "MxBase/Model/Cards/Sha256.h"

#include <openssl/evp.h>

#include <array>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Files.h"

namespace MxBase {
namespace {

void Check(int status) {
  if (status != 1) Fail(ErrorCode::Internal, "OpenSSL cannot compute a SHA-256");
}

}  // namespace

Sha256::Sha256() : context_(EVP_MD_CTX_new(), &EVP_MD_CTX_free) {
  Check(context_ ? EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr) : 0);
}

void Sha256::Add(std::string_view bytes) {
  Check(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()));
}

std::string Sha256::Finish() {
  std::array<unsigned char, 32> digest{};
  Check(EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr));
  std::string text;
  for (const unsigned char byte : digest) text += fmt::format("{:02x}", byte);
  return text;
}

std::string Sha256OfFile(const std::filesystem::path& path) {
  Sha256 hash;
  ReadBlocks(path, [&](std::string_view block) { hash.Add(block); });
  return hash.Finish();
}

}  // namespace MxBase
