/* The C API of gdal-spt: its tools, coordinate transformation and canonical correlation.
 *
 * Options are the tools' own flags, as a list of arguments that ends in NULL and has no file names.
 * A NULL list gives the defaults. NULL options are refused, since they mean that parsing failed.
 *
 * A function that fails returns NULL or CE_Failure, and reports why through CPLError on the calling
 * thread: CPLE_IllegalArg for wrong options or input, CPLE_FileIO for a file that cannot be read or
 * written, CPLE_NotSupported for the GPU, CPLE_OutOfMemory, and CPLE_UserInterrupt.
 *
 * Any function may be called from several threads at once. Options, sources, jobs and transformers
 * may be shared between threads; data sets, as always in GDAL, may not.
 *
 * A progress function may be NULL. It is called on the calling thread, and stops the work by
 * returning FALSE. Its message is NULL, or a notice that the tool would have printed.
 */
#ifndef GDAL_SPT_H
#define GDAL_SPT_H

#include <gdal.h>
#include <stddef.h>

#define SPT_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/** The library's release, such as "1.0.0". */
SPT_API const char* SPTVersion(void);

/** Gives GDAL the SPT driver, whether or not it finds the plugin. Calls GDALAllRegister() if no
 * driver is registered yet. The functions below do this by themselves. */
SPT_API void SPTRegister(void);

/* Burning */

typedef struct SPTBurnOptions SPTBurnOptions;

SPT_API SPTBurnOptions* SPTBurnOptionsNew(CSLConstList arguments);
SPT_API void SPTBurnOptionsFree(SPTBurnOptions* options);

/** Makes burns with these options read one more source, after the one that they are given. It is
 * `dataset`, or else the path `path`. No other thread may be using the options. */
SPT_API CPLErr SPTBurnOptionsAddSource(SPTBurnOptions* options, const char* path,
                                       GDALDatasetH dataset);

/** Burns vector data into a raster.
 *
 * The output is `output_dataset`, which is updated, or else the file `output`. With neither, or
 * with -of MEM, it is a new raster in memory. The source is `source_dataset`, with the filters that
 * its layers have, or else the path `source`.
 *
 * Returns `output_dataset` if that was given, and otherwise a data set to close with GDALClose(). A
 * file is complete by then, and is opened read-only. */
SPT_API GDALDatasetH SPTBurn(const char* output, GDALDatasetH output_dataset, const char* source,
                             GDALDatasetH source_dataset, const SPTBurnOptions* options,
                             GDALProgressFunc progress, void* progress_data);

/* Burning a raster in windows. Put together, they equal what SPTBurn() gives for the same options.
 * Windows are in the pixels of that raster. Any number of threads may burn windows of one job at
 * once. */

typedef struct SPTBurnJob SPTBurnJob;

/** Opens the source and decides the grid and the bands. The job uses `source_dataset`, if that is
 * given, until it is closed. */
SPT_API SPTBurnJob* SPTBurnJobOpen(const char* source, GDALDatasetH source_dataset,
                                   const SPTBurnOptions* options, GDALProgressFunc progress,
                                   void* progress_data);
SPT_API void SPTBurnJobClose(SPTBurnJob* job);

/** The width and the height of a job's raster. */
SPT_API CPLErr SPTBurnJobGetSize(SPTBurnJob* job, int* width, int* height);

/** A VRT without sources that has the whole raster's size, georeferencing and bands. Close it with
 * GDALClose(). */
SPT_API GDALDatasetH SPTBurnJobDescribe(SPTBurnJob* job);

/** A short text that differs between two jobs if their sources may have different features: after
 * an append, say. It lasts as long as the job. */
SPT_API const char* SPTBurnJobSourceState(SPTBurnJob* job);

/** 0 if the window is certain to hold only background, 1 if not, and -1 on failure. Reads no
 * features. */
SPT_API int SPTBurnJobCanReach(SPTBurnJob* job, int x_offset, int y_offset, int width, int height);

/** Burns a window into the new file `output`, in the format of -of or else as a GeoTIFF, or into
 * memory if that is NULL. Close the result with GDALClose(). */
SPT_API GDALDatasetH SPTBurnJobRun(SPTBurnJob* job, const char* output, int x_offset, int y_offset,
                                   int width, int height, GDALProgressFunc progress,
                                   void* progress_data);

/* Burning one source on many grids. It is read once, and what is worked out for a CRS is kept. */

typedef struct SPTBurnSource SPTBurnSource;

/** Reads the features and the fields that -l, -where, -sql, -dialect, -oo, -s_srs, -a and -by
 * choose. It uses `source_dataset`, if that is given, until it and its jobs are closed. */
SPT_API SPTBurnSource* SPTBurnSourceOpen(const char* source, GDALDatasetH source_dataset,
                                         const SPTBurnOptions* options, GDALProgressFunc progress,
                                         void* progress_data);
/** Its jobs stay open. */
SPT_API void SPTBurnSourceClose(SPTBurnSource* source);

/** Opens a job without reading anything. `options` must agree with the source's in the flags that
 * SPTBurnSourceOpen() lists, and may differ in all others. */
SPT_API SPTBurnJob* SPTBurnSourcePlan(SPTBurnSource* source, const SPTBurnOptions* options,
                                      GDALProgressFunc progress, void* progress_data);

