add_library(spt_common STATIC common/pages.cpp common/parallel.cpp common/thread_pool.cpp)
target_link_libraries(spt_common PUBLIC Threads::Threads)

add_library(spt_format STATIC
  format/block_encoder.cpp
  format/checksum.cpp
  format/chunk.cpp
  format/column.cpp
  format/column_codec.cpp
  format/directory.cpp
  format/features.cpp
  format/header.cpp
  format/hilbert_sorter.cpp
  format/local_storage.cpp
  format/members.cpp
  format/point_decode.cpp
  format/point_encode.cpp
  format/point_view.cpp
  format/reader.cpp
  format/root.cpp
  format/schema.cpp
  format/storage.cpp
  format/writer.cpp)
target_link_libraries(spt_format PRIVATE spt::highway spt::xxhash spt::zstd)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_sources(spt_format PRIVATE format/checksum_avx2.cpp)
  set_source_files_properties(format/checksum_avx2.cpp PROPERTIES COMPILE_OPTIONS -mavx2)
endif()

add_library(spt_project STATIC project/prepare.cpp project/simd.cpp project/transformer.cpp)
target_link_libraries(spt_project PRIVATE spt::highway)

add_library(spt_source STATIC
  source/block_index.cpp source/block_source.cpp source/dateline.cpp source/placed_layer.cpp)
target_link_libraries(spt_source PUBLIC spt_common spt_format spt_project)

add_library(spt_burn STATIC
  burn/block_preparer.cpp
  burn/burner.cpp
  burn/cpu_backend.cpp
  burn/exact_sum.cpp
  burn/gpu_slot.cpp
  burn/host_canvas.cpp
  burn/pixel_layout.cpp
  burn/pixel_strip.cpp)
target_link_libraries(spt_burn PUBLIC spt_source PRIVATE spt::highway)

# Highway compiles these once for each instruction set, by including them again. The CPU backend's
# inlining should not depend on its neighbours.
set_source_files_properties(
  format/checksum.cpp format/point_decode.cpp project/simd.cpp burn/pixel_strip.cpp burn/cpu_backend.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_subdirectory(change)
add_subdirectory(fill)
