#include "MxBase/Media/Paint/Lettering.h"

#include <pango/pangocairo.h>
#include <pango/pangofc-fontmap.h>

#include "MxBase/Core/RecentCache.h"
#include "MxBase/Core/Shipped.h"

namespace MxBase {
namespace {

constexpr size_t kMostBytes = 512;
// As shares of the line's height.
constexpr double kFontSize = 0.76;
constexpr double kBaseline = 0.78;

template <typename T, typename Free>
std::unique_ptr<T, Free> Own(T* made, Free free) {
  return {made, free};
}

PangoLayout* MakeLayout() {
  const auto fonts = Own(pango_cairo_font_map_new_for_font_type(CAIRO_FONT_TYPE_FT), &g_object_unref);
  if (is_directory(ShippedFonts())) {
    const auto config = Own(FcConfigCreate(), &FcConfigDestroy);
    FcConfigAppFontAddDir(config.get(), reinterpret_cast<const FcChar8*>(ShippedFonts().c_str()));
    pango_fc_font_map_set_config(reinterpret_cast<PangoFcFontMap*>(fonts.get()), config.get());
  }
  PangoLayout* layout = pango_layout_new(Own(pango_font_map_create_context(fonts.get()), &g_object_unref).get());
  pango_layout_set_single_paragraph_mode(layout, TRUE);
  return layout;
}

Lettering Render(const std::string& text, int lineHeight) {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  static PangoLayout* const layout = MakeLayout();
  const auto font = Own(pango_font_description_from_string("DejaVu Sans, Sans"), &pango_font_description_free);
  pango_font_description_set_absolute_size(font.get(), kFontSize * lineHeight * PANGO_SCALE);
  pango_layout_set_font_description(layout, font.get());
  pango_layout_set_text(layout, Own(g_utf8_make_valid(text.data(), std::ssize(text)), &g_free).get(), -1);

  Lettering lettering{{0, lineHeight}};
  pango_layout_get_pixel_size(layout, &lettering.size.width, nullptr);
  lettering.size.width = cairo_format_stride_for_width(CAIRO_FORMAT_A8, std::max(lettering.size.width, 1));
  const auto [width, height] = lettering.size;
  lettering.ink.resize(static_cast<size_t>(width) * height);
  const auto surface =
      Own(cairo_image_surface_create_for_data(lettering.ink.data(), CAIRO_FORMAT_A8, width, height, width),
          &cairo_surface_destroy);
  const auto pen = Own(cairo_create(surface.get()), &cairo_destroy);
  // Whichever fonts it takes, all text stands on one line.
  cairo_move_to(pen.get(), 0,
                std::round(kBaseline * height) - pango_units_to_double(pango_layout_get_baseline(layout)));
  pango_cairo_show_layout(pen.get(), layout);
  cairo_surface_flush(surface.get());
  return lettering;
}

}  // namespace

std::shared_ptr<const Lettering> Lettering::Of(const std::string& text, int lineHeight) {
  static RecentCache<std::pair<int, std::string>, Lettering> recent(256);
  const std::string shown = text.substr(0, kMostBytes);
  return recent.Get({lineHeight, shown}, [&] { return Render(shown, lineHeight); });
}

}  // namespace MxBase
