// Opens one input of a job's source, chooses its layers, and gives each as a BlockSource.
#pragma once

#include <map>

#include "lib/vector/layer_loan.h"
#include "lib/vector/source_layer.h"
#include "lib/vector/spool.h"

namespace spt {

class SourceInput {
 public:
  /// Opens a file, a zip archive or a caller's data set, and reads no feature yet. `options`
  /// outlive it.
  SourceInput(DatasetRef input, const SourceOptions& options);

  void add_files_to(std::vector<std::string>& files) const;
  bool is_triple() const;
  std::size_t spooled_bytes() const { return spooled_bytes_; }

  /// A layer needs this object only if it has a `definition`.
  std::vector<SourceLayer> read_layers(const LayerNeeds& needs, const Spooling& spooling,
                                       const Progress& progress, const Notify& notify);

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
  std::vector<Chosen> choose_layers(bool is_one_of_several);
  [[noreturn]] void fail_without_geometries() const;
  const LayerLoan* loan_of(const OGRLayer& layer) const;
  Crs shared_crs(Crs crs);
  IngestRequest describe(const Chosen& chosen, const LayerNeeds& needs, SourceLayer& out,
                         const Notify& notify);
  bool read_directly(const Chosen& chosen, const IngestRequest& request, SourceLayer& out) const;
  void choose_area(const Chosen& chosen, const LayerNeeds& needs, bool is_only_layer,
                   IngestRequest& request, SourceLayer& out) const;
  void spool(const Opened& owner, std::vector<IngestRequest> requests, const LayerNeeds& needs,
             const Spooling& spooling, const std::vector<SourceLayer*>& out,
             const Progress& progress);

  DatasetRef input_;
  const SourceOptions& options_;
  std::vector<Opened> datasets_;
  std::map<const OGRLayer*, LayerLoan> loans_;
  std::shared_ptr<OGRLayer> query_result_;
  std::map<std::string, Crs> known_crss_;  ///< By identity_of().
  Crs given_crs_;                          ///< From -s_srs.
  std::size_t spooled_bytes_ = 0;
};

}  // namespace spt
