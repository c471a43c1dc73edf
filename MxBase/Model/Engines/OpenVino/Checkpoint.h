#pragma once

#include <filesystem>
#include <fstream>
#include <map>
#include <string>
#include <vector>

namespace MxBase {

/// The float32 tensors of a safetensors file, read one at a time.
class Checkpoint {
 public:
  struct Weights {
    std::vector<size_t> shape;
    std::vector<float> values;
  };

  explicit Checkpoint(const std::filesystem::path& path);

  bool Has(const std::string& name) const { return entries_.contains(name); }
  Weights Read(const std::string& name);

 private:
  struct Entry {
    std::vector<size_t> shape;
    size_t offset;
    size_t count;
  };

  std::ifstream file_;
  std::map<std::string, Entry> entries_;
};

}  // namespace MxBase
