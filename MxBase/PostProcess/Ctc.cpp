// Text, read greedily: the best class of each step, with repeats merged and blanks left out.
#include <algorithm>
#include <utility>

#include "MxBase/Core/Fail.h"
#include "MxBase/Core/Text.h"
#include "MxBase/PostProcess/Classes.h"

namespace MxBase {
namespace {

class Ctc final : public Decoder {
 public:
  explicit Ctc(const DecoderSetup& setup)
      : symbols_(setup.spec.labels),
        activation_(setup.spec.keys.Text("activation")),
        stage_(setup.options.stage),
        minScore_(setup.options.minScore.value_or(0)),
        pattern_(setup.options.pattern) {
    setup.Expect(setup.Has(0, {1, -1, -1}) || setup.Has(0, {-1, 1, -1}), "[1, steps, characters + 1]");
    // An empty line means nothing, or is a space that an editor has stripped. Only the count can tell.
    const auto empty = std::ranges::find(symbols_, "") - symbols_.begin();
    if (std::erase(symbols_, "") > 0 && std::ssize(symbols_) + 1 != setup.Extent(0, 2))
      Fail(ErrorCode::Model,
           "line {} of its labels is empty; put a space on it if it stands for one, or else delete it", empty + 1);
    // PaddleOCR adds a space after the characters of its dictionary.
    if (std::ssize(symbols_) + 2 == setup.Extent(0, 2)) symbols_.emplace_back(" ");
    if (std::ssize(symbols_) + 1 != setup.Extent(0, 2)) {
      Fail(ErrorCode::Model, "it has {} characters and a blank, but the card has {} labels", setup.Extent(0, 2) - 1,
           symbols_.size());
    }
    symbols_.emplace(setup.spec.keys.Text("blank") == "first" ? symbols_.begin() : symbols_.end());
  }

  std::string Describe() const override { return fmt::format("CTC text of {} characters", symbols_.size() - 1); }

  Findings Decode(std::span<const Tensor> outputs, const Mapping& /*toSource*/, const Box& /*bounds*/) const override {
    ReadText read;
    int characters = 0;
    int64_t previous = -1;
    std::vector<float> scores;
    const auto* values = outputs[0].Data<float>();
    for (size_t at = 0; at < outputs[0].Desc().ElementCount(); at += symbols_.size()) {
      scores.assign(values + at, values + at + symbols_.size());
      const int64_t best = std::ranges::max_element(scores) - scores.begin();
      if (std::exchange(previous, best) == best || symbols_[best].empty()) continue;
      MakeProbabilities(scores, activation_);
      read.text += symbols_[best];
      read.score += scores[best];
      ++characters;
    }
    read.score /= static_cast<float>(std::max(characters, 1));
    Findings findings;
    read.text = std::string(Trim(read.text));
    if (!read.text.empty() && read.score >= minScore_ && (!pattern_ || pattern_->MatchesAllOf(read.text)))
      findings.attributes.texts[stage_] = std::move(read);
    return findings;
  }

 private:
  std::vector<std::string> symbols_;  ///< The blank is empty.
  std::string activation_;
  std::string stage_;
  float minScore_;
  std::optional<TextPattern> pattern_;
};

}  // namespace

OwnedDecoder MakeCtc(const DecoderSetup& setup) {
  return std::make_unique<Ctc>(setup);
}

}  // namespace MxBase
