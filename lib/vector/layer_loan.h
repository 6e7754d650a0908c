// A layer of a data set that the caller has opened, and gets back as it was.
#pragma once

#include <memory>
#include <string>
#include <vector>

class OGRGeometry;
class OGRLayer;

namespace spt {

class LayerLoan {
 public:
  explicit LayerLoan(OGRLayer& layer);
  LayerLoan(const LayerLoan&) = delete;
  LayerLoan& operator=(const LayerLoan&) = delete;
  /// Puts back the filters and the ignored fields, and rewinds.
  ~LayerLoan();

  /// Whether the caller has set an attribute filter or a spatial one.
  bool is_filtered() const { return !filter_.empty() || area_; }
  /// The caller's attribute filter and `where` together. Either may be empty.
  std::string narrowed(const std::string& where) const;

 private:
  OGRLayer& layer_;
  std::string filter_;
  std::unique_ptr<OGRGeometry> area_;
  int area_field_;
  std::vector<std::string> ignored_;
};

}  // namespace spt
