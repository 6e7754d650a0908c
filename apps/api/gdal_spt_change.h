#ifndef GDAL_SPT_CHANGE_H
#define GDAL_SPT_CHANGE_H

#include "gdal_spt.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Finding change */

typedef struct SPTChangeOptions SPTChangeOptions;

SPT_API SPTChangeOptions* SPTChangeOptionsNew(CSLConstList arguments);
SPT_API void SPTChangeOptionsFree(SPTChangeOptions* options);

/** Finds what changed between two rasters on one grid.
 *
 * The output is the new file `output`. If that is NULL, or with -of MEM, it is a raster in memory.
 * The first input is `before_dataset`, or else the path `before`, and the second likewise. A path
 * is read by all threads at once, and an open data set by one at a time.
 *
 * Unless `report` is NULL, it gets the JSON that -report writes, to free with VSIFree(), or NULL
 * after a failure.
 *
 * Returns a data set to close with GDALClose(). A file is complete by then, and is opened
 * read-only. */
SPT_API GDALDatasetH SPTChange(const char* output, const char* before, GDALDatasetH before_dataset,
                               const char* after, GDALDatasetH after_dataset,
                               const SPTChangeOptions* options, char** report,
                               GDALProgressFunc progress, void* progress_data);

/* Canonical correlation of two streams of samples in host memory. Calls on one take turns. After a
 * failure of the GPU or of memory, it can only be freed. */

typedef struct SPTStreamingCCA SPTStreamingCCA;

/** A sample has `x_count` variables in one stream and `y_count` in the other. Takes -window
 * SAMPLES, -threshold CHANGE, -sample COUNT, -seed N, -device and -threads. */
SPT_API SPTStreamingCCA* SPTStreamingCCANew(int x_count, int y_count, CSLConstList arguments);
SPT_API void SPTStreamingCCAFree(SPTStreamingCCA* stream);

/** Adds `count` samples, and removes those that they push out of the window. `x` and `y` have a row
 * for each. `weights` may be NULL. A sample with NaN or infinity takes its place but weighs
 * nothing. */
SPT_API CPLErr SPTStreamingCCAUpdate(SPTStreamingCCA* stream, size_t count, const double* x,
                                     const double* y, const double* weights);

/** Gives the latest solution, after solving again if the change since then has passed -threshold or
 * `force` is set. Returns the rank, which is at most the lesser of `x_count` and `y_count`, or -1.
 *
 * `correlations` gets that many numbers, descending, and `x_vectors` and `y_vectors` a row for
 * each. `means` gets those of x and then those of y. Any of these may be NULL. */
SPT_API int SPTStreamingCCASolve(SPTStreamingCCA* stream, int force, double* correlations,
                                 double* x_vectors, double* y_vectors, double* means);

/** The samples in the window that weigh anything, and the solves so far. -1 on failure. */
SPT_API GIntBig SPTStreamingCCASampleCount(SPTStreamingCCA* stream);
SPT_API GIntBig SPTStreamingCCASolveCount(SPTStreamingCCA* stream);

#ifdef __cplusplus
}
#endif

#endif
