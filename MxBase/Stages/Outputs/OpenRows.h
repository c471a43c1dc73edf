#pragma once

#include <array>
#include <filesystem>
#include <map>
#include <string>

namespace MxBase {

/// Keeps the rows of a live count sheet whose intervals are not over in a file beside it, so that neither a kill nor a
/// restart loses them or gives an interval two rows. Rows are CSV text, and times seconds since 1970.
class OpenRows {
 public:
  /// Takes up what an earlier run left, and takes the rows that it closed early out of the sheet.
  OpenRows(const std::filesystem::path& sheet, double now);

  /// Gives those of `rows` that are over, each summed with what it holds of the same, and holds the others.
  std::string Settle(std::string_view rows, double now);
  /// Gives the rows that are over and that no source is still `counting`.
  std::string TakeOrphans(std::string_view counting, double now);
  /// Saves what it holds, with the rows that are still being counted.
  void Save(std::string_view counting) const;

 private:
  struct Row {
    double end = 0;
    /// In, out, peak and the seconds observed. A line has no peak, which is -1.
    std::array<double, 4> numbers{};
  };
  /// By all that comes before the numbers.
  using Rows = std::map<std::string, Row>;

  static void AddTo(Rows& rows, std::string_view text);
  static std::string TextOf(const Rows::value_type& row);

  std::filesystem::path path_;
  Rows held_;
};

}  // namespace MxBase
