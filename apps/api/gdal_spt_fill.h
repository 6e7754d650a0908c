/* Declarations for gdal_spt.h. */
#ifndef GDAL_SPT_FILL_H
#define GDAL_SPT_FILL_H

#include "gdal_spt.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Filling */

typedef struct SPTFillOptions SPTFillOptions;

SPT_API SPTFillOptions* SPTFillOptionsNew(CSLConstList arguments);
SPT_API void SPTFillOptionsFree(SPTFillOptions* options);

/** Fills the holes of a raster or, with -a or -3d, fits a surface to vector data.
 *
 * The output is the new file `output`. If that is NULL, or with -of MEM, it is a raster in memory.
 * The source is `source_dataset`, with the filters that its layers have, or else the path `source`.
 * A fill that does not converge fails with CPLE_AppDefined.
 *
 * Returns a data set to close with GDALClose(). A file is complete by then, and is opened
 * read-only. */
SPT_API GDALDatasetH SPTFill(const char* output, const char* source, GDALDatasetH source_dataset,
                             const SPTFillOptions* options, GDALProgressFunc progress,
                             void* progress_data);

#ifdef __cplusplus
}
#endif

#endif
