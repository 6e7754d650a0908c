#include "lib/change/fitting.h"

#include <utility>

#include "core/change/robust_start.h"
#include "lib/gdal/guard.h"
#include "lib/runtime/device.h"

namespace spt {
namespace {

// Each window begins half its height below the one before, and the last ends with the image.
std::vector<FittedWindow> lay_out_windows(int height, int rows) {
  std::vector<FittedWindow> windows;
  for (int top = 0;; top += std::min(rows - rows / 2, height - rows - top)) {
    windows.emplace_back().rows = {top, top + rows};
    if (top + rows == height) return windows;
  }
}

void share_rows(std::vector<FittedWindow>& windows, int height) {
  FittedWindow* above = nullptr;
  for (FittedWindow& window : windows) {
    if (!window.fit) continue;
    window.scored = {0, height};
    if (above != nullptr) {
      above->scored.bottom = window.scored.top =
          static_cast<int>((std::int64_t{above->rows.top} + window.rows.bottom) / 2);
    }
    above = &window;
  }
}

class WindowFitter {
 public:
  WindowFitter(ImagePair& images, const PanelGrid& grid, const ChangeOptions& options, bool on_gpu)
      : images_(images),
        grid_(grid),
        options_(options),
        height_(images.place().height),
        rows_(options.slide_rows > 0 ? std::min(options.slide_rows, height_) : height_),
        store_(images, grid, options, rows_, on_gpu) {}

  Fitting run(const Progress& progress) {
    Fitting out;
    out.windows = lay_out_windows(height_, rows_);
    for (std::size_t i = 0; i < out.windows.size(); ++i)
      fit(out.windows[i], step_of(progress, i, out.windows.size()));
    if (std::ranges::none_of(out.windows, [](const FittedWindow& w) { return w.fit.has_value(); }))
      refuse(out.windows);
    share_rows(out.windows, height_);
    out.panel_reads = fraction(store_.reads(), grid_.count());
    return out;
  }

 private:
  std::size_t least_pixels() const { return grid_.layout().variables + 1; }

  void fit(FittedWindow& window, const Progress& progress) {
    // Nobody knows how many passes there will be, so each takes a share of what is left.
    double done = 0;
    const change::PixelPass pass = [&](const change::Weighting& weighting) {
      const double from = std::exchange(done, std::lerp(done, 1, done == 0 ? 0.3 : 0.15));
      return store_.sum(window.rows, weighting, part_of(progress, from, done));
    };
    store_.use({});
    change::Moments plain = pass({});
    window.pixels = static_cast<std::uint64_t>(plain.weight());
    const change::PixelSample sample = store_.sample(window.rows);
    if (window.pixels < least_pixels()) return;
    const bool is_robust = !options_.mad.textbook && options_.mad.most_iterations > 1;
    if (is_robust) window.screen = change::Screen::of(sample, images_.x_count(), plain);
    if (!window.screen.is_empty()) {
      store_.use(window.screen);
      plain = pass({});
      window.set_aside = window.pixels - static_cast<std::uint64_t>(plain.weight());
    }
    if (!plain.is_finite()) {
      throw UsageError(images_.names(), " hold values that are too large to square. If they ",
                       "stand for nodata, say so with gdal_translate -a_nodata");
    }
    warn_of_undeclared_nodata(plain);
    const std::vector<bool> is_whole = images_.whole_variables();
    std::optional<change::Moments> start;
    if (is_robust)
      start = change::robust_start(window.screen.passed(sample), images_.x_count(), is_whole);
    window.has_robust_start = start.has_value();
    change::MadFit fit =
        change::fit_mad(plain, images_.x_count(), is_whole, options_.mad, pass, start);
    if (fit.model.precisions.empty() && fit.canonical.x_rank + fit.canonical.y_rank > 0) {
      constant_image_ = fit.canonical.x_rank == 0 ? &images_.before() : &images_.after();
      return;
    }
    if (!options_.normalized.empty()) {
      const change::Moments unchanged = pass({&fit.model, options_.alpha});
      if (unchanged.weight() < 2) {
        throw UsageError(images_.names(), " have too few unchanged pixels for -normalize, in rows ",
                         window.rows.top, " to ", window.rows.bottom - 1, ". Lower -alpha");
      }
      for (std::size_t i = 0; i < images_.x_count(); ++i)
        window.lines.push_back(change::orthogonal_regression(unchanged, images_.x_count() + i, i));
    }
    window.fit = std::move(fit);
  }

  // The limits of Float32 are common stand-ins, and leave no digits for the other pixels.
  void warn_of_undeclared_nodata(const change::Moments& plain) {
    for (std::size_t i = 0; i < plain.variables() && !has_warned_; ++i) {
      has_warned_ = plain.covariance(i, i) > 1e60;
      if (!has_warned_) continue;
      warn((i < images_.x_count() ? images_.before() : images_.after()).name(),
           " has values beyond 1e30. If they stand for nodata, say so with gdal_translate ",
           "-a_nodata, or the result is meaningless");
    }
  }

