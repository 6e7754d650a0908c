// The layers to burn, each as a layer of a triple: the source's own, or a spooled copy.
#pragma once

#include <gdal_priv.h>

#include <map>
#include <optional>

#include "core/common/progress.h"
#include "core/format/reader.h"
#include "lib/burn/options.h"
#include "lib/crs/crs.h"
#include "lib/vector/layer_loan.h"

class OGRLayer;

namespace spt::apps {

struct StoredLayer {
  std::shared_ptr<const format::Reader> reader;
  std::size_t index = 0;

  const format::Layer& operator*() const { return reader->root().layers[index]; }
  const format::Layer* operator->() const { return &**this; }
};

struct SourceLayer {
  std::string name;
  Crs crs;  ///< With -s_srs applied.
  StoredLayer features;
  /// The same layer before -where. Automatic grids and the bands of -by come from this, so that
  /// they are the same for every condition and every source format.
  StoredLayer unfiltered;
  /// What the layer says its extent is, which gdal_rasterize builds its grid on.
  std::optional<Box> declared_extent;
  /// If set, -where has yet to be applied to `features`, and this is the layer to compile it for.
  OGRLayer* filtered_by_where = nullptr;
  std::optional<std::size_t> value_field;  ///< In both stored layers.
  std::optional<std::size_t> band_field;
};

constexpr unsigned bit_of(format::PartKind kind) {
  return 1U << static_cast<unsigned>(kind);
}
/// The bit of each kind that the layers have, before -where.
unsigned kinds_of_parts(const std::vector<SourceLayer>& layers);

struct SourceNeeds {
  bool compatible = false;
  bool automatic_extent = false;
  unsigned threads = 1;
};

class Source {
 public:
  /// Only opens it.
  explicit Source(const BurnOptions& options);

  /// Every file that the source consists of.
  std::vector<std::string> files() const;
  bool is_triple() const;
  double opening_seconds() const { return opening_seconds_; }

  /// The layers last as long as this object.
  std::vector<SourceLayer> read_layers(const SourceNeeds& needs, const Progress& progress);

 private:
  struct Opened {
    std::string path;
    std::shared_ptr<GDALDataset> dataset;
  };
  struct Chosen {
    const Opened* owner;
    OGRLayer* layer;
  };

  void borrow(GDALDataset& dataset);
  std::vector<Chosen> choose_layers();
  SourceLayer read_layer(const Chosen& chosen, const SourceNeeds& needs,
                         const Progress& progress) const;

  const BurnOptions& options_;
  std::vector<Opened> datasets_;
  std::map<const OGRLayer*, LayerLoan> loans_;
  std::shared_ptr<OGRLayer> query_result_;
  double opening_seconds_ = 0;
};

}  // namespace spt::apps
