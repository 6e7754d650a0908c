# rattler-build build -r packaging/conda -c conda-forge
#
# The package is CPU-only unless variants.yaml names a CUDA version.

context:
  version: 1.0.0
  with_cuda: ${{ cuda_compiler_version != "None" }}

package:
  name: gdal-spt
  version: ${{ version }}

source:
  path: ../..

build:
  number: 0
  skip: not linux
  script:
    - cmake ${CMAKE_ARGS} -G Ninja -B build-conda -DCMAKE_INSTALL_PREFIX=${PREFIX} -DCMAKE_INSTALL_LIBDIR=lib
      -DCMAKE_PREFIX_PATH=${PREFIX} -DSPT_TESTS=OFF -DSPT_CUDA=${{ "ON" if with_cuda else "OFF" }}
    - cmake --build build-conda -j ${CPU_COUNT}
    - cmake --install build-conda
    - cp -r python/gdal_spt ${SP_DIR}

requirements:
  build:
    - ${{ compiler("c") }}
    - ${{ compiler("cxx") }}
    - ${{ stdlib("c") }}
    - if: with_cuda
      then: ${{ compiler("cuda") }}
    - cmake >=3.22
    - ninja
  host:
    - libgdal-core
    - proj
    # PROJ accepts any sqlite, and an old one overwrites the library that GDAL needs.
    - sqlite >=3.38
    - eigen
    - freetype
    - isa-l
    - libhwy
    - libtiff >=4.5
    - xxhash
    - zstd
    - python
    - if: with_cuda
      then: [cuda-cudart-static, cuda-cudart-dev]
  run:
    - sqlite >=3.38
    - python
    - numpy >=1.23
    - xarray >=2023.1
  ignore_run_exports:
    # They are used as headers, and CUDA's runtime is linked statically.
    from_package: [eigen, xxhash, cuda-cudart-dev]

tests:
  - script:
      - spt_make_benchmark sample.spt --points 100000
      - ogrinfo -so -al sample.spt
      - gdal_gpu_burn sample.spt tool.tif
      - gdal vector gpu-burn sample.spt command.tif
      - cmp tool.tif command.tif
      - python -c "import gdal_spt; assert gdal_spt.burn('sample.spt').max() == 255"

about:
  summary: GDAL format and GPU rasterizer for huge vector data
  license: MIT
  license_file: LICENSE