/* Zonal statistics */

typedef struct SPTZonalOptions SPTZonalOptions;

SPT_API SPTZonalOptions* SPTZonalOptionsNew(CSLConstList arguments);
SPT_API void SPTZonalOptionsFree(SPTZonalOptions* options);

/** Adds a source of zones, as SPTBurnOptionsAddSource() does. */
SPT_API CPLErr SPTZonalOptionsAddSource(SPTZonalOptions* options, const char* path,
                                        GDALDatasetH dataset);

/** Summarises a raster in each zone.
 *
 * The output is the new file `output`. If that is NULL, or with -of MEM, it is a table in memory.
 * The zones are `zones_dataset`, with the filters that its layers have, or else the path `zones`,
 * and the raster likewise. A raster's path is read by all threads at once, and an open data set by
 * one at a time.
 *
 * Returns a data set to close with GDALClose(). A file is complete by then, and is opened
 * read-only. */
SPT_API GDALDatasetH SPTZonal(const char* output, const char* zones, GDALDatasetH zones_dataset,
                              const char* raster, GDALDatasetH raster_dataset,
                              const SPTZonalOptions* options, GDALProgressFunc progress,
                              void* progress_data);

/* Drawing maps */

typedef struct SPTMapOptions SPTMapOptions;

SPT_API SPTMapOptions* SPTMapOptionsNew(CSLConstList arguments);
SPT_API void SPTMapOptionsFree(SPTMapOptions* options);

/** Adds a source, as SPTBurnOptionsAddSource() does. */
SPT_API CPLErr SPTMapOptionsAddSource(SPTMapOptions* options, const char* path,
                                      GDALDatasetH dataset);

/** Draws vector data as a map.
 *
 * The output is the new picture or .sptmap `output`. If that is NULL, or with -of MEM, it is a
 * raster in memory. The source is `source_dataset`, or else the path `source`.
 *
 * Returns a data set to close with GDALClose(). A file is complete by then, and is opened
 * read-only. */
SPT_API GDALDatasetH SPTMap(const char* output, const char* source, GDALDatasetH source_dataset,
                            const SPTMapOptions* options, GDALProgressFunc progress,
                            void* progress_data);

/** Gives GDAL the raster driver SPTMAP, and no other. SPTRegister() does this too. */
SPT_API void SPTRegisterMapDriver(void);

/* Merging */

typedef struct SPTMergeOptions SPTMergeOptions;

SPT_API SPTMergeOptions* SPTMergeOptionsNew(CSLConstList arguments);
SPT_API void SPTMergeOptionsFree(SPTMergeOptions* options);

/** Merges `count` inputs into the SPT data set `output`. Input i is `datasets[i]`, with the filters
 * that its layers have, or the path `paths[i]` where that is NULL. Either array may be NULL. After
 * a failure the output is as it was.
 *
 * Returns the output, opened read-only, to close with GDALClose(). */
SPT_API GDALDatasetH SPTMerge(const char* output, int count, const char* const* paths,
                              const GDALDatasetH* datasets, const SPTMergeOptions* options,
                              GDALProgressFunc progress, void* progress_data);

/* Transforming coordinates */

typedef struct SPTTransformer SPTTransformer;

/** Takes -s_srs and -t_srs, and optionally -device and -threads. */
SPT_API SPTTransformer* SPTTransformerNew(CSLConstList arguments);
SPT_API void SPTTransformerFree(SPTTransformer* transformer);

/** Transforms points in host memory. x is the longitude or the easting, and a point that cannot be
 * transformed becomes NaN in both coordinates. `out_x` may be `x` and `out_y` may be `y`; otherwise
 * no output may overlap another array. After a failure the outputs are undefined. */
SPT_API CPLErr SPTTransform(SPTTransformer* transformer, size_t count, const double* x,
                            const double* y, double* out_x, double* out_y,
                            GDALProgressFunc progress, void* progress_data);

/** The same for arrays in the memory of the first visible GPU. It waits for `stream`, the
 * cudaStream_t in which they were last used, and returns when the outputs are complete. The points
 * pass through host memory only where PROJ has to transform them, or with -device cpu. */
SPT_API CPLErr SPTTransformOnGPU(SPTTransformer* transformer, size_t count, const double* x,
                                 const double* y, double* out_x, double* out_y, void* stream,
                                 GDALProgressFunc progress, void* progress_data);

/* Filling */

typedef struct SPTFillOptions SPTFillOptions;

SPT_API SPTFillOptions* SPTFillOptionsNew(CSLConstList arguments);
SPT_API void SPTFillOptionsFree(SPTFillOptions* options);

/** Gives -mask as an open data set, which must outlive the calls that use these options. */
SPT_API CPLErr SPTFillOptionsSetMask(SPTFillOptions* options, GDALDatasetH mask);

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

/* Finding change */

typedef struct SPTChangeOptions SPTChangeOptions;

SPT_API SPTChangeOptions* SPTChangeOptionsNew(CSLConstList arguments);
SPT_API void SPTChangeOptionsFree(SPTChangeOptions* options);

/** Gives -mask as an open data set, which must outlive the calls that use these options. */
SPT_API CPLErr SPTChangeOptionsSetMask(SPTChangeOptions* options, GDALDatasetH mask);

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
