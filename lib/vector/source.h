// Opens a job's vector source, chooses its layers, and gives each as a BlockSource.
#pragma once

#include <map>

#include "core/common/progress.h"
#include "core/source/block_source.h"
#include "lib/crs/crs.h"
#include "lib/options/groups.h"
#include "lib/vector/layer_loan.h"

namespace spt {

struct SourceLayer {
  std::string name;
  Crs crs;  ///< With -s_srs applied.
  source::BlockSource features;
  /// The same layer before -where. Automatic grids and the bands of -by come from this, so that
  /// they are the same for every condition and every source format.
  source::BlockSource unfiltered;
  /// What the layer says its extent is, which gdal_rasterize builds its grid on.
  std::optional<Box> declared_extent;
  /// A condition that has yet to be applied to `features`, and the layer to compile it for.
  std::string pending_where;
  OGRLayer* definition = nullptr;
  /// The columns of -a and -by, in both `features` and `unfiltered`.
  std::optional<std::size_t> value_field;
  std::optional<std::size_t> band_field;

  /// The exact bounds of all its points, before -where.
  const Box& box() const { return unfiltered.layer().extent.box; }
  const format::Field& field(std::size_t column) const {
    return features.layer().schema.fields[column];
  }
};

/// The format::bit_of() each kind of part that the layers have, before -where.
unsigned kinds_of_parts(const std::vector<SourceLayer>& layers);

/// What a job will ask of the layers. A source that is not a triple is read only as far as that.
struct LayerNeeds {
  std::string value_field{};
  std::string band_field{};
  bool curves = true;
  bool declared_extent = false;
  bool unfiltered = false;
  Resources resources{};
  std::string output{};  ///< Temporary files go beside it.
};

class VectorSource {
 public:
  /// Opens the source, and reads no feature yet.
  explicit VectorSource(SourceOptions options);

  /// Every file that the source consists of, and the job's `other_input`.
  std::vector<std::string> files(const std::string& other_input) const;
  bool is_triple() const;

  /// The layers last as long as this object.
  std::vector<SourceLayer> read_layers(const LayerNeeds& needs, const Progress& progress);

 private:
  struct Opened {
    std::string path;
    std::shared_ptr<GDALDataset> dataset;
  };
  struct Chosen {
    const Opened* owner;
    OGRLayer* layer;
  };

  void borrow();
  Chosen run_query();
  std::vector<Chosen> choose_layers();
  SourceLayer read_layer(const Chosen& chosen, const LayerNeeds& needs, source::Spool& spool,
                         const Progress& progress) const;

  SourceOptions options_;
  std::vector<Opened> datasets_;
  std::map<const OGRLayer*, LayerLoan> loans_;
  std::shared_ptr<OGRLayer> query_result_;
};

}  // namespace spt
