#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>
#include <string>

namespace MxBase {

/// An empty folder, which is the working folder while it lasts so that paths in messages stay short.
class Scratch {
 public:
  Scratch() {
    std::string pattern = std::filesystem::temp_directory_path() / "mxbase-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot make " + pattern);
    folder_ = pattern;
    std::filesystem::current_path(folder_);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::current_path(previous_, ignored);
    std::filesystem::remove_all(folder_, ignored);
  }

  void Write(const std::string& name, const std::string& bytes) const {
    std::filesystem::create_directories((folder_ / name).parent_path());
    std::ofstream(folder_ / name, std::ios::binary) << bytes;
  }

  /// A gray 16x16 picture. It is a PPM whatever its ending, since images are read by their content.
  void WritePicture(const std::string& name) const { Write(name, "P6 16 16 255\n" + std::string(16 * 16 * 3, 'x')); }

  std::string Read(const std::string& name) const {
    std::ostringstream bytes;
    bytes << std::ifstream(folder_ / name, std::ios::binary).rdbuf();
    return bytes.str();
  }

  std::set<std::string> FilesUnder(const std::string& name) const {
    std::set<std::string> files;
    std::error_code absent;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder_ / name, absent)) {
      if (!entry.is_directory()) files.insert(entry.path().lexically_relative(folder_ / name));
    }
    return files;
  }

 private:
  std::filesystem::path previous_ = std::filesystem::current_path();
  std::filesystem::path folder_;
};

}  // namespace MxBase
