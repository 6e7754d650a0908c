// Opens a job's vector source, chooses its layers, and gives each as a BlockSource.
#pragma once

#include <map>

#include "core/common/progress.h"
#include "core/source/block_source.h"
#include "lib/crs/crs.h"
#include "lib/options/groups.h"
#include "lib/vector/layer_loan.h"
#include "lib/vector/spool.h"

namespace spt {

struct SourceLayer {
  std::string name;
  Crs crs;  ///< With -s_srs applied. Layers whose CRSs are given alike share one object.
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
  std::vector<SourceLayer> read_layers(const LayerNeeds& needs, const Progress& progress,
                                       const Notify& notify);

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
  const Opened& owner_of_query();
  Chosen run_query();
  std::vector<Chosen> choose_layers();
  [[noreturn]] void fail_without_geometries() const;
  const LayerLoan* loan_of(const OGRLayer& layer) const;
  Crs shared_crs(Crs crs);
  IngestRequest describe(const Chosen& chosen, const LayerNeeds& needs, SourceLayer& out,
                         const Notify& notify);
  bool read_directly(const Chosen& chosen, const IngestRequest& request, SourceLayer& out) const;
  void spool(const Opened& owner, std::vector<IngestRequest> requests, const LayerNeeds& needs,
             const std::shared_ptr<format::Storage>& scratch, const std::vector<SourceLayer*>& out,
             const Progress& progress) const;

  SourceOptions options_;
  std::vector<Opened> datasets_;
  std::map<const OGRLayer*, LayerLoan> loans_;
  std::shared_ptr<OGRLayer> query_result_;
  std::map<std::string, Crs> known_crss_;  ///< By identity_of().
  Crs given_crs_;                          ///< From -s_srs.
};

}  // namespace spt
