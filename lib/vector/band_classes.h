// The bands of -by: which values of a field get one, and in what order.
#pragma once

#include <map>

#include "core/source/selection.h"
#include "lib/vector/source.h"

namespace spt {

struct BandSplit {
  std::string field;
  std::vector<std::string> values;  ///< Empty for all of them.

  /// Reads FIELD or FIELD=A,B,C.
  static BandSplit parse(const std::string& text);
  bool operator==(const BandSplit&) const = default;
};

class BandClasses {
 public:
  static constexpr std::size_t kMaxBands = 256;
  static constexpr std::size_t kMaxCodes = source::kNoBand;

  /// Without a list in `split`, reads the field in all of every layer. With one, reads it until
  /// each value has been met, and warns of the others.
  /// Throws UsageError for more than `limit`, which is one of those two.
  /// With `keeps_nulls` and no list, features without a value get a last class, if there are any.
  BandClasses(const BandSplit& split, const std::vector<SourceLayer>& layers, std::size_t limit,
              unsigned threads, bool keeps_nulls = false);

  /// The same check for a lower limit.
  static void refuse_too_many(const std::string& field, std::size_t count, std::size_t limit);

  const std::vector<std::string>& names() const { return names_; }

  std::uint16_t null_band() const { return null_band_; }

  /// Sets each row's band, or source::kNoBand for a value without one.
  void classify(const format::Column& column, std::vector<std::uint16_t>& bands) const;

 private:
  void warn_of_absent(const std::string& field, const std::vector<SourceLayer>& layers,
                      unsigned threads) const;

  std::vector<std::string> names_;
  std::uint16_t null_band_ = source::kNoBand;
  std::map<std::string, std::uint16_t> band_by_value_;
};

}  // namespace spt
