// The lines or polygons that a benchmark set repeats.
#pragma once

#include <string>
#include <vector>

#include "core/format/features.h"

namespace spt {

/// The paper's set has 747,302,971 points in 68,967,233 records.
inline constexpr double kPointsPerRecord = 10.8;

/// One line for each feature, or its polygons, in NAD83 degrees, with the columns of
/// benchmark_fields().
using County = format::Features;

/// MTFCC, the Census feature class, and LENGTH, in metres to one decimal.
std::vector<format::Field> benchmark_fields();

/// Every line and ring of a vector source, or with `as_polygons` its features that have only rings.
County read_county(const std::string& path, bool as_polygons);

/// Winding lines on a grid of a millionth of a degree. The same on every machine.
County generate_county();

double points_per_record(const County& county);

/// Cuts the longest lines into pieces, until the mean is close to kPointsPerRecord.
County with_shorter_lines(const County& county);

}  // namespace spt
