#include "lib/vector/spool.h"

#include <deque>

namespace spt {

std::vector<SpooledLayer> spool_layers(GDALDataset& dataset, const std::string& path,
                                       const OpenOptions& open_options,
                                       std::span<const IngestRequest> requests,
                                       const Spooling& spooling, const Progress& progress) {
  std::deque<source::Spool> spools;
  for (const IngestRequest& request : requests) {
    format::Schema schema;
    schema.name = request.layer->GetName();
    for (const int field : request.fields) schema.fields.push_back(field_of(*request.layer, field));
    spools.emplace_back(spooling.scratch, std::move(schema));
  }
  std::vector<SpooledLayer> layers(requests.size());
  const auto encode = [&](std::size_t, const format::Features& block, std::uint64_t points_before) {
    return encode_to_spool(block, points_before < spooling.most_raw_points);
  };
  const auto take = [&](std::size_t request, format::EncodedBlock block) {
    layers[request].bytes += block.stored_size();
    spools[request].add(std::move(block));
  };
  const std::vector<IngestReport> reports =
      ingest(dataset, requests, {path, open_options, spooling.threads, encode, take, progress});
  for (std::size_t i = 0; i < layers.size(); ++i) {
    layers[i].blocks = spools[i].finish();
    layers[i].report = reports[i];
  }
  return layers;
}

}  // namespace spt
