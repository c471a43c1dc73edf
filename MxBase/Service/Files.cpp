#include "MxBase/Service/Files.h"

#include <algorithm>
#include <memory>

#include "MxBase/Core/Files.h"

namespace MxBase::Service {
namespace {

namespace fs = std::filesystem;

using Types = std::map<std::string, std::string>;

const Types& MediaTypes() {
  static const Types types{{".mp4", "video/mp4"}, {".mkv", "video/x-matroska"}, {".jpg", "image/jpeg"}};
  return types;
}

std::string PageTypeOf(const fs::path& path) {
  static const Types types{{".html", "text/html; charset=utf-8"},
                           {".css", "text/css; charset=utf-8"},
                           {".js", "text/javascript; charset=utf-8"},
                           {".svg", "image/svg+xml"},
                           {".png", "image/png"},
                           {".yaml", "application/yaml"}};
  const auto found = types.find(path.extension());
  return found != types.end() ? found->second : "application/octet-stream";
}

struct ByteRange {
  int64_t first;
  int64_t end;
};

// A server may ignore a range, as this one does with several.
std::optional<ByteRange> RangeOf(std::string_view header, int64_t size) {
  constexpr std::string_view kUnit = "bytes=";
  const size_t dash = header.find('-');
  if (!header.starts_with(kUnit) || dash == std::string_view::npos || header.find(',') != std::string_view::npos)
    return std::nullopt;
  const std::optional<int64_t> first = ParseInteger(header.substr(kUnit.size(), dash - kUnit.size()));
  const std::optional<int64_t> last = ParseInteger(header.substr(dash + 1));
  if (first) return ByteRange{*first, std::min(last.value_or(size), size - 1) + 1};
  return ByteRange{size - std::clamp<int64_t>(last.value_or(0), 0, size), size};
}

}  // namespace

std::optional<Reply> EmbeddedFileReply(const std::string& path) {
  const auto found = EmbeddedFiles().find(path.empty() ? "index.html" : path);
  if (found == EmbeddedFiles().end()) return std::nullopt;
  return Reply{.type = PageTypeOf(found->first), .body = std::string(found->second)};
}

bool IsInside(const fs::path& path, const fs::path& folder) {
  return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first == folder.end();
}

Reply MediaFileReply(const fs::path& folder, const std::string& path, const std::string& range) {
  std::error_code error;
  const fs::path root = fs::canonical(folder, error);
  const fs::path real = fs::canonical(root / path, error);
  const auto type = MediaTypes().find(real.extension());
  std::shared_ptr<FILE> file;
  const bool plain = path.find('\0') == std::string::npos && !path.starts_with('/');
  if (plain && !root.empty() && IsInside(real, root) && type != MediaTypes().end() &&
      fs::is_regular_file(real, error)) {
    if (FILE* opened = std::fopen(real.c_str(), "rbe")) file = {opened, &std::fclose};
  }
  if (!file) Refuse(404, "the output folder has no such clip or snapshot");

  const int64_t size =
      OutputFile::IsBeingWritten(fileno(file.get())) ? 0 : static_cast<int64_t>(fs::file_size(real, error));
  if (size <= 0) Refuse(404, "that file is still being written");
  const std::optional<ByteRange> asked = RangeOf(range, size);
  if (asked && asked->first >= asked->end) {
    Reply refusal = ErrorReply(416, fmt::format("the file has {} bytes", size));
    refusal.headers["Content-Range"] = fmt::format("bytes */{}", size);
    return refusal;
  }
  const ByteRange sent = asked.value_or(ByteRange{0, size});
  Reply reply{.status = asked ? 206 : 200, .type = type->second, .headers = {{"Accept-Ranges", "bytes"}}};
  if (asked) reply.headers["Content-Range"] = fmt::format("bytes {}-{}/{}", sent.first, sent.end - 1, size);
  reply.length = sent.end - sent.first;
  reply.first = sent.first;
  reply.file = std::move(file);
  return reply;
}

}  // namespace MxBase::Service
