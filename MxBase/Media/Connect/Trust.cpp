#include "MxBase/Media/Connect/Trust.h"

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Files.h"
#include "MxBase/Core/Text.h"

namespace MxBase {

std::vector<Param> Trust::Declare() {
  using enum Param::Type;
  return {Param("ca_file", Text, "A PEM file with the authorities to trust, in place of the system's."),
          Param("fingerprint", Text, "The SHA-256 of the one certificate to trust, such as a self-signed one.")};
}

Trust Trust::Read(const Params& keys, const std::filesystem::path& base) {
  const auto file = [&](const char* key) {
    if (!keys.Has(key)) return std::string();
    const std::filesystem::path path = ResolvePath(base, std::string(Trim(keys.Text(key))));
    if (!is_regular_file(path)) Fail(ErrorCode::NotFound, "'{}': there is no file '{}'", key, path.string());
    return path.string();
  };
  Trust trust{file("ca_file"), "", file("cert_file"), file("key_file")};
  if (trust.certFile.empty() && !trust.keyFile.empty())
    Fail(ErrorCode::InvalidArgument, "'key_file' needs a 'cert_file'");
  if (!keys.Has("fingerprint")) return trust;
  // As browsers and openssl show it.
  trust.fingerprint = Lowercase(keys.Text("fingerprint"));
  trust.fingerprint.erase(0, trust.fingerprint.find('=') + 1);
  std::erase_if(trust.fingerprint, [](char c) { return c == ':' || c == ' '; });
  if (trust.fingerprint.size() != 64 || trust.fingerprint.find_first_not_of("0123456789abcdef") != std::string::npos)
    Fail(ErrorCode::InvalidArgument, "'fingerprint' must be a certificate's SHA-256: 64 hexadecimal digits");
  return trust;
}

}  // namespace MxBase
