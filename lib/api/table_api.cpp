// Data sets of what the Python package holds in memory. Only python/gdal_spt/_table.py uses these
// functions, and they are no part of the C API.
#include "driver/dataset.h"
#include "driver/registration.h"
#include "lib/api/boundary.h"
#include "lib/vector/table.h"

using namespace spt;
using namespace spt::api;

/// `parts` is a TableParts. `missing` gets the number of rows without a geometry.
extern "C" SPT_API GDALDatasetH SPTPrivateTable(const void* parts, std::uint64_t* missing,
                                                GDALProgressFunc progress, void* progress_data) {
  return api_call<GDALDatasetH>(nullptr, [&] {
    const auto& given = *static_cast<const TableParts*>(parts);
    Reporter reporter(progress, progress_data);
    std::shared_ptr<format::Reader> table;
    std::tie(table, *missing) = make_table(given, reporter.progress());
    return static_cast<GDALDataset*>(driver::SptDataset::of(given.name, table).release());
  });
}

/// Returns the size of a table's member, from 0 to 2, and copies it to `bytes` unless that is null.
extern "C" SPT_API std::uint64_t SPTPrivateTableMember(GDALDatasetH table, int member,
                                                       std::uint8_t* bytes) {
  return api_call<std::uint64_t>(0, [&] {
    const format::File& file =
        *driver::as_own(*GDALDataset::FromHandle(table))->reader()->members().files.at(member);
    if (bytes != nullptr) file.read(0, {bytes, file.size()});
    return file.size();
  });
}

/// The same table again, from copies of its three members.
extern "C" SPT_API GDALDatasetH SPTPrivateTableOfMembers(const char* name,
                                                         const std::uint8_t* const* bytes,
                                                         const std::uint64_t* sizes) {
  return api_call<GDALDatasetH>(nullptr, [&] {
    const auto table =
        restore_table({{{bytes[0], sizes[0]}, {bytes[1], sizes[1]}, {bytes[2], sizes[2]}}});
    return static_cast<GDALDataset*>(driver::SptDataset::of(name, table).release());
  });
}
