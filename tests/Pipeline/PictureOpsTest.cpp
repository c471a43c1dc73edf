#include "MxBase/Pipeline/PictureOps.h"

#include <gmock/gmock.h>

#include <numeric>

#include "MxBase/Analytics/Tracking/Backdrop.h"
#include "MxBase/Analytics/Tracking/ColorCue.h"
#include "MxBase/Media/PixelSamples.h"

namespace MxBase {
namespace {

class SeparateCard : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    const bool gpu = GetParam() != std::string_view("cpu");
    if (gpu && std::ranges::count(Device::Available(), GetParam()) == 0) {
      const char* required = std::getenv("MXBASE_REQUIRE_GPU");
      ASSERT_FALSE(required != nullptr && required == std::string_view("1")) << "there is no GPU";
      GTEST_SKIP() << "needs a GPU";
    }
    stream_ = Stream(Device::Open(GetParam(), {.checking = !gpu}));
    std::iota(pixels_.begin(), pixels_.end(), 0);
    frame_.picture = host_ = Image::Borrow(pixels_.data(), {{30, 20}, PixelFormat::Nv12}, stream_.GetDevice());
    UploadPicture(frame_, stream_);
    stream_.Synchronize();
  }

  static const std::byte* Address(const Image& picture) { return picture.Planes()[0].Data(); }

  std::array<uint8_t, 900> pixels_{};
  Stream stream_;
  Image host_;
  Frame frame_;
};

TEST_P(SeparateCard, APictureIsUploadedOnceAndNeverComesBack) {
  EXPECT_EQ(frame_.picture.Planes()[0].Memory(), MemoryKind::Device);
  EXPECT_EQ(frame_.picture.Planes()[1].ToVector<uint8_t>(), std::vector(pixels_.begin() + 600, pixels_.end()));
  const size_t requests = stream_.GetDevice().Statistics().requests;
  UploadPicture(frame_, stream_);
  EXPECT_EQ(stream_.GetDevice().Statistics().requests, requests);
  EXPECT_EQ(Address(PictureOnHost(frame_, stream_)), Address(host_));
}

TEST_P(SeparateCard, ANewPictureIsDownloadedOnce) {
  frame_.picture = Upright(frame_.picture, {.mirror = true}, stream_);
  EXPECT_TRUE(AlreadyOnHost(frame_).Empty());
  const Image first = PictureOnHost(frame_, stream_);
  EXPECT_EQ(*first.Planes()[0].Data<uint8_t>(), 29);
  EXPECT_EQ(Address(PictureOnHost(frame_, stream_)), Address(first));
}

TEST_P(SeparateCard, SamplesGiveTheColorsThatTheWholePictureGives) {
  const Rect part{4, 2, 20, 16};
  const Image onCard = frame_.picture.Crop(part);
  for (const Box& box : {Box{3, 1, 17, 15}, Box{-9, -9, 50, 50}}) {
    const std::vector<uint8_t> samples = ReadSamples(onCard, ColorCue::PlacesIn(onCard.Desc(), box), stream_);
    EXPECT_EQ(ColorCue::OfSamples(PixelFormat::Nv12, std::span(samples).first<ColorCue::kSamples>()).levels,
              ColorCue::Of(host_.Crop(part), box).levels);
  }
  const Box area{-2, 1, 18, 20};
  EXPECT_EQ(ReadSamples(onCard, Backdrop::PlacesIn(onCard.Desc(), area), stream_),
            Backdrop::SamplesOf(host_.Crop(part), area));
  EXPECT_THAT(ReadSamples(onCard, {}, stream_), testing::IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(, SeparateCard, testing::Values("cpu", "cuda:0"));

}  // namespace
}  // namespace MxBase
