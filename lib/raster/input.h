// What a job takes from a raster that exists: its masks, and the description that its output
// inherits.
#pragma once

#include "lib/gdal/datasets.h"
#include "lib/raster/georeference.h"

namespace spt {

/// Throws an IoError that names the file and the cause.
GDALDatasetUniquePtr open_raster(const std::string& path, bool update);

/// The raster of -mask, or null if there is none. Throws unless it is on the grid of `source`.
std::shared_ptr<GDALDataset> open_mask(const DatasetRef& mask, GDALDataset& source);

/// The numbers of the bands that are labelled as alpha. GDAL's masks honour them only in images of
/// two or four bands, of Byte or UInt16, and without nodata.
std::vector<int> alpha_bands_of(GDALDataset& dataset);

// These copy as much as the format of `to` holds.

/// Copies nothing if `from` is placed by a geotransform.
void copy_control_points(GDALDataset& from, GDALDataset& to);
/// Leaves out what describes the cells' values, as statistics do.
void copy_metadata(GDALMajorObject& from, GDALMajorObject& to, const char* domain = nullptr);
/// Copies the name, the metadata with any wavelength, and the colour or the part of the spectrum.
void copy_identity(GDALRasterBand& from, GDALRasterBand& to);
/// Copies the unit, the scale and the offset.
void copy_units(GDALRasterBand& from, GDALRasterBand& to);

}  // namespace spt
