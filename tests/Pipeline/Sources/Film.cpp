#include "tests/Pipeline/Sources/Film.h"

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavutil/opt.h>
}

#include <opencv2/imgproc.hpp>

#include "MxBase/Media/AvImage.h"

namespace MxBase {
namespace {

void Paint(const cv::Mat& scenery, int frame, const std::vector<Film::Passer>& passers, cv::RNG& random,
           cv::Mat& luma) {
  constexpr int kFractionBits = 4;
  scenery.convertTo(luma, CV_8U, 1 + 0.0003 * frame);
  for (const Film::Passer& passer : passers) {
    if (!passer.IsIn(frame)) continue;
    const auto side = static_cast<float>(passer.side);
    const cv::Point2f corner(passer.start.x + passer.pixelsPerFrame * static_cast<float>(frame - passer.first),
                             passer.start.y);
    cv::rectangle(luma, corner * (1 << kFractionBits),
                  (corner + cv::Point2f(side - 1, side - 1)) * (1 << kFractionBits), 40, cv::FILLED, cv::LINE_8,
                  kFractionBits);
  }
  cv::Mat noise(luma.size(), CV_8S);
  random.fill(noise, cv::RNG::NORMAL, 0, 2);
  cv::add(luma, noise, luma, cv::noArray(), CV_8U);
  cv::putText(luma, std::to_string(100 + frame / Film::kRate), {8, 11}, cv::FONT_HERSHEY_SIMPLEX, 0.35, 250);
}

}  // namespace

Film::Film(const char* encoder, const std::string& options, int frames, const std::vector<Passer>& passers) {
  WatchFfmpegLog();
  const AvPointer<AVCodecContext> codec = AvOwn(avcodec_alloc_context3(avcodec_find_encoder_by_name(encoder)));
  Describe({kSize, PixelFormat::I420}, *codec);
  codec->time_base = {1, kRate};
  codec->framerate = {kRate, 1};
  codec->thread_count = 1;
  AvCheck(av_set_options_string(codec.get(), options.c_str(), "=", ","), options);
  AvCheck(avcodec_open2(codec.get(), nullptr, nullptr), encoder);
  *track_ = {AvOwn(avcodec_parameters_alloc()), 1.0 / kRate, 1.0 / kRate};
  AvCheck(avcodec_parameters_from_context(track_->parameters.get(), codec.get()), encoder);

  cv::RNG random(1);
  cv::Mat scenery(kSize.height / 6, kSize.width / 6, CV_8U);
  random.fill(scenery, cv::RNG::UNIFORM, 104, 180);
  cv::resize(scenery, scenery, {kSize.width, kSize.height});
  const auto send = [&](const AVFrame* frame) {
    AvCheck(avcodec_send_frame(codec.get(), frame), encoder);
    for (auto packet = AvOwn(av_packet_alloc()); avcodec_receive_packet(codec.get(), packet.get()) >= 0;)
      packets_.push_back(std::exchange(packet, AvOwn(av_packet_alloc())));
  };
  for (int number = 0; number < frames; ++number) {
    const AvPointer<AVFrame> frame = AvOwn(av_frame_alloc());
    frame->width = kSize.width;
    frame->height = kSize.height;
    frame->format = codec->pix_fmt;
    frame->pts = number;
    AvCheck(av_frame_get_buffer(frame.get(), 0), encoder);
    for (const int plane : {1, 2}) std::fill_n(frame->data[plane], frame->linesize[plane] * kSize.height / 2, 128);
    cv::Mat luma(kSize.height, kSize.width, CV_8U, frame->data[0], frame->linesize[0]);
    Paint(scenery, number, passers, random, luma);
    send(frame.get());
  }
  send(nullptr);
}

std::vector<Packet> Film::Packets() const {
  std::vector<Packet> packets;
  packets.reserve(packets_.size());
  for (const auto& data : packets_) packets.push_back({track_, AvOwn(av_packet_clone(data.get()))});
  return packets;
}

}  // namespace MxBase