  [[noreturn]] void refuse(const std::vector<FittedWindow>& windows) const {
    if (constant_image_ != nullptr) {
      throw UsageError(constant_image_->name(), ": every band is constant where both rasters are ",
                       "valid, so nothing can correlate with it. Check that it is the right file");
    }
    const bool slides = windows.size() > 1;
    throw UsageError(images_.names(),
                     " have too few valid pixels in common: ", slides ? "at most " : "",
                     std::ranges::max_element(windows, {}, &FittedWindow::pixels)->pixels,
                     slides ? " in a window" : "", ", where their bands need ", least_pixels(),
                     ". Check their nodata values and masks", slides ? ", or raise -slide" : "");
  }

  ImagePair& images_;
  const PanelGrid& grid_;
  const ChangeOptions& options_;
  int height_;
  int rows_;
  PanelStore store_;
  const Image* constant_image_ = nullptr;
  bool has_warned_ = false;
};

// About how long one core would take for the whole fit.
double core_seconds(const ImagePair& images, const ChangeOptions& options) {
  // One core's time for a pixel in one pass, as measured with AVX-512.
  constexpr double kSecondsPerPixel = 4e-9;
  constexpr double kSecondsPerSquaredBand = 0.08e-9;
  constexpr int kUsualIterations = 15;
  const auto bands = static_cast<double>(images.x_count() + images.y_count());
  const double passes =
      std::min(options.mad.most_iterations, kUsualIterations) * (options.slide_rows > 0 ? 2 : 1);
  return passes * images.place().width * images.place().height *
         (kSecondsPerPixel + kSecondsPerSquaredBand * bands * bands);
}

// Speaks of the window with the most.
void tell_of_set_aside(const Fitting& fitting, const ImagePair& images, const Notify& notify) {
  const FittedWindow& window =
      *std::ranges::max_element(fitting.windows, {}, &FittedWindow::set_aside);
  if (window.set_aside == 0) return;
  std::vector<std::string> kinds;
  if (!window.screen.fences.empty()) kinds.emplace_back("values far from all others");
  for (const Image* image : {&images.before(), &images.after()}) {
    if (!window.screen.flats.at(image == &images.after() ? 1 : 0).empty())
      kinds.push_back("a flat area of " + image->name());
  }
  notify(cat("The fit", fitting.windows.size() > 1 ? " of one window" : "", " sets aside ",
             counted(window.set_aside, "pixel"), ": ", join(kinds, ", and "),
             ". They are still scored. If they are no data, declare that or give -mask"));
}

void remark_on(const Fitting& fitting, const ImagePair& images, const ChangeOptions& options,
               const Notify& notify) {
  std::size_t unfitted = 0;
  std::size_t capped = 0;
  std::size_t collapsed = 0;
  for (const FittedWindow& window : fitting.windows) {
    if (!window.fit) {
      unfitted += window.pixels > 0 ? 1 : 0;
    } else if (!window.fit->converged) {
      ++(window.fit->iterations == options.mad.most_iterations ? capped : collapsed);
    }
  }
  const auto where = [&](std::size_t count) {
    const std::size_t all = fitting.windows.size();
    return all > 1 ? cat(" in ", count, " of ", all, " windows") : "";
  };
  if (unfitted > 0) {
    warn(images.names(), ": too few pixels are valid, or an image is constant", where(unfitted),
         ". Those rows take the nearest window's fit");
  }
  if (collapsed > 0) {
    warn(images.names(), ": the iteration stopped early", where(collapsed),
         ", because some bands differ from each other only in the changed pixels");
  }
  if (capped > 0 && options.mad.most_iterations > 1) {
    notify(cat("The fit has not converged after ", options.mad.most_iterations, " iterations",
               where(capped), ". -iter allows more"));
  }
  const std::size_t bands = std::min(images.x_count(), images.y_count());
  const auto sees_nothing = [](const FittedWindow& window) {
    return !window.fit || window.fit->model.precisions.empty();
  };
  if (std::ranges::all_of(fitting.windows, sees_nothing)) {
    warn(images.names(), " are constant where both are valid, so no change can be seen. If ",
         "their background is declared as nodata, undo that with gdal_translate -a_nodata none");
  } else if (fitting.variates() < bands) {
    notify(cat("The rank is ", fitting.variates(), ", not ", bands,
               ": some bands are constant, or follow from the others"));
  }
}

}  // namespace

std::size_t Fitting::variates() const {
  std::size_t most = 0;
  for (const FittedWindow& window : windows)
    most = std::max(most, window.fit ? window.fit->canonical.rank() : 0);
  return most;
}

int Fitting::most_iterations() const {
  int most = 0;
  for (const FittedWindow& window : windows)
    most = std::max(most, window.fit ? window.fit->iterations : 0);
  return most;
}

Fitting fit_windows(ImagePair& images, const PanelGrid& grid, const ChangeOptions& options,
                    const Progress& progress, const Notify& notify) {
  const auto on_gpu = [&] {
    const std::string name = cuda::start().get();
    Fitting fitting = WindowFitter(images, grid, options, true).run(progress);
    fitting.gpu = name;
    return fitting;
  };
  const auto on_cpu = [&] { return WindowFitter(images, grid, options, false).run(progress); };
  DeviceChoice device(options.resources.device);
  device.consider(options.resources.wall_seconds(core_seconds(images, options)));
  Fitting fitting = device.run(on_gpu, on_cpu, notify);
  tell_of_set_aside(fitting, images, notify);
  remark_on(fitting, images, options, notify);
  return fitting;
}

}  // namespace spt
