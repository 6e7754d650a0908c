// The bands of -by: which values of a field get one, and in what order.
#pragma once

#include <map>

#include "lib/vector/source.h"

namespace spt {

struct BandSplit {
  std::string field;
  std::vector<std::string> values;  ///< Empty for all of them.
};

class BandClasses {
 public:
  static constexpr std::size_t kMaxBands = 256;

  /// Without a list in `split`, reads the field in all of every layer. With one, reads it until
  /// each value has been met, and warns of the others.
  BandClasses(const BandSplit& split, const std::vector<SourceLayer>& layers, unsigned threads);

  const std::vector<std::string>& names() const { return names_; }

  /// Sets each row's band, or source::kNoBand for a null or a value without one.
  void classify(const format::Column& column, std::vector<std::uint16_t>& bands) const;

 private:
  void warn_of_absent(const std::string& field, const std::vector<SourceLayer>& layers,
                      unsigned threads) const;

  std::vector<std::string> names_;
  std::map<std::string, std::uint16_t> band_by_value_;
};

}  // namespace spt
