// Reads well-known binary straight into flat geometries.
#pragma once

#include "core/format/bytes.h"
#include "core/format/features.h"

namespace spt {

/// Adds one feature. Returns false, having added nothing, for anything but well-formed
/// little-endian ISO points, lines, polygons and their multi forms: those are left to OGR. M is
/// dropped.
bool add_simple_wkb(format::ByteView wkb, format::Geometries& out);

}  // namespace spt
