#include "MxBase/Model/Engines/OpenVino/CachedCompile.h"

#include <cstdlib>
#include <fstream>
#include <mutex>
#include <openvino/pass/serialize.hpp>
#include <set>
#include <sstream>

#include "MxBase/Core/Log.h"
#include "MxBase/Model/Cards/Sha256.h"
#include "MxBase/Model/Engines/CompiledCache.h"

namespace MxBase {
namespace {

class DigestBuffer final : public std::streambuf {
 public:
  std::string Finish() { return hash_.Finish(); }

 protected:
  std::streamsize xsputn(const char* bytes, std::streamsize count) override {
    hash_.Add({bytes, static_cast<size_t>(count)});
    written_ += count;
    return count;
  }

  int_type overflow(int_type value) override {
    const char byte = traits_type::to_char_type(value);
    xsputn(&byte, 1);
    return traits_type::not_eof(value);
  }

  // The serializer asks where it is, and writes that down for each constant.
  pos_type seekoff(off_type, std::ios::seekdir, std::ios::openmode) override { return written_; }

 private:
  Sha256 hash_;
  off_type written_ = 0;
};

// A home folder may be shared by different machines.
std::string InstructionSets() {
  std::ifstream processors("/proc/cpuinfo");
  std::string line;
  while (std::getline(processors, line) && !line.starts_with("flags") && !line.starts_with("Features")) {
  }
  for (const char* name : {"ONEDNN_MAX_CPU_ISA", "DNNL_MAX_CPU_ISA", "OV_CPU_MAX_ISA"}) {
    if (const char* limit = std::getenv(name)) line += fmt::format(" {}={}", name, limit);
  }
  return line;
}

// Empty for a graph that cannot be written out.
std::string KeyOf(const std::shared_ptr<ov::Model>& model, const ov::AnyMap& options) {
  // OpenVINO numbers nameless nodes by a counter of the whole process.
  size_t index = 0;
  model->set_friendly_name("model");
  for (const std::shared_ptr<ov::Node>& node : model->get_ordered_ops()) {
    node->set_friendly_name(fmt::format("{}_{}", node->get_type_name(), index++));
    node->get_rt_info().erase("fused_names_0");
  }
  DigestBuffer digest;
  std::ostream stream(&digest);
  try {
    ov::pass::Serialize(stream, stream).run_on_model(model);
  } catch (const ov::Exception& error) {
    Log(LogLevel::Debug, "a compiled model is not kept: {}", error.what());
    return {};
  }
  stream << ov::get_openvino_version().buildNumber << '\n' << InstructionSets() << '\n';
  for (const auto& [name, value] : options) stream << name << '=' << value.as<std::string>() << '\n';
  return digest.Finish();
}

// Several slots compile the same model at once, and one of them is enough to write it.
bool FirstToStore(const std::string& key) {
  static std::mutex mutex;
  static std::set<std::string> stored;
  const std::scoped_lock lock(mutex);
  return stored.insert(key).second;
}

}  // namespace

ov::CompiledModel CompileCached(ov::Core& core, const std::shared_ptr<ov::Model>& model, const ov::AnyMap& options) {
  const CompiledCache cache;
  const std::string key = cache.Enabled() ? KeyOf(model, options) : "";
  if (key.empty()) return core.compile_model(model, "CPU", options);
  try {
    if (std::optional<std::string> bytes = cache.Load(key)) {
      std::istringstream stream(std::move(*bytes));
      ov::CompiledModel compiled = core.import_model(stream, "CPU", options);
      Log(LogLevel::Debug, "loaded the compiled model {} from the cache", key);
      return compiled;
    }
  } catch (const std::exception& error) {
    Log(LogLevel::Debug, "the compiled model {} does not load: {}", key, error.what());
  }
  ov::CompiledModel compiled = core.compile_model(model, "CPU", options);
  if (!FirstToStore(key)) return compiled;
  try {
    std::ostringstream stream;
    compiled.export_model(stream);
    cache.Store(key, stream.view());
  } catch (const std::exception& error) {
    Log(LogLevel::Debug, "a compiled model is not kept: {}", error.what());
  }
  return compiled;
}

}  // namespace MxBase
