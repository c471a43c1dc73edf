#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace MxBase {

class Sha256 {
 public:
  Sha256();
  void Add(std::string_view bytes);
  /// In lower-case hexadecimal. Nothing can be added after it.
  std::string Finish();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

std::string Sha256OfFile(const std::filesystem::path& path);

}  // namespace MxBase
